package io.afterword.core.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.EngineCase;
import io.afterword.core.RunStatus;
import io.afterword.core.Trigger;
import io.afterword.core.operations.Difference.ColumnChange;
import io.afterword.core.operations.Difference.Verdict;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplayTest extends OperationsCase {
  private volatile boolean fixed;

  private Outcome buggy(Change<Row> change) {
    Outcome right = add(change);
    return fixed ? right : Outcome.update("total", -1);
  }

  @Test
  void repairsRowsWithoutRevivingOldResultsOrDeletedRows() {
    start(repeatable().handle(this::buggy));
    insertRange(1, 4);
    drain();
    db.execute("UPDATE sums SET a = 20 WHERE id = 2");
    db.execute("DELETE FROM sums WHERE id IN (3, 4)");
    insert(4, 4, 1);
    drain();
    fixed = true;

    JobRequest request = JobRequest.replay("sum", ALL);
    assertThat(operations().jobs().estimate(request)).isEqualTo(new Jobs.Estimate(6, 3, null));
    Job job = finish(request);

    assertThat(totals()).containsExactly("2", "21", "5");
    assertThat(calls(Origin.REPLAY)).hasSize(3);
    assertThat(calls).extracting(Change::id).doesNotHaveDuplicates();
    assertThat(job.finished()).isEqualTo(job.total()).isEqualTo(6);
    assertThat(job.endings()).isEqualTo(Map.of(RunStatus.DONE, 3L, RunStatus.SUPERSEDED, 3L));
    assertThat(operations().jobs().estimate(request).changes()).as("no copies").isEqualTo(6);
  }

  @Test
  void choosesByTimeKeyAndStatus() {
    start(repeatable().handle(c -> id(c) == 5 && !fixed ? Outcome.fail("no") : buggy(c)));
    insertRange(1, 2);
    Instant from = mark();
    insert(3, 3, 1);
    Instant to = mark();
    insertRange(4, 5);
    drain();
    fixed = true;

    operations().jobs().start(JobRequest.replay("sum", ALL.from(from).to(to)));
    operations().jobs().start(JobRequest.replay("sum", ALL.key("1")));
    finish(JobRequest.replay("sum", ALL.status(RunStatus.DEAD)));

    assertThat(calls(Origin.REPLAY)).extracting(c -> id(c)).containsExactly(3L, 1L, 5L);
    assertThat(totals()).containsExactly("2", "-1", "4", "-1", "6");
    assertThat(operations().jobs().list("sum"))
        .extracting(Job::description)
        .startsWith("status DEAD", "key 1");
  }

  @Test
  void keepsEachRowsOrder() {
    start(repeatable().handle(this::add));
    insert(1, 0, 0);
    for (int i = 1; i <= 20; i++) {
      db.execute("UPDATE sums SET a = ?, note = ? WHERE id = 1", i % 2, "n" + i);
    }
    engine.close();
    start(repeatable().columns("note").handle(this::add));
    for (int i = 21; i <= 60; i++) {
      db.execute("UPDATE sums SET a = ?, note = ? WHERE id = 1", i % 2, "n" + i);
    }
    drain();
    finish(JobRequest.replay("sum", ALL));

    List<Object> notes = calls(Origin.REPLAY).stream().map(c -> c.row().get("note")).toList();
    assertThat(notes)
        .endsWith("n22", IntStream.rangeClosed(12, 30).mapToObj(i -> "n" + 2 * i).toArray());
  }

  @Test
  void aDryRunShowsWhatWouldChangeAndWritesNothing() {
    start(
        repeatable()
            .handle(
                change -> {
                  if (fixed && id(change) == 3) {
                    throw new IllegalStateException("still broken");
                  }
                  return fixed && id(change) == 4 ? hit(change) : buggy(change);
                }));
    insert(1, 1, 1);
    insert(2, 0, -1);
    insertRange(3, 5);
    drain();
    db.execute("DELETE FROM sums WHERE id = 5");
    fixed = true;

    Jobs jobs = operations().jobs();
    Job job = finish(JobRequest.replay("sum", ALL).asDryRun());

    List<Difference> found = walk(cursor -> jobs.differences(job.id(), cursor, 2));
    found.sort(Comparator.comparing(Difference::key));
    assertThat(found)
        .extracting(Difference::verdict)
        .containsExactly(
            Verdict.CHANGED,
            Verdict.UNCHANGED,
            Verdict.FAILED,
            Verdict.TRANSACTION,
            Verdict.SUPERSEDED);
    assertThat(found.get(0).columns()).containsExactly(new ColumnChange("total", "-1", "2"));
    assertThat(found.get(2).summary()).contains("still broken");
    assertThat(jobs.verdicts(job.id())).containsEntry(Verdict.CHANGED, 1L).hasSize(5);
    assertThat(totals()).containsOnly("-1");
    assertThat(count("sums WHERE hits > 0") + count("afterword_waiting")).isZero();
    assertThat(runs()).hasSize(5);
    assertThat(calls).extracting(Change::id).doesNotHaveDuplicates();
  }

  @Test
  void aChangeWhoseConditionFailedIsReplayedOnlyIfAnOperatorHadItHandled() {
    start(repeatable().when("CAST(NEW.note AS INTEGER) > 0").handle(this::add));
    db.execute("INSERT INTO sums (id, a, b, note) VALUES (1, 1, 1, 'one'), (2, 2, 2, 'two')");
    drain();
    operations().deadLetters().retry("sum", ALL.key("1"));
    drain();

    Job job = finish(JobRequest.replay("sum", ALL));

    assertThat(calls(Origin.REPLAY)).extracting(EngineCase::id).containsExactly(1L);
    assertThat(job.endings()).isEqualTo(Map.of(RunStatus.DONE, 1L, RunStatus.DEAD, 1L));
  }

  @Test
  void refusesATriggerThatIsNotRepeatable() {
    install(sums().handle(this::add));
    Jobs jobs = operations().jobs();
    for (JobRequest request :
        List.of(
            JobRequest.replay("sum", ALL),
            JobRequest.backfill("sum"),
            JobRequest.backfill("sum").asDryRun())) {
      assertThatThrownBy(() -> jobs.start(request)).hasMessageContaining("sum is not repeatable");
      assertThatThrownBy(() -> jobs.estimate(request)).hasMessageContaining("not repeatable");
    }
    assertThat(jobs.list()).isEmpty();
  }

  @Test
  void anEditOfAnUnwatchedColumnStopsAReplayOnlyIfALaterRunHasSeenIt() {
    start(
        Trigger.named("sum")
            .table("sums")
            .columns("a", "b")
            .writes("total")
            .repeatable(true)
            .handle(this::buggy));
    insertRange(1, 2);
    drain();
    JobRequest inserts = JobRequest.replay("sum", ALL.to(mark()));
    fixed = true;
    db.execute("UPDATE sums SET a = 10");
    finish(JobRequest.backfill("sum", "id = 1"));

    assertThat(operations().jobs().estimate(inserts).calls()).isOne();
    finish(inserts);

    assertThat(totals()).containsExactly("11", "3");
  }

  @Test
  void aTransactionIsReplayedForItsOwnRowAloneAndADeleteWhileItsKeyIsFree() {
    start(
        Trigger.named("sum")
            .table("sums")
            .on(Operation.INSERT, Operation.DELETE)
            .repeatable(true)
            .handle(this::hit));
    insertRange(1, 3);
    db.execute("DELETE FROM sums WHERE id > 1");
    drain();
    JobRequest earlier = JobRequest.replay("sum", ALL.to(mark()));
    insert(2, 2, 1);
    drain();

    finish(earlier);

    assertThat(calls(Origin.REPLAY))
        .extracting(call -> call.operation() + " " + id(call))
        .containsExactlyInAnyOrder("INSERT 1", "DELETE 3");
    assertThat(db.strings("SELECT hits FROM sums ORDER BY id")).containsExactly("2", "1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void givesWayToLiveChangesAndGoesOnAfterARestart(boolean dryRun) {
    Semaphore permits = new Semaphore(300);
    start(
        repeatable()
            .handle(
                change -> {
                  permits.acquire();
                  return buggy(change);
                }),
        settings().concurrency(2));
    insertRange(1, 300);
    drain();
    fixed = true;
    JobRequest replay = JobRequest.replay("sum", ALL);
    Job job = operations().jobs().start(dryRun ? replay.asDryRun() : replay);
    eventually(() -> assertThat(permits.getQueueLength()).isEqualTo(2));
    insert(301, 1, 1);
    eventually(
        () -> {
          permits.release();
          assertThat(calls(Origin.LIVE)).hasSize(301);
        });
    assertThat(operations().jobs().get(job.id()).isOver()).isFalse();

    engine.halt();
    db.execute("DELETE FROM afterword_node");
    start(repeatable().handle(this::add));

    assertThat(finish(job).finished()).isEqualTo(300);
    assertThat(count("sums WHERE id <= 300 AND total = a + b")).isEqualTo(dryRun ? 0 : 300);
  }

  @Test
  void aCancelledReplayMakesNoMoreCalls() {
    start(repeatable().handle(this::add));
    insertRange(1, 50);
    drain();
    operations().triggers().pause("sum");
    Job job = operations().jobs().start(JobRequest.replay("sum", ALL));
    eventually(() -> assertThat(status().pending()).isPositive());

    assertThat(operations().jobs().cancel(job.id()).state()).isEqualTo(Job.State.CANCELLED);
    operations().triggers().resume("sum");
    drain();

    assertThat(calls(Origin.REPLAY)).isEmpty();
  }

  @Test
  void underStrictOrderItSaysThatItWaitsForADeadLetter() {
    start(
        repeatable().handle(change -> fixed ? add(change) : Outcome.fail("no")),
        settings().strict(true));
    insert(1, 1, 1);
    drain();
    fixed = true;

    Job job = operations().jobs().start(JobRequest.replay("sum", ALL));

    assertThat(job.note()).contains("dead letter");
    eventually(() -> assertThat(status().pending()).isOne());
    operations().deadLetters().discard("sum", ALL);
    finish(job);
    assertThat(totals()).containsExactly("2");
  }
}
