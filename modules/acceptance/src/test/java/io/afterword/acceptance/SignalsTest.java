package io.afterword.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Engines in processes of their own, ended and suspended by signals. */
class SignalsTest {
  private static final Duration PATIENCE = Duration.ofSeconds(90);

  /** An engine whose history is pruned as soon as it may be. */
  static final class Forgetful {
    public static void main(String[] arguments) {
      ChaosEngine.builder(new TestDatabase("", arguments[0]).dataSource(), arguments[1])
          .settings(ChaosEngine.SETTINGS.retention(Duration.ofSeconds(1), 1))
          .start();
      System.out.println("ready");
    }
  }

  private static JavaProcess start(Class<?> engine, Scene scene) {
    return JavaProcess.start(
            ChaosEngine.JVM_OPTIONS, engine, scene.database().url(), scene.service().url())
        .awaitOutput("ready");
  }

  @Test
  void sigtermLetsCallsFinishAndNoneIsRepeated() throws Exception {
    try (TestDatabase db = MariaDbServer.shared().newDatabase();
        Scene scene = new Scene(db, 1, 4000)) {
      scene.service().behave(Duration.ofSeconds(2), 0);
      scene.writers().allow(1500);
      try (JavaProcess first = start(ChaosEngine.class, scene)) {
        await().atMost(PATIENCE).until(() -> scene.service().callCount() > 100);
        first.signal("TERM");
        assertThat(first.awaitExit()).isEqualTo(143);
      }
      assertThat(scene.runs()).isEqualTo(scene.service().callCount());
      scene.service().behave(Duration.ZERO, 0);
      try (JavaProcess second = start(ChaosEngine.class, scene)) {
        Audit audit = scene.finish(PATIENCE);
        assertThat(audit.passed()).as(audit + second.output()).isTrue();
        assertThat(audit.repeatedCalls()).isZero();
      }
    }
  }

  @Test
  void anOwnerThatWakesAfterItsSuccessorHasWorkedAndPrunedDoesNoHarm() throws Exception {
    try (TestDatabase db = MariaDbServer.shared().newDatabase();
        Scene scene = new Scene(db, 2, 400);
        JavaProcess owner = start(Forgetful.class, scene);
        JavaProcess successor = start(Forgetful.class, scene)) {
      scene.writers().allow(3000);
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(5))
          .until(() -> scene.service().callCount() > 300);
      owner.signal("STOP");
      long reached = db.number("SELECT MAX(ordering) FROM afterword_journal");
      scene.writers().allow(5000);
      await()
          .atMost(PATIENCE)
          .until(
              () ->
                  db.number("SELECT COUNT(*) FROM afterword_journal WHERE ordering <= ?", reached)
                      == 0);

      owner.signal("CONT");
      scene.writers().allow(6000);
      await().atMost(PATIENCE).until(() -> scene.writers().committed() >= 6000);
      scene.writers().close();
      // Runs are pruned here, so the audit itself says when all is done.
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(500))
          .untilAsserted(() -> assertThat(Audit.of(scene)).matches(Audit::passed));
      assertThat(owner.isAlive() && successor.isAlive()).isTrue();
    }
  }
}
