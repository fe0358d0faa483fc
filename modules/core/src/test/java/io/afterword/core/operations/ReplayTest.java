package io.afterword.core.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Origin;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.operations.Difference.ColumnChange;
import io.afterword.core.operations.Difference.Verdict;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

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
}
