package io.afterword.core.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Origin;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Db;
import io.afterword.core.Hold;
import io.afterword.core.RunStatus;
import io.afterword.core.StoredRuns;
import io.afterword.core.Trigger;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class BackfillTest extends OperationsCase {

  @Test
  void waitsForAnEngineAndThenCoversTheMatchingRows() {
    insertRange(1, 3000);
    Trigger<Row> trigger = repeatable().when("NEW.a > 1000").handle(this::add);
    install(trigger);
    JobRequest request = JobRequest.backfill("sum", "MOD(id, 2) = 0 -- even");
    assertThat(operations().jobs().estimate(request).calls()).isEqualTo(1000);

    Job job = operations().jobs().start(request);
    assertThat(job.state()).isEqualTo(Job.State.QUEUED);
    assertThat(job.note()).contains("No engine");
    start(trigger);

    assertThat(finish(job).endings()).isEqualTo(Map.of(RunStatus.DONE, 1000L));
    assertThat(count("sums WHERE total = a + b AND a > 1000 AND MOD(id, 2) = 0")).isEqualTo(1000);
    assertThat(calls(Origin.BACKFILL)).hasSize(1000).hasSameSizeAs(calls);
  }

  @Test
  void aChangeMadeMeanwhileIsNeitherLostNorOverwritten() throws Exception {
    insertRange(1, 300);
    Hold hold = new Hold();
    start(repeatable().handle(hold.around(this::add)), settings().concurrency(1));
    Job job = operations().jobs().start(JobRequest.backfill("sum"));
    hold.awaitCall();
    db.execute("UPDATE sums SET b = 7");
    db.execute("DELETE FROM sums WHERE id IN (2, 299)");
    hold.release();

    finish(job);
    drain();
    assertThat(count("sums WHERE total = a + 7")).isEqualTo(count("sums")).isEqualTo(298);
  }

  @Test
  void givesWayToLiveChangesAndCanBeCancelled() {
    insertRange(1, 5000);
    Semaphore permits = new Semaphore(0);
    start(
        repeatable()
            .handle(
                change -> {
                  permits.acquire();
                  return add(change);
                }),
        settings().concurrency(2));
    Job job = operations().jobs().start(JobRequest.backfill("sum"));
    eventually(() -> assertThat(status().running()).isEqualTo(2));
    insert(9000, 1, 1);
    eventually(
        () ->
            assertThat(operations().history().timeline("sum", 9000).waitingFor()).contains("call"));
    permits.release(4);
    eventually(() -> assertThat(calls(Origin.LIVE)).hasSize(1));
    assertThat(operations().jobs().get(job.id()).state()).isEqualTo(Job.State.RUNNING);

    CompletableFuture<Job> cancelling =
        CompletableFuture.supplyAsync(() -> operations().jobs().cancel(job.id()));
    eventually(() -> assertThat(runs()).contains(RunStatus.DISCARDED));
    permits.release(10_000);
    assertThat(cancelling.join().state()).isEqualTo(Job.State.CANCELLED);
    int made = calls.size();
    drain();
    assertThat(calls).hasSize(made).hasSizeLessThan(100);
    assertThat(status().pending()).isZero();
  }

  @Test
  void goesOnAfterARestartAndWritesEachRowOnce() {
    insertRange(1, 400);
    Semaphore permits = new Semaphore(100);
    start(
        repeatable()
            .handle(
                change -> {
                  permits.acquire();
                  return hit(change);
                }),
        settings().concurrency(5));
    Job job = operations().jobs().start(JobRequest.backfill("sum"));
    eventually(() -> assertThat(operations().jobs().get(job.id()).finished()).isPositive());
    engine.halt();
    db.execute("DELETE FROM afterword_node");

    start(repeatable().handle(this::hit));
    assertThat(finish(job).total()).isEqualTo(400);
    assertThat(count("sums WHERE hits = 1")).isEqualTo(400);
  }

  @Test
  void walksACompositeKeyOfAwkwardTypesAndCarriesLargeRows() {
    String size = "ENUM('small', 'large', 'huge')";
    if (kind == Db.POSTGRES) {
      db.execute("CREATE TYPE size AS " + size);
    }
    db.execute(
        """
        CREATE TABLE docs (size %s, name VARCHAR(20), made TIMESTAMP(3) NOT NULL,
          code %s, body %s, chars INT, PRIMARY KEY (size, name, made, code))
        """
            .formatted(
                kind == Db.POSTGRES ? "size" : size,
                kind == Db.POSTGRES ? "BYTEA" : "VARBINARY(4)",
                kind == Db.H2 ? "VARCHAR" : "MEDIUMTEXT"));
    Random random = new Random(4);
    for (int i = 0; i < 60; i++) {
      db.execute(
          kind == Db.POSTGRES
              ? "INSERT INTO docs VALUES (?::size, ?, ?::timestamp, ?, ?, NULL)"
              : "INSERT INTO docs VALUES (?, ?, ?, ?, ?, NULL)",
          List.of("small", "large", "huge").get(random.nextInt(3)),
          List.of("a", "B", "é,", "it's\\").get(random.nextInt(4)),
          "2020-01-01 10:00:0" + random.nextInt(2) + ".5",
          new byte[] {(byte) (4 * i)},
          "x".repeat(i % 20 == 0 ? 300_000 : i % 20 == 1 ? 200_000 : i));
    }
    start(
        Trigger.named("doc")
            .table("docs")
            .watch("body")
            .writes("chars")
            .repeatable(true)
            .handle(
                change -> {
                  calls.add(change);
                  return Outcome.update("chars", change.row().get("body", String.class).length());
                }),
        settings().concurrency(2));

    Job dryRun = operations().jobs().start(JobRequest.backfill("doc").asDryRun());
    assertThat(finish(JobRequest.backfill("doc")).total()).isEqualTo(60);
    assertThat(operations().jobs().verdicts(dryRun.id()))
        .isEqualTo(Map.of(Difference.Verdict.CHANGED, 60L));
    assertThat(count("docs WHERE chars = LENGTH(body)")).isEqualTo(60);

    // The hooks' hashes are the backfill's, and a key works as its values and as its text.
    db.execute("UPDATE docs SET body = 'new'");
    drain();
    History history = operations().history();
    for (Change<Row> call : calls(Origin.LIVE).subList(0, 8)) {
      Timeline timeline = history.timeline("doc", call.key().toMap().values().toArray());
      assertThat(timeline.entries())
          .extracting(Timeline.Entry::origin)
          .containsExactly(Origin.BACKFILL, Origin.LIVE);
      assertThat(history.timeline("doc", timeline.key()).entries()).hasSize(2);
    }
    assertThat(
            StoredRuns.of(db).stream().map(run -> run.rowKey() + " " + run.mailboxId()).distinct())
        .hasSize(60);
  }

  @Test
  void refusesAConditionThatIsNotOneValidExpression() {
    insert(1, 1, 1);
    install(repeatable().handle(this::add));
    for (String where :
        List.of(
            "1=1; DROP TABLE sums",
            "a > 0) OR (1=1",
            "nope = 1",
            "NEW.no",
            "note = '\\'); DELETE FROM sums; --'",
            "note = $$'$$); DELETE FROM sums; --'",
            "a = 1 //'\n); DELETE FROM sums; --'",
            "nope = 1 --'\n); DELETE FROM sums; --'")) {
      assertThatThrownBy(() -> operations().jobs().start(JobRequest.backfill("sum", where)))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("condition");
    }
    assertThat(count("sums")).isOne();
  }

  @Test
  void closesTheGapOfADataLoad() {
    start(repeatable().handle(this::add));
    Triggers triggers = operations().triggers();
    triggers.stopCapture("sum");
    Instant during = mark();
    engine.close();
    start(repeatable().handle(this::add));
    insertRange(1, 10);
    assertThat(drain()).isZero();
    assertThat(status().capturing()).isFalse();
    assertThat(triggers.gaps("sum")).singleElement().extracting(Gap::to).isNull();

    Gap gap = triggers.startCapture("sum").orElseThrow();
    assertThat(during).isBetween(gap.from(), gap.to());
    assertThat(triggers.startCapture("sum")).isEmpty();
    assertThat(triggers.gaps("sum")).containsExactly(gap);
    insert(11, 1, 1);
    assertThat(drain()).isOne();

    finish(JobRequest.backfill("sum"));
    assertThat(count("sums WHERE total = a + b")).isEqualTo(11);
    assertThat(triggers.gaps("sum")).isEmpty();
  }

  @Test
  void aResultTypedInMeanwhileStaysAndAnEditOfAnUnwatchedInputIsHandled() throws Exception {
    insertRange(1, 3);
    Hold hold = new Hold();
    Trigger<Row> onInsert =
        Trigger.named("sum").table("sums").columns("a", "b").writes("total").repeatable(true);
    start(onInsert.handle(hold.around(this::add)), settings().mailboxes(1).concurrency(1));
    Job job = operations().jobs().start(JobRequest.backfill("sum", "total IS NULL"));
    hold.awaitCall();
    db.execute("UPDATE sums SET a = 50 WHERE id = 1");
    db.execute("UPDATE sums SET total = -7 WHERE id = 2");
    hold.release();
    finish(job);
    drain();

    assertThat(totals()).containsExactly("51", "-7", "4");
  }

  @Test
  void discardingPendingChangesLeavesABackfillsAlone() {
    insertRange(1, 20);
    start(repeatable().handle(this::add));
    Triggers triggers = operations().triggers();
    triggers.pause("sum");
    Job job = operations().jobs().start(JobRequest.backfill("sum"));
    eventually(() -> assertThat(status().pending()).isEqualTo(20));
    insert(21, 1, 1);

    assertThat(triggers.discardPending("sum", null, null)).isOne();
    triggers.resume("sum");

    assertThat(finish(job).endings()).isEqualTo(Map.of(RunStatus.DONE, 20L));
    assertThat(count("sums WHERE total = a + b")).isEqualTo(20);
  }

  @Test
  void aGapStaysOpenIfTheTriggerAsksWhatARowWasBefore() {
    start(repeatable().when("NEW.a <> OLD.a").handle(this::add));
    operations().triggers().stopCapture("sum");
    insertRange(1, 3);
    operations().triggers().startCapture("sum");

    assertThat(finish(JobRequest.backfill("sum")).total()).isZero();
    assertThat(operations().triggers().gaps("sum")).hasSize(1);
  }

  @Test
  void anEarlierChangeThatEndsMeanwhileDoesNotKeepTheBackfillsResultOut() throws Exception {
    Hold hold = new Hold();
    start(
        Trigger.named("sum")
            .table("sums")
            .columns("a", "b")
            .writes("total")
            .repeatable(true)
            .handle(hold.around(this::add)));
    insert(1, 1, 1);
    hold.awaitCall();
    db.execute("UPDATE sums SET a = 50");
    Job job = operations().jobs().start(JobRequest.backfill("sum"));
    eventually(() -> assertThat(status().pending()).isEqualTo(2));

    hold.release();
    finish(job);

    assertThat(totals()).containsExactly("51");
  }

  @Test
  void aResultTypedInWhileTheBackfillsChangeIsDeadStays() {
    insertRange(1, 1);
    start(
        repeatable()
            .handle(
                change -> calls.isEmpty() && calls.add(change) ? Outcome.fail("no") : add(change)));
    finish(JobRequest.backfill("sum"));
    db.execute("UPDATE sums SET total = -7");

    assertThat(operations().deadLetters().retry("sum", ALL)).isOne();
    drain();

    assertThat(runs()).containsExactly(RunStatus.DONE);
    assertThat(totals()).containsExactly("-7");
  }

  @Test
  void aResultTypedInJustAfterARunOfItsRowStays() throws Exception {
    Hold hold = new Hold();
    Handler<Row> held = hold.around(this::add);
    start(
        repeatable()
            .handle(change -> change.origin() == Origin.LIVE ? add(change) : held.handle(change)));
    insert(1, 1, 1);
    drain();
    Job job = operations().jobs().start(JobRequest.backfill("sum"));
    hold.awaitCall();
    db.execute("UPDATE sums SET total = -7");

    hold.release();

    assertThat(finish(job).endings()).isEqualTo(Map.of(RunStatus.DONE, 1L));
    assertThat(totals()).containsExactly("-7");
  }
}
