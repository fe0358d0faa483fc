package io.afterword.core.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Hold;
import io.afterword.core.Installation;
import io.afterword.core.RunStatus;
import io.afterword.core.Trigger;
import io.afterword.core.operations.TriggerStatus.State;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ControlsTest extends OperationsCase {

  @Test
  void namesWhatIsMissing() {
    assertThatThrownBy(() -> operations().triggers().status())
        .hasMessageContaining("not installed in this database");
    install(sums().handle(this::add));
    assertThatThrownBy(() -> operations().triggers().pause("sun"))
        .isInstanceOf(NotFoundException.class)
        .hasMessage("There is no trigger sun; the installed ones are [sum]");
    assertThatThrownBy(() -> operations().jobs().get(7)).isInstanceOf(NotFoundException.class);
    History history = operations().history();
    assertThatThrownBy(() -> history.timeline("sum", "seven"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("key of table");
    assertThatThrownBy(() -> history.runs("sum", ALL, "1 OR 1", 10)).hasMessageContaining("cursor");
    assertThatThrownBy(() -> history.runs("sum", ALL, null, 1001)).hasMessageContaining("1000");
    assertThatThrownBy(() -> history.runs("sum", ALL.id("'"), null, 1))
        .hasMessageContaining("change id");
  }

  @Test
  void describesTriggersAndNodes() {
    start(repeatable().handle(this::add));
    drain();
    TriggerDefinition definition = operations().triggers().definition("sum");
    assertThat(definition.watch()).map(String::toLowerCase).containsExactly("a", "b");
    assertThat(definition.repeatable()).isTrue();
    assertThat(definition.sql()).containsIgnoringCase("afterword_sum_insert");
    assertThat(engine.operations().triggers().names()).containsExactly("sum");
    assertThat(operations().nodes())
        .extracting(NodeStatus::mailboxes)
        .containsExactly(Map.of("sum", List.of(0, 1, 2)));

    engine.close();
    assertThat(operations().nodes()).isEmpty();
    assertThat(status().state()).isEqualTo(State.NO_ENGINE);
  }

  @Test
  void aPauseStopsCallsButNotCapture() {
    start(sums().handle(this::add));
    operations().triggers().pause("sum");
    insertRange(1, 50);
    assertThat(operations().history().await("sum", Duration.ofMillis(200), 1)).isFalse();
    drain();
    assertThat(calls).isEmpty();
    assertThat(status().state()).isEqualTo(State.PAUSED);
    assertThat(status().pending()).isEqualTo(50);
    assertThat(operations().history().timeline("sum", 1).waitingFor()).contains("paused");

    operations().triggers().resume("sum");
    assertThat(operations().history().await("sum", PATIENCE, 1)).isTrue();
    assertThat(totals().get(0)).isEqualTo("2");
  }

  @Test
  void discardsAMistakenBulkWriteWhereverItsChangesAre() {
    start(sums().handle(this::add));
    Triggers triggers = operations().triggers();
    triggers.pause("sum");
    insert(1, 1, 1);
    Instant from = mark();
    db.execute("UPDATE sums SET a = 100");
    insertRange(10, 8009);
    Instant to = mark();
    db.execute("UPDATE sums SET a = 2 WHERE id IN (1, 10)");
    drain();
    assertThat(count("afterword_outbox WHERE lane > 0")).isBetween(1L, 7000L);

    assertThat(triggers.countPending("sum", from, to)).isEqualTo(8001);
    assertThat(triggers.discardPending("sum", from, to)).isEqualTo(8001);
    triggers.resume("sum");
    drain();
    assertThat(calls).extracting(c -> number(c, "a")).containsExactlyInAnyOrder(1L, 2L, 2L);
    assertThat(status().pending()).isZero();
  }

  @Test
  void statusCountsEveryStageAndAddsUpOverEngines() throws Exception {
    Hold hold = new Hold();
    Handler<Row> held = hold.around(this::add);
    Trigger<Row> trigger =
        sums()
            .handle(
                change ->
                    switch ((int) id(change)) {
                      case 1 -> held.handle(change);
                      case 2 -> throw new IllegalStateException("later");
                      case 3 -> Outcome.fail("never");
                      default -> add(change);
                    });
    start(trigger);
    insertRange(1, 10);
    hold.awaitCall();
    eventually(
        () ->
            assertThat(engine.operations().triggers().status("sum"))
                .extracting(
                    TriggerStatus::state,
                    TriggerStatus::pending,
                    TriggerStatus::running,
                    TriggerStatus::retrying,
                    TriggerStatus::due,
                    TriggerStatus::dead,
                    status -> status.counters().ended())
                .containsExactly(State.RUNNING, 2L, 1L, 1L, 1L, 1L, 8L));
    TriggerStatus before = status();
    assertThat(before.oldestPending()).isPositive();
    assertThat(before.counters().failedAttempts()).isEqualTo(2);

    hold.release();
    eventually(() -> assertThat(status().counters().ended()).isEqualTo(9));
    engine.close();
    start(trigger);
    insertRange(11, 15);
    eventually(() -> assertThat(status().counters().ended(RunStatus.DONE)).isEqualTo(13));
    Counters more = status().counters().since(before.counters());
    assertThat(more.ended()).isEqualTo(6);
    assertThat(more.latency(1).orElseThrow()).isGreaterThan(more.meanLatency().orElseThrow());
    assertThat(status().lastEnded()).isAfter(before.lastEnded());
  }

  @Test
  void statusSamplesAVeryLargeBacklog() {
    install(sums().handle(this::add));
    insert(1, 1, 1);
    long mailboxId = db.number("SELECT MIN(lane) FROM afterword_mailbox");
    String numbers = db.series(1, 210_000);
    db.execute(
        "INSERT INTO afterword_outbox (lane, id, captured_at) SELECT %s + MOD(seq, 3), 10 + 7 * seq, seq FROM %s"
            .formatted(mailboxId, numbers));

    TriggerStatus status = status();
    assertThat(status.estimated()).isTrue();
    assertThat(status.pending()).isBetween(205_000L, 215_000L);
    assertThat(status.oldestPending()).isGreaterThan(Duration.ofDays(10_000));
  }

  @Test
  void statusShowsAnOpenBreaker() {
    start(sums().handle(change -> Outcome.unavailable("down")));
    insertRange(1, 50);
    eventually(() -> assertThat(status().state()).isEqualTo(State.BREAKER_OPEN));
  }

  @Test
  void aTimelineShowsChangesAttemptsAndWhatTheRowWaitsFor() {
    start(
        sums()
            .handle(
                change -> {
                  if (number(change, "a") == 2) {
                    throw new IllegalStateException("boom");
                  }
                  return add(change);
                }));
    insertRange(1, 5);
    drain();
    db.execute("UPDATE sums SET a = 2 WHERE id = 1");
    db.execute("UPDATE sums SET a = 3 WHERE id = 1");
    drain();

    Timeline timeline = engine.operations().history().timeline("sum", " 1 ");
    assertThat(timeline.row().get("total")).isEqualTo(2L);
    assertThat(timeline.waitingFor()).contains("a retry", "boom");
    assertThat(timeline.entries()).extracting(e -> e.after().get("a")).containsExactly(1L, 2L, 3L);
    assertThat(timeline.entries().get(0).run().status()).isEqualTo(RunStatus.DONE);
    Timeline.Entry failing = timeline.entries().get(1);
    assertThat(failing.before().get("a")).isEqualTo(1L);
    assertThat(failing.failedAttempts()).hasSize(1);
    assertThat(failing.dueAt()).isAfter(clock.instant());
    assertThat(timeline.entries().get(2).waitingFor()).contains("earlier change");

    engine.close();
    insert(9, 1, 1);
    assertThat(operations().history().timeline("sum", 9).waitingFor()).contains("an engine");
    assertThat(operations().history().timeline("sum", 99).entries()).isEmpty();
  }

  @Test
  void runsComeLatestFirstInPagesOfAnySize() {
    start(sums().handle(change -> id(change) % 10 == 0 ? Outcome.fail("no") : add(change)));
    insertRange(1, 100);
    drain();
    History history = operations().history();
    for (int size : new Random(1).ints(4, 1, 120).toArray()) {
      assertThat(walk(cursor -> history.runs("sum", ALL, cursor, size)))
          .extracting(run -> Integer.valueOf(run.key()))
          .isEqualTo(IntStream.range(0, 100).mapToObj(i -> 100 - i).toList());
    }
    assertThat(history.runs("sum", ALL.status(RunStatus.DEAD), null, 50).items()).hasSize(10);
  }

  @Test
  void aRedeliveryRepeatsTheCallButNotTheWriteBack() {
    start(sums().handle(this::hit));
    insert(1, 1, 1);
    drain();
    String id = calls.get(0).id();

    engine.operations().history().redeliver("sum", id);
    drain();
    assertThat(calls).extracting(Change::id).containsExactly(id, id);
    assertThat(count("sums WHERE hits = 1")).isOne();
    assertThat(count("afterword_waiting")).isZero();
    assertThat(engine.health().warnings()).as("no sign of a restore").isEmpty();
  }

  @Test
  void uninstallingRemovesJobsAndCounters() {
    insertRange(1, 3);
    start(repeatable().handle(this::add));
    insert(4, 1, 1);
    finish(JobRequest.backfill("sum").asDryRun());
    eventually(() -> assertThat(count("afterword_counter")).isPositive());
    engine.close();

    Installation.in(db.dataSource()).uninstall("sum", false);
    for (String table : List.of("job", "difference", "counter", "gauge")) {
      assertThat(count("afterword_" + table)).as(table).isZero();
    }
  }

  @Test
  void aSearchOfALongHistoryComesInPagesThatMissNothing() {
    start(
        sums().handle(change -> id(change) % 2 == 0 ? Outcome.fail("no") : add(change)),
        settings().mailboxes(2));
    // A few at a time, so that their runs stay single.
    for (int id = 1; id <= 40; id += 10) {
      insertRange(id, id + 9);
      drain();
    }
    engine.close();
    db.execute("UPDATE afterword_run SET seq = seq * 25000");
    Filter dead = ALL.status(RunStatus.DEAD);

    assertThat(operations().history().runs("sum", dead, null, 100).items()).hasSizeLessThan(20);
    for (int size : List.of(1, 100)) {
      assertThat(walk(cursor -> operations().history().runs("sum", dead, cursor, size)))
          .extracting(Run::key)
          .containsExactlyElementsOf(
              IntStream.range(0, 20).mapToObj(i -> String.valueOf(40 - 2 * i)).toList());
    }
  }
}
