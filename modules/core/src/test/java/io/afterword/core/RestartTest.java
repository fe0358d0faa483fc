package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

class RestartTest extends OnEachDatabase {
  @Test
  void workInTheMailboxesFinishesAfterACrashWithNoNewWrite() {
    start(
        sums()
            .handleAsync(
                change -> {
                  calls.add(change);
                  return new CompletableFuture<>();
                }),
        settings().concurrency(5));
    insertRange(1, 500);
    eventually(() -> assertThat(count("afterword_outbox WHERE lane > 0")).isZero());
    eventually(() -> assertThat(calls).hasSize(5));
    engine.halt();

    start(sums().handle(this::hit));
    eventually(() -> assertThat(count("sums WHERE hits = 1")).isEqualTo(500));
    drain();
    assertThat(count("sums WHERE hits <> 1")).isZero();
    assertThat(calls.stream().map(Change::id).distinct()).hasSize(500);
  }

  @Test
  void aSecondInstanceStandsByAndTakesOverWithoutRepeatingACall() throws Exception {
    Hold hold = new Hold();
    Afterword first = start(sums().handle(hold.around(this::hit)));
    AtomicInteger bySecond = new AtomicInteger();
    Afterword second =
        start(
            sums()
                .handle(
                    change -> {
                      bySecond.incrementAndGet();
                      return hit(change);
                    }));
    insertRange(1, 20);
    hold.awaitCall();
    eventually(() -> assertThat(calls).hasSize(19));
    assertThat(second.health().standingBy()).containsExactly("sum");
    assertThat(bySecond).hasValue(0);

    CompletableFuture<Void> closing = CompletableFuture.runAsync(first::close);
    eventually(
        () -> assertThat(first.health().problems()).containsExactly("the engine is stopping"));
    hold.release();
    closing.join();
    insertRange(21, 30);
    eventually(() -> assertThat(count("sums WHERE hits = 1")).isEqualTo(30));
    assertThat(bySecond).hasValue(10);
    assertThat(calls).hasSize(30);
  }

  @Test
  void recoveryStartsFromASnapshot() {
    start(sums().handle(this::hit));
    insertRange(1, 50);
    drain();
    engine.close();
    assertThat(count("afterword_snapshot")).isEqualTo(3);
    db.execute("DELETE FROM afterword_journal WHERE sequence_number = 1");

    start(sums().handle(this::hit));
    insertRange(51, 100);
    drain();
    assertThat(count("sums WHERE hits = 1")).isEqualTo(100);
  }

  @Test
  void instancesThatStartTogetherInstallOnce() {
    List<CompletableFuture<Afterword>> starting =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> builder().trigger(sums().handle(this::hit)).start(),
                        task -> new Thread(task).start()))
            .limit(3)
            .toList();
    List<Afterword> engines =
        starting.stream().map(CompletableFuture::join).map(this::closing).toList();
    insertRange(1, 100);
    eventually(() -> assertThat(count("sums WHERE hits = 1")).isEqualTo(100));
    assertThat(engines.stream().filter(each -> each.health().standingBy().isEmpty())).hasSize(1);
    assertThat(calls).hasSize(100);
  }

  @Test
  void anInstanceThatLacksATriggerLeavesItAlone() {
    Trigger<Row> other = Trigger.named("other").table("sums").handle(change -> Outcome.done());
    builder().trigger(sums().handle(this::add)).trigger(other).install();
    insert(1, 1, 1);
    start(other);
    insert(2, 2, 2);
    drain();

    start(builder().trigger(sums().handle(this::add)).trigger(other));
    drain();
    assertThat(totals()).containsExactly("2", "4");
    assertThat(engine.health().standingBy()).containsExactly("other");
  }

  @Test
  void aChangeThatArrivesDuringAnUninstallIsKeptAndTheRefusalSaysThatCaptureHasStopped() {
    builder().trigger(sums().handle(this::add)).install();
    DataSource racing =
        Tampering.with(
            db.dataSource(),
            sql -> {
              if (sql.matches("(?s).*DROP (TRIGGER|FUNCTION).*_insert.*")) {
                insert(1, 1, 1);
              }
            });

    assertThatThrownBy(() -> Installation.in(racing).uninstall("sum", false))
        .hasMessageContaining("Capture has stopped for [sum], but 1 pending changes of sum");

    start(builder().trigger(sums().handle(this::add)));
    insert(2, 2, 2);
    drain();
    assertThat(totals()).containsExactly("2", "4");
  }

  @Test
  void uninstallRefusesToLoseWorkAndThenRemovesEverything() {
    Installation installation = Installation.in(db.dataSource());
    Trigger<Row> other = Trigger.named("other").table("sums").handle(change -> Outcome.done());
    start(builder().trigger(sums().handle(this::add)).trigger(other));
    insert(1, 1, 1);
    drain();
    assertThatThrownBy(() -> installation.uninstall("sum", true))
        .hasMessageContaining("stop that engine");
    engine.close();
    insert(2, 1, 1);
    assertThatThrownBy(() -> installation.uninstall("sum", false))
        .hasMessageContaining("1 pending");
    assertThatThrownBy(() -> installation.uninstall("typo", false))
        .hasMessageContaining("[other, sum]");

    installation.uninstall("sum", true);
    insert(3, 1, 1);
    assertThat(count("afterword_outbox WHERE lane <> 0")).isEqualTo(2);
    assertThat(runs()).hasSize(1);
    assertThatThrownBy(() -> installation.uninstallAll(false)).hasMessageContaining("2 pending");

    installation.uninstallAll(true);
    installation.uninstallAll(false);
    insert(4, 1, 1);
    assertThatThrownBy(() -> count("afterword_outbox"))
        .hasMessageMatching("(?is).*(doesn't exist|does not exist|not found).*");
  }
}
