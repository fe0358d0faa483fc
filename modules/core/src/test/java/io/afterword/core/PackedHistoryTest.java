package io.afterword.core;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.History;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Run;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

/** What operators do with history works the same once it is packed. */
class PackedHistoryTest extends EngineCase {
  private static final int ROWS = 2500;

  @Test
  void packedRunsAreFoundReplayedRedeliveredAndForgotten() {
    start(
        sums()
            .repeatable(true)
            .handle(
                change -> {
                  calls.add(change);
                  return Outcome.update("total", number(change, "a"))
                      .and("note", id(change) == 7 ? "secret" : "n");
                }),
        settings().mailboxes(1));
    insertRange(1, 5);
    drain();
    insertRange(6, ROWS);
    drain();
    eventually(() -> assertThat(count("afterword_run WHERE seq < 1024")).isZero());
    History history = engine.operations().history();

    Run third = history.timeline("sum", 3).entries().get(0).run();
    assertThat(third.written()).containsEntry("total", "3");
    db.execute("UPDATE sums SET total = 99 WHERE id = 3");
    history.redeliver("sum", third.id());
    drain();
    assertThat(calls).hasSize(ROWS + 1);
    assertThat(runs()).hasSize(ROWS);

    assertThat(packedBytes()).contains("secret");
    history.forget("sums", 7);
    assertThat(packedBytes()).doesNotContain("secret");
    assertThat(history.timeline("sum", 7).entries()).isEmpty();

    engine.operations().jobs().start(JobRequest.replay("sum", Filter.all()));
    eventually(() -> assertThat(runs()).hasSize(2 * ROWS - 1));
    assertThat(count("sums WHERE total = a")).isEqualTo(ROWS);
  }

  @Test
  void aChangeThatIsDiscardedDuringItsCallGetsNoResultInALargeCommit() throws InterruptedException {
    CountDownLatch entered = new CountDownLatch(1);
    CountDownLatch released = new CountDownLatch(1);
    start(
        sums()
            .handleBatch(
                changes -> {
                  entered.countDown();
                  released.await();
                  return changes.stream().map(this::add).toList();
                }),
        settings().mailboxes(1).batch(60, Duration.ZERO));
    insertRange(1, 60);
    entered.await();

    var forgetting =
        CompletableFuture.runAsync(() -> engine.operations().history().forget("sums", 50));
    eventually(() -> assertThat(db.runs()).isOne());
    released.countDown();
    forgetting.join();
    drain();

    assertThat(db.strings("SELECT id FROM sums WHERE total IS NULL")).containsExactly("50");
    assertThat(db.runs()).isEqualTo(60);
  }

  /** The engine is told that its connection has gone, while the server goes on to commit. */
  @Test
  void aCommitThatLandsAfterItsAnswerWasLostIsNotRepeated() {
    LateCommit late = new LateCommit(db, "INSERT INTO afterword_pack");
    start(
        Afterword.builder(late.dataSource())
            .settings(settings().mailboxes(1))
            .trigger(
                sums()
                    .handleBatch(
                        changes -> changes.stream().map(change -> Outcome.done()).toList())));
    insertRange(1, 400);

    late.landed().join();
    drain();

    assertThat(db.runs()).isEqualTo(400);
  }

  private String packedBytes() {
    return db.rows("SELECT content FROM afterword_pack").stream()
        .map(row -> new String((byte[]) row.get(0), ISO_8859_1))
        .toList()
        .toString();
  }
}
