package io.afterword.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The backlog is several times the heap. {@code -Dchanges=100000 -Dheap=256m} runs the full size.
 */
class SmallHeapTest {
  private static final int CHANGES = Integer.getInteger("changes", 8000);
  private static final List<String> JVM =
      List.of(
          "-Xmx" + System.getProperty("heap", "64m"),
          "-XX:+UseSerialGC",
          "-XX:+ExitOnOutOfMemoryError");
  private static final Duration PATIENCE = Duration.ofMillis(20L * CHANGES);

  /** Measures each document, unless the service is said to be down. Row 0 waits for all others. */
  static final class Measurer {
    public static void main(String[] arguments) {
      AtomicInteger others = new AtomicInteger();
      CompletableFuture<Void> othersDone = new CompletableFuture<>();
      boolean down = arguments[1].equals("down");
      Afterword.builder(new TestDatabase("", arguments[0]).dataSource())
          .settings(
              TriggerSettings.defaults()
                  .timeout(Duration.ofHours(1))
                  .maxBackoff(Duration.ofSeconds(2)))
          .trigger(
              Trigger.named("measure")
                  .table("docs")
                  .watch("body")
                  .writes("size")
                  .handleAsync(
                      change -> {
                        if (down) {
                          System.out.println("refused");
                          return CompletableFuture.failedFuture(new ConnectException());
                        }
                        Outcome size =
                            Outcome.update("size", change.row().get("body", String.class).length());
                        if (change.key().get("id", Long.class) == 0) {
                          return othersDone.thenApply(done -> size);
                        } else if (others.incrementAndGet() == Integer.parseInt(arguments[2])) {
                          othersDone.complete(null);
                        }
                        return CompletableFuture.completedFuture(size);
                      }))
          .start();
      System.out.println("ready");
    }
  }

  @Test
  @Timeout(value = 40, unit = TimeUnit.MINUTES)
  void aBacklogOfLargeChangesOutlastsAnOutageAndARestartAndDrains() {
    MariaDbServer server = MariaDbServer.shared();
    try (TestDatabase db = server.newDatabase()) {
      db.execute("CREATE TABLE docs (id INT PRIMARY KEY, body MEDIUMTEXT, size INT)");
      try (JavaProcess engine = JavaProcess.start(JVM, Measurer.class, db.url(), "down", "0")) {
        engine.awaitOutput("ready");
        db.execute("INSERT docs VALUES (0, '', NULL)");
        db.execute(
            "BEGIN NOT ATOMIC START TRANSACTION; FOR i IN 2..%d DO UPDATE docs SET body = LPAD(i, 10000, 'x'); END FOR; COMMIT; END"
                .formatted(CHANGES / 2));
        db.execute(
            "INSERT docs SELECT seq, REPEAT('y', IF(seq <= 10, 1500000, 10000)), NULL FROM seq_1_to_"
                + CHANGES / 2);
        engine.awaitOutput("refused");
        assertThat(engine.isAlive()).isTrue();
      }
      try (JavaProcess engine =
          JavaProcess.start(JVM, Measurer.class, db.url(), "up", "" + CHANGES / 2)) {
        await()
            .atMost(PATIENCE)
            .pollInterval(Duration.ofMillis(500))
            .until(() -> !engine.isAlive() || db.runs() == CHANGES);
        assertThat(db.number("SELECT COUNT(*) FROM docs WHERE size = LENGTH(body)"))
            .as(engine.output())
            .isEqualTo(CHANGES / 2 + 1);
      }
    }
  }
}
