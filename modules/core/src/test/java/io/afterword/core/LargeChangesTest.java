package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.internal.ReplyMemory;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Changes that cannot go on do not keep the memory that their trigger's other changes need. */
class LargeChangesTest extends EngineCase {
  private static final long BUDGET = Runtime.getRuntime().maxMemory() / 32;

  private final List<Long> called = new CopyOnWriteArrayList<>();

  @BeforeEach
  void createDocs() {
    db.execute("CREATE TABLE docs (id BIGINT PRIMARY KEY, body MEDIUMTEXT, answer MEDIUMTEXT)");
  }

  @Test
  void aLargeRowPassesABreakerThatLargeRefusedRowsKeepOpen() {
    int bytes = 2_000_000;
    long refused = BUDGET / bytes + 8;
    AtomicBoolean down = new AtomicBoolean(true);
    start(
        docs()
            .handle(
                change -> {
                  int length = change.row().get("body", String.class).length();
                  called.add(id(change));
                  return id(change) <= refused && down.get()
                      ? Outcome.unavailable("HTTP 401")
                      : Outcome.update("answer", "" + length);
                }));
    db.execute("INSERT docs SELECT seq, REPEAT('x', ?), NULL FROM seq_1_to_" + refused, bytes);
    advance(Duration.ofSeconds(11));
    assertThat(called.stream().distinct()).hasSize((int) refused);
    advance(Duration.ofMinutes(1));
    called.clear();
    advance(Duration.ofMinutes(1));
    assertThat(called).as("probes").hasSize(1);

    db.execute("INSERT docs VALUES (1000, REPEAT('x', ?), NULL)", bytes);
    advance(Duration.ofSeconds(11));
    assertThat(db.strings("SELECT id FROM docs WHERE answer IS NOT NULL")).containsExactly("1000");

    down.set(false);
    advance(Duration.ofMinutes(1));
    assertThat(count("docs WHERE answer = '" + bytes + "'")).isEqualTo(refused + 1);
  }

  @Test
  void largeResultsForLockedRowsMakeWayForOtherReplies() throws Exception {
    db.execute("CREATE TABLE switch (id INT PRIMARY KEY) SELECT 1 id");
    db.execute(
        """
        CREATE TRIGGER locks BEFORE UPDATE ON docs FOR EACH ROW
          IF NEW.body = 'locked' THEN UPDATE switch SET id = 1; END IF
        """);
    start(
        docs()
            .handleAsync(
                change -> {
                  CompletableFuture<Outcome> reply = new CompletableFuture<>();
                  Outcome large = Outcome.update("answer", "x".repeat(300_000));
                  ReplyMemory.of(change)
                      .whenRoom(BUDGET, Runnable::run, () -> reply.complete(large));
                  called.add(id(change));
                  return reply;
                }));
    Connection holder = begin("SELECT * FROM switch FOR UPDATE");

    insertAndAwaitCall(1, "locked");
    insertAndAwaitCall(2, "free");
    eventually(() -> assertThat(count("docs WHERE answer IS NOT NULL")).isOne());

    // There is no room to set this one aside too, so it is given up after its time-out.
    insertAndAwaitCall(3, "locked");
    insertAndAwaitCall(4, "free");
    clock.advance(Duration.ofSeconds(31));
    eventually(() -> assertThat(count("docs WHERE answer IS NOT NULL")).isEqualTo(2));

    holder.close();
    advance(Duration.ofMinutes(1));
    assertThat(count("docs WHERE LENGTH(answer) = 300000")).isEqualTo(4);
    assertThat(called).containsExactly(1L, 2L, 3L, 4L, 3L);
    assertThat(db.strings("SELECT attempts FROM afterword_run")).hasSize(4).containsOnly("1");
  }

  private void insertAndAwaitCall(long id, String body) {
    db.execute("INSERT docs VALUES (?, ?, NULL)", id, body);
    eventually(() -> assertThat(called).contains(id));
  }

  private static Trigger<Row> docs() {
    return Trigger.named("docs").table("docs").watch("body").writes("answer");
  }
}
