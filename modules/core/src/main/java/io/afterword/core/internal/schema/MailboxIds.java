package io.afterword.core.internal.schema;

import io.afterword.core.internal.util.Hashes;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/**
 * Numbers a trigger's mailboxes. Every table has the id in its column {@code lane}. An order group
 * is the hash of a row's key, or of its ordering key; the changes of one order group run one at a
 * time, in one mailbox.
 */
public record MailboxIds(int trigger, int count) {
  public static final int MAX_COUNT = 256;

  /** Derived from the name, so that printed DDL means the same in every database. */
  public static int triggerId(String name) {
    return Hashes.small(name.toLowerCase(Locale.ROOT));
  }

  public long first() {
    return (long) trigger * MAX_COUNT;
  }

  public long last() {
    return first() + count - 1;
  }

  public long of(long orderGroup) {
    return first() + orderGroup % count;
  }

  public List<Long> all() {
    return LongStream.rangeClosed(first(), last()).boxed().toList();
  }

  public static String persistenceId(long mailboxId) {
    return "mailbox|" + mailboxId;
  }
}
