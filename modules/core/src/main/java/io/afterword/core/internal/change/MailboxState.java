package io.afterword.core.internal.change;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * A mailbox's persistent state. It refers to events and holds no images.
 *
 * @param events how many events there have been
 * @param open the first sequence number of each accepted batch that is not settled, by its event
 */
public record MailboxState(long events, long nextSeq, NavigableMap<Long, Long> open) {

  public static MailboxState empty() {
    return new MailboxState(0, 1, new TreeMap<>());
  }

  public MailboxState apply(MailboxEvent event) {
    NavigableMap<Long, Long> stillOpen = new TreeMap<>(open);
    long next = nextSeq;
    if (event instanceof MailboxEvent.Accepted accepted) {
      stillOpen.put(events + 1, accepted.firstSeq());
      next = accepted.firstSeq() + accepted.changes().size();
    } else if (event instanceof MailboxEvent.Settled settled) {
      settled.events().forEach(stillOpen::remove);
    }
    return new MailboxState(events + 1, next, stillOpen);
  }

  public Progress progress() {
    Map.Entry<Long, Long> oldest = open.firstEntry();
    return oldest == null
        ? new Progress(events + 1, nextSeq)
        : new Progress(oldest.getKey(), oldest.getValue());
  }

  /** Recovery needs no event and no run below these numbers. */
  public record Progress(long firstOpenEvent, long firstOpenSeq) {}
}
