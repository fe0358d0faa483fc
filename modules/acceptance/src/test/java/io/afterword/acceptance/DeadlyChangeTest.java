package io.afterword.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A change that kills the JVM, with real processes. */
class DeadlyChangeTest {
  @AutoClose private final TestDatabase db = MariaDbServer.shared().newDatabase();

  /** Row 7 ends the JVM, in the way that the second argument names, while others are in a call. */
  static final class Engine {
    private Engine() {}

    public static void main(String[] arguments) {
      HikariDataSource pool = new HikariDataSource();
      pool.setJdbcUrl(arguments[0]);
      Afterword.builder(pool)
          .settings(
              TriggerSettings.defaults()
                  .mailboxes(2)
                  .attempts(1)
                  .timeout(Duration.ofSeconds(Long.parseLong(arguments[2]))))
          .trigger(
              Trigger.named("t")
                  .table("t")
                  .writes("answer")
                  .handle(
                      change -> {
                        if (change.key().get("id", Long.class) != 7) {
                          Thread.sleep(200);
                          return Outcome.update("answer", 1);
                        } else if (arguments[1].equals("exit")) {
                          System.exit(3);
                        } else if (arguments[1].equals("transaction")) {
                          return Outcome.transaction(connection -> Runtime.getRuntime().halt(3));
                        }
                        Runtime.getRuntime().halt(3);
                        return Outcome.done();
                      }))
          .start();
    }
  }

  @Test
  void itEndsAsADeadLetterAndItsNeighboursAreDone() {
    db.execute("CREATE TABLE t (id BIGINT PRIMARY KEY, answer INT)");
    Afterword.builder(db.dataSource())
        .settings(TriggerSettings.defaults().mailboxes(2))
        .trigger(Trigger.named("t").table("t").writes("answer").handle(change -> Outcome.done()))
        .start()
        .close();
    db.execute("INSERT t (id) SELECT seq FROM seq_1_to_15");

    int deaths = 0;
    while (!isSettled() && deaths < 8) {
      // Only the last call's delay depends on the time-out, so only that is kept short.
      try (JavaProcess engine =
          JavaProcess.start(
              List.of("-XX:TieredStopAtLevel=1"),
              Engine.class,
              db.url(),
              List.of("halt", "exit", "transaction").get(deaths % 3),
              deaths == 4 ? "2" : "30")) {
        soon(() -> !engine.isAlive() || isSettled());
        deaths += engine.isAlive() ? 0 : 1;
      }
      db.execute("UPDATE afterword_node SET seen_at = seen_at - 5000000");
    }

    assertThat(deaths).isEqualTo(5);
    assertThat(db.strings("SELECT id FROM t WHERE answer IS NULL")).containsExactly("7");
    assertThat(db.strings("SELECT CONCAT(row_key, ': ', reason) FROM afterword_waiting"))
        .singleElement()
        .asString()
        .startsWith("7: The JVM died");
  }

  private boolean isSettled() {
    return db.runs() == 15;
  }

  private static void soon(Callable<Boolean> condition) {
    await().atMost(Duration.ofSeconds(90)).until(condition);
  }
}
