package io.afterword.examples.sums;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SumsTest {
  private static final List<String> SMALL_JVM = List.of("-Xmx256m", "-XX:TieredStopAtLevel=1");

  @Test
  void theDemoSurvivesItsCrash() throws Exception {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThat(Demo.run("jdbc:h2:mem:demo", new PrintStream(out, true, UTF_8))).isTrue();
    assertThat(out.toString(UTF_8)).containsSubsequence("total = 112", "Crash!", "exactly once");
  }

  @Test
  void rowsFromTheCommandLineAreWrittenOnceThroughASigkillAndASigterm() {
    MariaDbServer server = MariaDbServer.shared();
    try (TestDatabase db = server.newDatabase()) {
      server.client(db.name(), Application.TABLE);
      try (JavaProcess killed = JavaProcess.start(SMALL_JVM, Application.class, db.url())) {
        killed.awaitOutput("ready");
        server.client(
            db.name(), "INSERT INTO demo_sums (id, a, b) SELECT seq, seq, 7 FROM seq_1_to_5000");
        awaitSums(db, 300);
      }
      assertThat(db.number("SELECT COUNT(total) FROM demo_sums")).isLessThan(5000);
      try (JavaProcess terminated = JavaProcess.start(SMALL_JVM, Application.class, db.url())) {
        awaitSums(db, db.number("SELECT COUNT(total) FROM demo_sums") + 300);
        terminated.signal("TERM");
        terminated.awaitExit();
      }
      assertThat(
              db.number(
                  "SELECT COUNT(*) FROM afterword_node WHERE seen_at > (UNIX_TIMESTAMP() - 2) * 1e6"))
          .as("the lease was given back")
          .isZero();
      try (JavaProcess last = JavaProcess.start(SMALL_JVM, Application.class, db.url())) {
        last.awaitOutput("ready");
        awaitSums(db, 5000);
      }
      assertThat(
              server.client(
                  db.name(), "SELECT COUNT(*) FROM demo_sums WHERE total = a + b AND writes = 1"))
          .isEqualTo("5000\n");
    }
  }

  private static void awaitSums(TestDatabase db, long count) {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(20))
        .until(() -> db.number("SELECT COUNT(total) FROM demo_sums") >= count);
  }
}
