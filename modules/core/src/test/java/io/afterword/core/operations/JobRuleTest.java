package io.afterword.core.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Handler;
import io.afterword.Origin;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Hold;
import io.afterword.core.Trigger;
import java.sql.Connection;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Replays, backfills and dry runs go by the same rule as live changes. */
class JobRuleTest extends OperationsCase {
  private final Hold hold = new Hold();

  /** Live changes get a total of 0, and a job's the sum and a note. */
  private void startWithARow(Trigger<Row> trigger) {
    Handler<Row> again = hold.around(change -> ((Outcome.Update) add(change)).and("note", "again"));
    start(
        trigger.handle(
            change ->
                change.origin() == Origin.LIVE
                    ? Outcome.update("total", 0)
                    : again.handle(change)));
    insert(1, 1, 1);
    drain();
  }

  private Job during(JobRequest request, String statement) throws Exception {
    Job job = operations().jobs().start(request);
    hold.awaitCall();
    db.execute(statement);
    hold.release();
    return finish(job);
  }

  private Difference difference(Job job) {
    return operations().jobs().differences(job.id(), null, 10).items().get(0);
  }

  static Stream<JobRequest> jobs() {
    return Stream.of(JobRequest.replay("sum", ALL), JobRequest.backfill("sum", ""));
  }

  @ParameterizedTest
  @MethodSource("jobs")
  void aJobCountsEditsFromWhenItReadTheRow(JobRequest request) throws Exception {
    startWithARow(repeatable());
    db.execute("UPDATE sums SET total = 9");

    during(request, "UPDATE sums SET note = 'mine'");

    assertThat(db.strings("SELECT CONCAT(total, note) FROM sums")).containsExactly("2mine");
  }

  @Test
  void aBackfillLeavesAnEditThatWasNotCommittedWhenItReadTheRow() throws Exception {
    insert(1, 1, 1);
    start(repeatable().handle(hold.around(this::add)));
    Connection writer = begin("UPDATE sums SET total = 9");

    Job job = operations().jobs().start(JobRequest.backfill("sum", "total IS NULL"));
    hold.awaitCall();
    writer.commit();
    hold.release();
    finish(job);

    assertThat(totals()).containsExactly("9");
  }

  @ParameterizedTest
  @MethodSource("jobs")
  void aDryRunReportsNothingForARowThatChangedDuringItsCall(JobRequest request) throws Exception {
    startWithARow(repeatable());

    Difference found = difference(during(request.asDryRun(), "UPDATE sums SET a = 5"));

    assertThat(found.verdict()).isEqualTo(Difference.Verdict.SUPERSEDED);
  }

  @ParameterizedTest
  @MethodSource("jobs")
  void aDryRunLeavesOutAnEditedColumnAndTheCounter(JobRequest request) throws Exception {
    startWithARow(repeatable().increments("hits"));
    db.execute("UPDATE sums SET hits = 5");

    Difference found = difference(during(request.asDryRun(), "UPDATE sums SET note = 'mine'"));

    assertThat(found.columns()).containsExactly(new Difference.ColumnChange("total", "0", "2"));
  }

  @Test
  void afterAGapAnyTriggerCanBeGivenTheRowsThatNeverHadARun() {
    start(sums().handle(change -> id(change) == 2 ? Outcome.fail("no") : add(change)));
    insertRange(1, 3);
    db.execute("UPDATE sums SET id = 9 WHERE id = 3");
    advance(Duration.ofSeconds(3));
    JobRequest backfill = JobRequest.backfill("sum", "");
    assertThatThrownBy(() -> operations().jobs().start(backfill))
        .hasMessageContaining("not repeatable");
    operations().triggers().stopCapture("sum");
    insertRange(4, 5);
    operations().triggers().startCapture("sum");

    assertThat(operations().jobs().estimate(backfill).calls()).isEqualTo(2);
    finish(backfill);

    assertThat(calls(Origin.BACKFILL))
        .extracting(call -> id(call))
        .containsExactlyInAnyOrder(4L, 5L);
    assertThat(totals()).containsExactly("2", null, "5", "6", "4");
    assertThat(operations().triggers().gaps("sum")).isEmpty();
  }

  @Test
  void suchABackfillCallsNoRowTwiceThoughAnInputIsEdited() throws Exception {
    start(
        Trigger.named("sum")
            .table("sums")
            .columns("a", "b")
            .writes("total")
            .handle(hold.around(this::add)));
    operations().triggers().stopCapture("sum");
    insert(1, 1, 1);
    operations().triggers().startCapture("sum");

    during(JobRequest.backfill("sum", ""), "UPDATE sums SET a = 5");
    drain();

    assertThat(calls).hasSize(1);
    assertThat(totals()).containsExactly("2");
  }

  @Test
  void itHandlesANewRowAtAnOldKeyAndNeedsAConditionAfterAForget() {
    start(sums().handle(this::add));
    insertRange(1, 2);
    drain();
    db.execute("DELETE FROM sums WHERE id = 2");
    operations().history().forget("sums", 1);
    operations().triggers().stopCapture("sum");
    insert(2, 7, 1);
    operations().triggers().startCapture("sum");

    assertThatThrownBy(() -> operations().jobs().start(JobRequest.backfill("sum", "")))
        .hasMessageContaining("forgotten");
    finish(JobRequest.backfill("sum", "total IS NULL"));

    assertThat(totals()).containsExactly("2", "8");
  }

  @Test
  void butNotWithoutAConditionOnceRunsHaveBeenPruned() {
    start(sums().handle(this::add));
    insert(1, 1, 1);
    advance(Duration.ofDays(8));
    eventually(() -> assertThat(runs()).isEmpty());
    engine.close();
    operations().triggers().stopCapture("sum");
    insert(2, 1, 1);
    operations().triggers().startCapture("sum");

    assertThatThrownBy(() -> operations().jobs().start(JobRequest.backfill("sum", "")))
        .hasMessageContaining("give the backfill a condition");
    assertThat(operations().jobs().estimate(JobRequest.backfill("sum", "total IS NULL")).calls())
        .isOne();
  }
}
