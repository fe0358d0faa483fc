package io.afterword.core.internal.delivery;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.core.RunStatus;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.delivery.Schedule.Decision;
import io.afterword.core.internal.delivery.Schedule.Finish;
import io.afterword.core.internal.delivery.Schedule.Park;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.Parked.Revival;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScheduleTest {
  private static final long SECOND = 1_000_000;
  private static final long ARRIVAL = 1000 * SECOND;
  private static final TriggerSettings PLAIN = TriggerSettings.defaults();
  private static final TriggerSettings BACKING_OFF =
      PLAIN.attempts(20).minBackoff(ofSeconds(1)).maxBackoff(ofSeconds(100));

  @Test
  void aDelayHoldsALiveChangeFromItsArrival() {
    Schedule schedule = new Schedule(PLAIN.delay(ofSeconds(10)));

    assertThat(schedule.beforeCall(live(), at(10) - 1)).isEqualTo(new Park(at(10), "delayed"));
    assertThat(schedule.beforeCall(live(), at(10))).isEqualTo(Schedule.RUN);
    assertThat(schedule.beforeCall(replay(), at(0))).isEqualTo(Schedule.RUN);
  }

  @Test
  void debounceWaitsForQuietButNotPastTheEndOfTheBurst() {
    Schedule schedule = new Schedule(PLAIN.debounce(ofSeconds(10), ofSeconds(25)));
    Delivery late = live();
    late.burstAt = at(-20);

    assertThat(schedule.beforeCall(live(), at(0))).isEqualTo(new Park(at(10), "debouncing"));
    assertThat(schedule.beforeCall(late, at(0))).isEqualTo(new Park(at(5), "debouncing"));
    assertThat(schedule.beforeCall(late, at(5))).isEqualTo(Schedule.RUN);
  }

  @Test
  void latestOnlyCoalescesALiveChangeThatHasASuccessor() {
    Schedule schedule = new Schedule(PLAIN.latestOnly(true));

    assertThat(schedule.beforeCall(followed(live()), at(0)))
        .isEqualTo(new Finish(RunStatus.COALESCED, null));
    assertThat(schedule.beforeCall(live(), at(0))).isEqualTo(Schedule.RUN);
    assertThat(schedule.beforeCall(followed(replay()), at(0))).isEqualTo(Schedule.RUN);
    assertThat(new Schedule(PLAIN).beforeCall(followed(live()), at(0))).isEqualTo(Schedule.RUN);
  }

  @Test
  void onlyALiveChangeThatHasNoResultAndWasNeverDeadExpires() {
    Schedule schedule = new Schedule(PLAIN.expiry(ofSeconds(30)));
    Delivery answered = live();
    answered.result = new Result(List.of("total"), List.of("1"), null, null);

    assertThat(schedule.beforeCall(live(), at(30) - 1)).isEqualTo(Schedule.RUN);
    assertThat(schedule.beforeCall(live(), at(30))).isEqualTo(new Finish(RunStatus.EXPIRED, null));
    assertThat(List.of(replay(), answered, delivery(ChangeKind.Live.PLAIN, 0, Revival.IN_ORDER)))
        .allSatisfy(each -> assertThat(schedule.beforeCall(each, at(30))).isEqualTo(Schedule.RUN));
  }

  @Test
  void aFailedConditionAndALoopAreDeadLettersUntilAnOperatorRetriesThem() {
    Schedule schedule = new Schedule(PLAIN.maxDepth(3));
    ChangeKind failed = new ChangeKind.Live(true);

    assertDead(schedule.beforeCall(delivery(failed, 0, Revival.NONE), at(0)), "when condition");
    assertDead(
        schedule.beforeCall(delivery(ChangeKind.Live.PLAIN, 4, Revival.NONE), at(0)), "maxDepth");
    assertThat(schedule.beforeCall(delivery(ChangeKind.Live.PLAIN, 3, Revival.NONE), at(0)))
        .isEqualTo(Schedule.RUN);
    assertThat(schedule.beforeCall(delivery(failed, 4, Revival.LATE), at(0)))
        .isEqualTo(Schedule.RUN);
  }

  @Test
  void aChangeThatIsNotYetDueKeepsItsTimeAndItsReason() {
    Schedule schedule = new Schedule(PLAIN);
    Delivery delivery = live();
    delivery.retry = delivery.retry.until(at(7), "it broke");

    assertThat(schedule.beforeCall(delivery, at(6))).isEqualTo(new Park(at(7), "it broke"));
    assertThat(schedule.beforeCall(delivery, at(7))).isEqualTo(Schedule.RUN);
  }

  @ParameterizedTest
  @CsvSource({"1,1,2", "2,2,4", "5,16,32", "7,50,100", "19,50,100"})
  void theBackoffDoublesUpToItsMaximumAndJitterSpreadsItsUpperHalf(
      int attempts, int least, int most) {
    Schedule schedule = new Schedule(BACKING_OFF);

    assertThat(schedule.afterFailure(tried(attempts), "no", at(0), 0, Duration.ZERO))
        .isEqualTo(new Park(at(least), "no"));
    assertThat(schedule.afterFailure(tried(attempts), "no", at(0), 1, Duration.ZERO))
        .isEqualTo(new Park(at(most), "no"));
  }

  @Test
  void theLastAttemptsFailureIsADeadLetter() {
    assertDead(
        new Schedule(BACKING_OFF).afterFailure(tried(20), "no", at(0), 0, Duration.ZERO), "no");
  }

  @Test
  void anOutageIsRetriedWithinHalfAMinuteUnlessTheServiceAsksForLonger() {
    Schedule schedule = new Schedule(BACKING_OFF);

    assertThat(
            schedule.whileUnavailable(
                deferred(15), new Outcome.Unavailable("down", ofSeconds(0)), at(0), 1))
        .isEqualTo(new Park(at(30), "unavailable: down"));
    assertThat(
            schedule.whileUnavailable(
                deferred(15), new Outcome.Unavailable("down", ofSeconds(500)), at(0), 1))
        .isEqualTo(new Park(at(500), "unavailable: down"));
  }

  @Test
  void noPauseOutlastsTheExpiry() {
    Schedule schedule = new Schedule(PLAIN.expiry(ofSeconds(30)));
    Outcome.RetryAfter pause = new Outcome.RetryAfter(ofSeconds(60), "later");

    assertThat(schedule.onRequest(live(), pause, at(1))).isEqualTo(new Park(at(30), "later"));
    assertThat(schedule.onRequest(replay(), pause, at(1))).isEqualTo(new Park(at(61), "later"));
  }

  @ParameterizedTest
  @CsvSource({"0,100", "3,800", "5,2000", "64,2000"})
  void aBlockedChangeIsSoonTriedAgain(int deferrals, long millis) {
    assertThat(new Schedule(PLAIN).whileBlocked(deferred(deferrals), "locked", at(0)))
        .isEqualTo(new Park(at(0) + millis * 1000, "locked"));
  }

  private static void assertDead(Decision decision, String reason) {
    assertThat(decision)
        .isInstanceOfSatisfying(
            Finish.class,
            finish -> {
              assertThat(finish.status()).isEqualTo(RunStatus.DEAD);
              assertThat(finish.summary()).contains(reason);
            });
  }

  private static long at(long secondsAfterArrival) {
    return ARRIVAL + secondsAfterArrival * SECOND;
  }

  private static Delivery live() {
    return delivery(ChangeKind.Live.PLAIN, 0, Revival.NONE);
  }

  private static Delivery replay() {
    return delivery(new ChangeKind.Replay(1, false), 0, Revival.NONE);
  }

  private static Delivery followed(Delivery delivery) {
    delivery.noteSuccessor();
    return delivery;
  }

  private static Delivery tried(int attempts) {
    Delivery delivery = live();
    delivery.retry = delivery.retry.withAttempts(attempts);
    return delivery;
  }

  private static Delivery deferred(int deferrals) {
    Delivery delivery = live();
    delivery.retry = delivery.retry.withDeferrals(deferrals);
    return delivery;
  }

  private static Delivery delivery(ChangeKind kind, int depth, Revival revival) {
    Captured change =
        new Captured(2, ARRIVAL, Operation.INSERT, kind, 0, 0, 0, 0, 0, depth, 0, 0, null, null);
    return new Delivery(
        new Owner(1, 1, returned -> {}, () -> {}),
        new Parked(
            1,
            1,
            Parked.State.FIRST,
            ARRIVAL,
            0,
            "1",
            1,
            ARRIVAL,
            ARRIVAL,
            0,
            0,
            revival,
            null,
            null,
            change));
  }
}
