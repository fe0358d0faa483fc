package io.afterword.core.internal.mailbox;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeBatch;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ReadPlannerTest {
  private static final Capacity CAPACITY = new Capacity(100, 10_000_000);
  private static final long SECOND = 1_000_000;

  private long nanos;
  private long seq;
  private Window window;
  private ReadPlanner planner = planner(CAPACITY, false);

  @Test
  void anEmptyOutboxIsNotReadAgainUntilItHasChanges() {
    answer(planner.takeIntake(null), null, false);
    assertThat(planner.believesOutboxEmpty()).isTrue();
    assertThat(planner.takeIntake(null)).isEqualTo(Capacity.NONE);

    planner.outboxHasChanges();

    assertThat(planner.takeIntake(null).count()).isEqualTo(100);
  }

  @Test
  void aSignalDuringAReadIsNotLost() {
    Capacity intake = planner.takeIntake(null);
    planner.outboxHasChanges();
    answer(intake, null, false);

    assertThat(planner.believesOutboxEmpty()).isFalse();
  }

  @Test
  void aReadWaitsUntilAQuarterOfTheWindowIsFree() {
    fill(75, 0);
    Capacity intake = planner.takeIntake(null);
    assertThat(intake.count()).isEqualTo(25);
    answer(intake, null, true);

    fill(1, 0);

    assertThat(planner.takeDue(0)).isNull();
    assertThat(planner.takeIntake(null)).isEqualTo(Capacity.NONE);
    assertThat(planner.hasLeftAny()).isTrue();
  }

  @Test
  void dueAndNewChangesShareTheRoomAndEitherAloneHasAllOfIt() {
    DueReader.Wanted due = planner.takeDue(0);
    assertThat(due.room().count()).isEqualTo(50);
    assertThat(planner.takeIntake(due).count()).isEqualTo(50);
    assertThat(planner.takeDue(0)).isNull();

    planner.somethingIsDue(0);

    assertThat(planner.takeDue(0).room().count()).isEqualTo(100);
  }

  @Test
  void theSizeOfRecentChangesDecidesHowManyFitAJournalEvent() {
    planner = planner(new Capacity(5000, 100_000_000), false);

    answer(planner.takeIntake(null), null, true, Changes.captured(1, 1, 0, 100_000));
    assertThat(planner.takeIntake(null)).isEqualTo(new Capacity(7, 750_000));

    answer(CAPACITY, null, true, Changes.captured(1, 1, 0, 5_000_000));
    assertThat(planner.takeIntake(null).count()).isOne();

    answer(CAPACITY, null, true, Changes.captured(1, 1, 0, 10));
    assertThat(planner.takeIntake(null).count()).isEqualTo(MailboxIo.SHORT_READ);

    fill(1, 0);
    planner.outboxHasChanges();
    assertThat(planner.takeIntake(null).count()).isEqualTo(2000);
  }

  @Test
  void aFullWindowStretchesOnlyForChangesMoreUrgentThanSomeOfItsOwn() {
    planner = planner(CAPACITY, true);
    planner.takeIntake(planner.takeDue(0));
    fill(50, 1);
    fill(50, 5);

    planner.somethingIsDue(1);
    assertThat(planner.takeDue(0)).isNull();

    planner.somethingIsDue(3);
    assertThat(planner.takeDue(0))
        .extracting(due -> due.room().count(), DueReader.Wanted::above)
        .containsExactly(100, 1L);

    planner.somethingIsDue(6);
    assertThat(planner.takeDue(0))
        .extracting(due -> due.room().count(), DueReader.Wanted::above)
        .containsExactly(200, 5L);
  }

  @Test
  void aBacklogIsSortedOnlyIfItHidesAMoreUrgentChange() {
    planner = planner(CAPACITY, true);
    fill(100, 2);
    assertThat(planner.wantsPeek(Capacity.NONE)).isTrue();

    answer(Capacity.NONE, new PrioritySorter.Report(2, 0), false);
    assertThat(planner.isSorting()).isFalse();
    assertThat(planner.wantsPeek(Capacity.NONE)).isFalse();

    nanos += PrioritySorter.PEEK_INTERVAL.toNanos();
    assertThat(planner.wantsPeek(Capacity.NONE)).isTrue();
    answer(Capacity.NONE, new PrioritySorter.Report(3, 0), false);

    assertThat(planner.isSorting()).isTrue();
    assertThat(planner.takeIntake(null).count()).isGreaterThan(CAPACITY.count());
  }

  @Test
  void aBacklogThatWaitsLongForRoomIsSortedAhead() {
    planner = planner(CAPACITY, true);
    fill(100, 0);
    planner.takeIntake(null);

    nanos += Duration.ofSeconds(5).toNanos();
    assertThat(planner.takeIntake(null)).isEqualTo(Capacity.NONE);
    nanos++;

    assertThat(planner.takeIntake(null).isEmpty()).isFalse();
  }

  @Test
  void sortingHoldsUpDueChangesForFiveSecondsAtMostAndEndsWithTheBacklog() {
    planner = planner(CAPACITY, true);
    answer(
        planner.takeIntake(null),
        new PrioritySorter.Report(9, 0),
        true,
        Changes.captured(1, 1, 0, 10));

    assertThat(planner.takeDue(5 * SECOND - 1)).isNull();
    assertThat(planner.takeDue(5 * SECOND)).isNotNull();
    assertThat(planner.isSorting()).isTrue();

    answer(planner.takeIntake(null), null, false);
    planner.takeDue(6 * SECOND);

    assertThat(planner.isSorting()).isFalse();
  }

  private ReadPlanner planner(Capacity capacity, boolean byPriority) {
    window = new Window(capacity, false, true, change -> true, (delivery, priority) -> {});
    return new ReadPlanner(window, capacity, byPriority, new PrioritySorter(1, () -> nanos));
  }

  private void fill(int count, int priority) {
    for (int i = 0; i < count; i++) {
      seq++;
      window.admit(Changes.accepted(seq, seq, priority), false, true);
    }
  }

  /** The reply to a read, at time 0. */
  private void answer(
      Capacity intake, PrioritySorter.Report peeked, boolean more, Captured... changes) {
    MailboxIo.Request request =
        new MailboxIo.Request(
            Changes.OWNER, null, window.takeOverflow(), null, intake, peeked != null, null);
    planner.learnFrom(
        new MailboxIo.Reply(
            request, new ChangeBatch(List.of(changes), more), 0, Set.of(), Set.of(), peeked, null),
        0);
  }
}
