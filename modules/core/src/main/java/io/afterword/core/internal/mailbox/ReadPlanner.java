package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeBatch;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.util.Micros;
import java.time.Duration;
import java.util.IntSummaryStatistics;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Decides when a mailbox reads, from where, and how much. */
final class ReadPlanner {
  /** One journal event: with its last change it stays under a third of the smallest packet. */
  private static final Capacity MAX_BATCH = new Capacity(2000, 750_000);

  /** A read is worth its round trips once this share of the window is free. */
  private static final double REFILL_SHARE = 0.25;

  /** How long a backlog in the outbox, which may hide an urgent change, holds up the others. */
  private static final long MAX_SORTING = Micros.of(Duration.ofSeconds(5));

  private final Window window;
  private final Capacity refill;
  private final boolean byPriority;
  private final PrioritySorter sorter;
  private boolean outboxMayHaveMore = true;
  private OptionalLong bestDue = OptionalLong.of(Long.MAX_VALUE);
  private long averageBytes = 1024;
  private long sortingSince = Micros.NEVER;

  ReadPlanner(Window window, Capacity capacity, boolean byPriority, PrioritySorter sorter) {
    this.window = window;
    this.refill = capacity.scaled(REFILL_SHARE);
    this.byPriority = byPriority;
    this.sorter = sorter;
  }

  /** Whether new changes go to the waiting table, to come back in order of priority. */
  boolean isSorting() {
    return sorter.isSorting();
  }

  /** Whether an urgent change may be among those that the window has no room for. */
  boolean isWatchingBacklog() {
    return byPriority && outboxMayHaveMore && !isSorting();
  }

  boolean wantsPeek(Capacity intake) {
    return byPriority && (outboxMayHaveMore || !intake.isEmpty()) && sorter.wantsPeek();
  }

  boolean believesOutboxEmpty() {
    return !outboxMayHaveMore;
  }

  boolean hasLeftAny() {
    return outboxMayHaveMore || bestDue.isPresent();
  }

  void outboxHasChanges() {
    outboxMayHaveMore = true;
  }

  void somethingIsDue(long priority) {
    bestDue = OptionalLong.of(Math.max(priority, bestDue.orElse(Long.MIN_VALUE)));
  }

  /** What to ask of the waiting table now, if anything. */
  DueReader.@Nullable Wanted takeDue(long now) {
    if (bestDue.isEmpty() && !outboxMayHaveMore) {
      sorter.caughtUp();
    }
    if (bestDue.isEmpty()
        || (isSorting() && outboxMayHaveMore && now - sortingSince < MAX_SORTING)) {
      return null;
    }
    Capacity room = window.room(1);
    long above = Long.MIN_VALUE;
    if (!room.covers(refill)) {
      if (!byPriority) {
        return null;
      }
      sorter.dueChangesLeft();
      // A full window stretches for changes that are more urgent than some, or all, of its own.
      IntSummaryStatistics held = window.priorities();
      boolean beatsAll = bestDue.getAsLong() > held.getMax();
      above = beatsAll ? held.getMax() : held.getMin();
      room = window.room(beatsAll ? 3 : 2);
      if (bestDue.getAsLong() <= above || room.isEmpty()) {
        return null;
      }
    } else if (outboxMayHaveMore && !isSorting()) {
      room = room.scaled(0.5);
    }
    bestDue = OptionalLong.empty();
    sortingSince = now;
    return new DueReader.Wanted(
        room.atMost(MAX_BATCH),
        window.followerRoom(),
        window.groupIds(),
        window.storedGroups(),
        above);
  }

  /** How much to ask of the outbox now, beside what was asked of the waiting table. */
  Capacity takeIntake(DueReader.@Nullable Wanted due) {
    Capacity room = window.room(1);
    if (byPriority) {
      sorter.room(!outboxMayHaveMore || room.covers(refill));
    }
    if (!outboxMayHaveMore || (!isSorting() && !room.covers(refill))) {
      return Capacity.NONE;
    }
    outboxMayHaveMore = false;
    room = isSorting() ? MAX_BATCH : room.scaled(due == null ? 1 : 0.5);
    long count =
        Math.min(
            room.bytes() / (averageBytes + Delivery.OVERHEAD_BYTES),
            MAX_BATCH.bytes() / averageBytes);
    count = window.size() == 0 && !isSorting() ? Math.min(count, MailboxIo.SHORT_READ) : count;
    return new Capacity((int) Math.max(1, Math.min(room.count(), count)), room.bytes())
        .atMost(MAX_BATCH);
  }

  void learnFrom(MailboxIo.Reply reply, long now) {
    ChangeBatch batch = reply.intake();
    outboxMayHaveMore |= batch.more();
    if (!isSorting() || (!reply.request().intake().isEmpty() && !batch.more())) {
      sortingSince = now;
    }
    if (byPriority) {
      decideWhetherToSort(reply);
    }
    if (!batch.changes().isEmpty()) {
      averageBytes =
          batch.changes().stream().mapToLong(Captured::weight).sum() / batch.changes().size();
    }
  }

  private void decideWhetherToSort(MailboxIo.Reply reply) {
    if (reply.due() != null && reply.due().bestLeft().isPresent()) {
      sorter.dueChangesLeft();
    }
    if (reply.peeked() != null) {
      sorter.peeked(reply.peeked());
      sorter.backlogBehind(window.priorities().getMin());
    }
    if (reply.intake().more()) {
      reply.intake().changes().stream()
          .mapToInt(Captured::priority)
          .min()
          .ifPresent(sorter::backlogBehind);
    }
  }
}
