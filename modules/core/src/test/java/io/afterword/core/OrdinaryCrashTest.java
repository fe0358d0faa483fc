package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.operations.Filter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The search for a change that kills the JVM blames nobody else, and is free until a crash. */
class OrdinaryCrashTest extends EngineCase {
  private final CountDownLatch answer = new CountDownLatch(1);
  private final AtomicInteger begun = new AtomicInteger();
  private final List<String> records = new CopyOnWriteArrayList<>();

  @Test
  void deploymentsThatCutTheSameCallShortRecordNothing() {
    launch();
    insert(1, 1, 1);
    for (int deployment = 1; deployment <= 6; deployment++) {
      awaitCalls(deployment);
      engine.close();
      launch();
    }
    expectDone();
    assertThat(records).isEmpty();
  }

  @Test
  void aCrashLoopThatCutsTheSameCallShortMakesNoDeadLetter() {
    launch();
    insert(1, 1, 1);
    for (int crash = 1; crash <= 4; crash++) {
      awaitCalls(crash);
      crash();
    }
    for (int crash = 0; crash < 3; crash++) {
      advance(Duration.ofSeconds(45));
      crash();
    }
    assertThat(begun).hasValue(4);
    eventually(
        () ->
            assertThat(engine.operations().history().timeline("sum", 1).waitingFor())
                .contains("the JVM died during 3 of the calls"));

    clock.advance(Duration.ofMinutes(1));
    expectDone();
    eventually(() -> assertThat(count("afterword_call")).isZero());
    records.clear();
    insert(2, 2, 2);
    drain();
    assertThat(records).as("changes after the crash are ordinary again").isEmpty();
  }

  @Test
  void crashesCountForNothingAgainstAChangeThatIsNotInACall() {
    launch();
    insert(1, 1, 1);
    awaitCalls(1);
    engine.operations().triggers().pause("sum");
    for (int crash = 0; crash < 6; crash++) {
      crash();
      drain();
    }
    engine.operations().triggers().resume("sum");
    expectDone();
  }

  @Test
  void aRetriedLetterStartsAfresh() {
    launch();
    insert(1, 1, 1);
    for (int crash = 1; crash <= 5; crash++) {
      if (crash == 5) {
        drain();
        clock.advance(Duration.ofMinutes(1));
      }
      awaitCalls(crash);
      crash();
    }
    drain();
    assertThat(deadLetters()).singleElement().asString().contains("The JVM died");
    engine.operations().deadLetters().retry("sum", Filter.all());
    expectDone();
  }

  private void launch() {
    start(
        Afterword.builder(
                Tampering.with(
                    db.dataSource(),
                    sql -> {
                      if (sql.matches("(?s).*(INTO|DELETE FROM) afterword_call.*")) {
                        records.add(sql);
                      }
                    }))
            .clock(clock)
            .shutdownGrace(Duration.ofMillis(1))
            .settings(settings().attempts(1))
            .trigger(
                sums()
                    .handle(
                        change -> {
                          begun.incrementAndGet();
                          answer.await();
                          return add(change);
                        })));
  }

  private void crash() {
    engine.halt();
    db.execute("UPDATE afterword_node SET seen_at = seen_at - 5000000");
    launch();
  }

  private void awaitCalls(int count) {
    eventually(() -> assertThat(begun).hasValue(count));
  }

  private void expectDone() {
    answer.countDown();
    eventually(() -> assertThat(runs()).containsExactly(RunStatus.DONE));
  }
}
