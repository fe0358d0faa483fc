package io.afterword.core;

import static io.afterword.Operation.DELETE;
import static io.afterword.Operation.INSERT;
import static io.afterword.core.RunStatus.DONE;
import static io.afterword.core.RunStatus.EXCLUDED;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.fixtures.MariaDbServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two versions of one trigger, side by side. */
class RolloutTest extends EngineCase {
  private final List<String> log = new CopyOnWriteArrayList<>();

  private Trigger<Row> version(String label) {
    return Trigger.named("sum")
        .table("sums")
        .columns("a")
        .handle(
            change -> {
              log.add(label + " " + change.operation() + " " + change.row());
              return Outcome.done();
            });
  }

  private Trigger<Row> withDeletes() {
    return version("v2").on(INSERT, DELETE).when("COALESCE(NEW.b, OLD.b) > 0 -- positive");
  }

  private String hooks() {
    return db.strings(
            "SELECT CONCAT(TRIGGER_NAME, ACTION_STATEMENT) FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE() ORDER BY 1")
        .toString();
  }

  private void awaitRuns(RunStatus... expected) {
    eventually(
        () -> {
          clock.advance(Duration.ofSeconds(2));
          assertThat(runs()).containsExactly(expected);
        });
  }

  private void awaitWaitingForAnotherVersion() {
    eventually(
        () ->
            assertThat(db.strings("SELECT reason FROM afterword_waiting"))
                .contains("blocked: only another instance can handle it"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theHooksEndAsTheSurvivorsThoughTheOldVersionStartedLast(boolean clustered) {
    AfterwordBuilder v1 = builder().trigger(version("v1").watch("a"));
    AfterwordBuilder v2 = builder().trigger(version("v2").watch("a", "b"));
    if (clustered) {
      v1.cluster(ClusterSettings.at("127.0.0.1", 0));
      v2.cluster(ClusterSettings.at("127.0.0.1", 0));
    }
    Afterword survivor = start(v2);
    String own = hooks();
    insert(1, 1, 1);
    awaitRuns(DONE);
    Afterword old = start(v1);

    db.execute("UPDATE sums SET b = 2");
    old.close();
    awaitRuns(DONE, DONE);
    assertThat(log).last().isEqualTo("v2 UPDATE {id=1, a=1, b=2}");
    eventually(() -> assertThat(count("afterword_handler")).isOne());
    eventually(() -> assertThat(survivor.health().warnings()).isEmpty());
    assertThat(hooks()).isEqualTo(own);
  }

  @Test
  void aVersionThatIsKilledCostsTheOldOneNoInsertAndBringsItNoDelete() {
    Afterword v1 = start(version("v1"));
    String own = hooks();
    Afterword v2 = start(withDeletes());
    insert(1, 1, -1);
    insert(2, 2, 2);
    db.execute("DELETE FROM sums WHERE id = 1");
    db.execute("DELETE FROM sums WHERE id = 2");
    awaitRuns(DONE, DONE, EXCLUDED);
    awaitWaitingForAnotherVersion();
    eventually(
        () ->
            assertThat(v1.health().warnings())
                .singleElement()
                .asString()
                .contains("2 definitions"));

    v2.halt();
    awaitRuns(DONE, DONE, EXCLUDED, EXCLUDED);
    eventually(() -> assertThat(hooks()).isEqualTo(own));
    assertThat(log).containsExactlyInAnyOrder("v1 INSERT {id=1, a=1}", "v1 INSERT {id=2, a=2}");
    assertThat(db.strings("SELECT summary FROM afterword_run WHERE summary IS NOT NULL"))
        .hasSize(2)
        .allMatch(summary -> summary.endsWith("it does not fire on DELETE"));
  }

  @Test
  void aChangeThatOnlyTheStandbyIncludesWaitsForIt() {
    Afterword v1 = start(version("v1"));
    start(withDeletes());
    insert(1, 1, 1);
    db.execute("DELETE FROM sums");
    awaitWaitingForAnotherVersion();

    v1.close();
    awaitRuns(DONE, DONE);
    assertThat(log).containsExactly("v1 INSERT {id=1, a=1}", "v2 DELETE {id=1, a=1}");
  }

  @Test
  void eachConditionFiresAsItTurnsTrueAndFailsOnItsOwn() {
    start(version("v1").watch("a").when("NEW.note = 'Ready'"));
    start(version("v2").watch("a").when("10 / NEW.b > 1"));
    insert(1, 1, 1);
    awaitWaitingForAnotherVersion();
    db.execute("UPDATE sums SET note = 'ready'");
    db.execute("INSERT INTO sums (id, a, b, note) VALUES (2, 2, 0, 'ready')");
    awaitRuns(DONE);

    engine.close();
    awaitRuns(EXCLUDED, DONE, DONE);
    assertThat(log).containsExactly("v1 INSERT {id=2, a=2}", "v1 UPDATE {id=1, a=1}");
  }

  @Test
  void aChangeIsNotSkippedInFavourOfOneThatIsExcluded() {
    TriggerSettings latestOnly = settings().latestOnly(true);
    builder().trigger(version("v2").watch("a", "b")).install();
    insert(1, 1, 1);
    db.execute("UPDATE sums SET a = 2");
    db.execute("UPDATE sums SET b = 2");

    start(version("v1").watch("a"), latestOnly);
    eventually(() -> assertThat(runs()).hasSize(3).endsWith(DONE, EXCLUDED));
    assertThat(log).last().isEqualTo("v1 UPDATE {id=1, a=2}");
  }

  @Test
  void withoutDdlRightsThePlanServesTheRunningVersionToo() {
    AfterwordBuilder v1 = builder().trigger(version("v1")).runDdl(false);
    AfterwordBuilder v2 = builder().trigger(withDeletes()).runDdl(false);
    String v2Alone = v2.plan();
    MariaDbServer.shared().client(db.name(), v1.plan());
    Afterword old = start(v1);
    MariaDbServer.shared().client(db.name(), v2.plan());
    start(v2);
    insert(1, 1, -1);
    awaitRuns(DONE);
    assertThat(old.health().problems()).isEmpty();

    MariaDbServer.shared().client(db.name(), v2Alone);
    eventually(
        () ->
            assertThat(old.health().problems())
                .singleElement()
                .asString()
                .contains("made for another definition"));
  }
}
