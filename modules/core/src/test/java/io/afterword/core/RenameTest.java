package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.operations.Filter;
import org.junit.jupiter.api.Test;

/** Triggers that get another name, or that no instance has any more. */
class RenameTest extends OnEachDatabase {
  @AsyncTrigger(name = "new", formerly = "old", table = "sums", handler = Idle.class)
  record Sum(long id) {}

  record Idle() implements Handler<Sum> {
    @Override
    public Outcome handle(Change<Sum> change) {
      return Outcome.done();
    }
  }

  private Trigger<Row> named(String name) {
    return Trigger.named(name).table("sums").handle(this::hit);
  }

  private void awaitEachRowHitOnce(int rows) {
    eventually(() -> assertThat(db.runs()).isEqualTo(rows));
    assertThat(count("sums WHERE hits = 1")).isEqualTo(rows);
    assertThat(calls).hasSize(rows);
  }

  @Test
  void aRollingDeploymentThatRenamesHandlesEachRowOnce() {
    Afterword old = start(named("old"));
    insertRange(1, 10);
    Afterword renamed = start(named("new").formerly("old"));
    insertRange(11, 20);
    old.close();
    Afterword restarted = start(named("old"));
    insertRange(21, 30);
    awaitEachRowHitOnce(30);
    assertThat(restarted.operations().triggers().status("old").name()).isEqualTo("new");

    restarted.close();
    insertRange(31, 40);
    awaitEachRowHitOnce(40);
    assertThat(renamed.operations().triggers().names()).containsExactly("new");
    assertThat(renamed.operations().history().runs("new", Filter.all(), null, 100).items())
        .hasSize(40);
  }

  @Test
  void workAndHistoryOutliveFormerlyAndASecondRename() {
    builder().trigger(named("old")).install();
    insert(1, 1, 1);
    builder().entity(Sum.class).handler(new Idle()).install();
    insert(2, 2, 2);
    builder().trigger(named("new")).install();
    insert(3, 3, 3);
    start(named("newer").formerly("new"));
    insert(4, 4, 4);
    awaitEachRowHitOnce(4);
    engine.close();

    Installation.in(db.dataSource()).uninstall("newer", false);
    insert(5, 5, 5);
    assertThat(count("afterword_outbox WHERE lane <> 0")).isZero();
  }

  @Test
  void namesThatWouldJoinTwoTriggersAreRefused() {
    assertThatThrownBy(builder().trigger(named("new").formerly("old")).trigger(named("old"))::check)
        .hasMessageContaining("both have or had the name old");
    assertThatThrownBy(builder().trigger(named("new").formerly("a', 'b"))::check)
        .hasMessageContaining("formerly must be the one name");
    builder().trigger(named("old")).trigger(named("new")).install();
    assertThatThrownBy(builder().trigger(named("new").formerly("old"))::check)
        .hasMessageContaining("both are installed");
  }

  @Test
  void aTriggerThatNobodyRunsIsNamedUntilItIsRunOrRemoved() {
    builder().trigger(named("old")).install();
    Afterword renamed = start(named("new"));
    assertThat(renamed.health().isHealthy()).isTrue();
    assertThat(renamed.health().warnings())
        .singleElement()
        .asString()
        .contains("trigger old: no engine is running it", "afterword uninstall old");

    Afterword old = start(named("old"));
    eventually(() -> assertThat(renamed.health().warnings()).isEmpty());
    old.close();
    eventually(() -> assertThat(renamed.health().warnings()).hasSize(1));
    Installation.in(db.dataSource()).uninstall("old", false);
    eventually(() -> assertThat(renamed.health().warnings()).isEmpty());
  }
}
