package io.afterword.core.internal.retention;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/**
 * Which of a trigger's stored images are beyond its retention in bytes. Each mailbox's journal has
 * an equal share. Large values are kept only for replays, and then have half of the limit.
 */
final class ImageLimit {
  private static final long FOR_REPLAYS = 4L << 30;
  private static final long FOR_TIMELINES = 32L << 20;

  private final boolean replayable;
  private final long bytes;
  private final ByteLimit values;
  private final Map<Long, ByteLimit> journals = new HashMap<>();
  private final Queue<ByteLimit> outdated = new ArrayDeque<>();

  ImageLimit(Stores stores, BoundTrigger<?> bound) {
    MailboxIds mailboxIds = bound.definition().mailboxIds();
    replayable = bound.definition().isRepeatable();
    bytes = bound.settings().retentionBytes().orElse(replayable ? FOR_REPLAYS : FOR_TIMELINES);
    values =
        new ByteLimit(
            bytes / 2,
            (session, from, count) ->
                stores.values().sizes(session, mailboxIds.trigger(), from, count));
    for (long mailboxId : mailboxIds.all()) {
      journals.put(
          mailboxId,
          new ByteLimit(
              bytes / (replayable ? 2 : 1) / mailboxIds.count(),
              (session, from, count) -> stores.journal().sizes(session, mailboxId, from, count)));
    }
  }

  long bytes() {
    return bytes;
  }

  /** Has {@link #measure} look at what these mailboxes have stored since it last did. */
  void refresh(Set<Long> mailboxIds) {
    outdated.clear();
    mailboxIds.stream().map(journals::get).forEach(outdated::add);
    if (replayable) {
      outdated.add(values);
    }
  }

  boolean isMeasured() {
    return outdated.isEmpty();
  }

  /** Measures a little. */
  boolean measure(Session session) throws SQLException {
    while (!outdated.isEmpty() && !outdated.element().measure(session)) {
      outdated.remove();
    }
    return isMeasured();
  }

  long firstKeptEvent(long mailboxId) {
    ByteLimit journal = journals.get(mailboxId);
    return journal == null ? 0 : journal.firstKept();
  }

  /** A run that could be replayed goes with its values. Any other stays without them. */
  boolean removesRun(long mailboxId, long event, long outboxId) {
    return replayable && (event < firstKeptEvent(mailboxId) || outboxId < values.firstKept());
  }
}
