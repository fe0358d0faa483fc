package io.afterword.core.internal.mailbox;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Decides when a trigger with priorities sorts its changes in the waiting table. That costs two
 * more writes for each, so it is done only while an urgent change would otherwise be left behind a
 * backlog. Times are by {@link System#nanoTime}.
 */
final class PrioritySorter {
  static final Duration PEEK_INTERVAL = Duration.ofMillis(50);

  /** A handler this slow leaves time to sort ahead, so that an urgent change is reached at once. */
  private static final long MAX_WAIT_FOR_ROOM = Duration.ofSeconds(5).toNanos();

  /** The peeking of all of a trigger's mailboxes takes at most a twentieth of the time. */
  private static final int PAUSE_PER_PEEK = 20;

  /** The highest priority in a mailbox of the outbox, and how long it took to find. */
  record Report(long highest, long nanos) {}

  private final int mailboxes;
  private final LongSupplier nanoTime;
  private boolean sorting;
  private long highest = Long.MIN_VALUE;
  private long nextPeek;
  private boolean waitsForRoom;
  private long waitingSince;

  PrioritySorter(int mailboxes, LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    this.nextPeek = nanoTime.getAsLong();
    this.mailboxes = mailboxes;
  }

  boolean isSorting() {
    return sorting;
  }

  /** Whether it is time to look at the priorities of the whole backlog. */
  boolean wantsPeek() {
    return !sorting && nanoTime.getAsLong() - nextPeek >= 0;
  }

  void peeked(Report report) {
    highest = report.highest();
    nextPeek =
        nanoTime.getAsLong()
            + Math.max(PEEK_INTERVAL.toNanos(), report.nanos() * PAUSE_PER_PEEK * mailboxes);
  }

  /** The outbox has more, behind changes of which this is the lowest priority. */
  void backlogBehind(long lowest) {
    sorting |= highest > lowest;
  }

  /** Notes whether the window could take the outbox's next changes. */
  void room(boolean enough) {
    if (!enough && !waitsForRoom) {
      waitingSince = nanoTime.getAsLong();
    }
    waitsForRoom = !enough;
    sorting |= waitsForRoom && nanoTime.getAsLong() - waitingSince > MAX_WAIT_FOR_ROOM;
  }

  /** The waiting table has due changes that the window has no room for; new ones must join them. */
  void dueChangesLeft() {
    sorting = true;
  }

  /** Neither the outbox nor the waiting table has anything for the window. */
  void caughtUp() {
    sorting = false;
    highest = Long.MIN_VALUE;
  }
}
