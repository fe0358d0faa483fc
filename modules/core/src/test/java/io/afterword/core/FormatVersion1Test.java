package io.afterword.core;

import static io.afterword.core.RunStatus.DEAD;
import static io.afterword.core.RunStatus.DONE;
import static io.afterword.core.RunStatus.SUPERSEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.Row;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Run;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The sample's rows: 1 is done, 2 and 4 are dead letters, 3 awaits a retry with an update behind
 * it, 5 is open in a snapshot, 6 in a later event, and 7 and the deleted 8 are in the outbox.
 */
class FormatVersion1Test extends EngineCase {
  static final TriggerSettings SETTINGS = settings().mailboxes(1);

  static Trigger<Row> trigger() {
    return sums().repeatable(true);
  }

  private void loadSample() throws IOException {
    db.execute("DROP TABLE sums");
    MariaDbServer.shared()
        .client(db.name(), Files.readString(Path.of("src/test/resources/format-1.sql")));
  }

  @Test
  void itIsNotMigratedUnderARunningEngineOfItsRelease() throws IOException {
    loadSample();
    db = closing(new TestDatabase(db.name(), db.url()));
    db.dataSource().setConnectionInitSql("SET timestamp = 1000"); // Its lease never runs out.
    db.execute("UPDATE afterword_node SET seen_at = 1000e6");

    assertThatThrownBy(() -> start(trigger().handle(this::add), SETTINGS))
        .hasMessageContaining("stop it first");
    assertThat(db.number("SELECT MAX(version) FROM afterword_migration")).isEqualTo(3);
  }

  @Test
  void aKeptResultAndALargeRowOfItsReleaseAreHandled() throws IOException {
    loadSample();
    db.execute("UPDATE afterword_node SET seen_at = 0");
    db.execute(
        "UPDATE afterword_waiting SET result = ? WHERE row_key = '2'",
        "[[\"total\"],[\"77\"],[\"2\",\"1\"],[null]]");
    db.execute(
        "UPDATE afterword_outbox SET new_image = '[7]' WHERE lane > 0 AND new_image LIKE '[7,%'");

    start(trigger().handle(this::add), SETTINGS);
    engine.operations().deadLetters().retry("sum", Filter.all().key(2));
    drain();

    assertThat(db.strings("SELECT total FROM sums WHERE id IN (2, 7) ORDER BY id"))
        .containsExactly("77", "8");
    assertThat(calls)
        .filteredOn(Change::incomplete)
        .extracting(call -> id(call))
        .containsExactly(7L);
  }

  @Test
  void aStoredDatabaseOpensWholeAndItsWorkFinishes() throws IOException {
    loadSample();
    // The sample's times say nothing about this machine's clock.
    clock.advance(
        Duration.between(
            clock.instant(), Micros.instant(db.number("SELECT MAX(ended_at) FROM afterword_run"))));
    db.execute("UPDATE afterword_node SET seen_at = 0");
    insert(9, 9, 1);
    start(trigger().handle(this::add), SETTINGS);
    advance(Duration.ofMinutes(1));

    assertThat(totals()).containsExactly("2", null, "31", null, "6", "7", "8", "10");
    assertThat(runs())
        .containsExactly(DONE, DEAD, SUPERSEDED, DEAD, DONE, DONE, DONE, DONE, SUPERSEDED, DONE);
    assertThat(calls)
        .extracting(change -> id(change) + "/" + change.attempt())
        .containsExactlyInAnyOrder("3/2", "3/1", "5/1", "6/1", "7/1", "8/1", "9/1");
    assertThat(engine.operations().history().timeline("sum", 1).entries().get(0).run().written())
        .isEqualTo(Map.of("total", "2"));
    assertThat(deadLetters()).hasSize(2).first().isEqualTo("no such street");
  }

  /** The statements are those by which release 0.1 decides what it may do. */
  @Test
  void anEngineOfItsReleaseThatOutlivesTheMigrationIsShutOut() throws IOException {
    loadSample();
    long epoch = db.number("SELECT epoch FROM afterword_mailbox");
    String plan = builder().settings(SETTINGS).trigger(trigger().handle(this::add)).plan();
    MariaDbServer.shared().client(db.name(), plan);
    MariaDbServer.shared().client(db.name(), plan);

    assertThat(db.number("SELECT epoch FROM afterword_mailbox")).isEqualTo(epoch + 1);
    start(trigger().handle(this::add), SETTINGS);
    drain();
    assertThat(engine.operations().jobs().list()).isEmpty();
    engine.close();
    assertThat(
            count(
                "afterword_trigger t JOIN afterword_node n ON n.crew = t.crew WHERE n.seen_at > @@timestamp * 1000000"))
        .isOne();
    assertThat(
            count(
                "afterword_job j JOIN afterword_trigger t ON t.id = j.trigger_id WHERE kind = 0 AND fed < total AND state <= 1"))
        .isOne();
    assertThat(count("afterword_capture WHERE declaration LIKE '%Upgrade Afterword%'")).isOne();
  }

  @Test
  void itsRunsArePackedInTheBackground() throws IOException {
    loadSample();
    db.execute("UPDATE afterword_node SET seen_at = 0");
    start(trigger().handle(this::add), SETTINGS.retention(Duration.ofDays(36_500), 10_000));
    Run first = engine.operations().history().timeline("sum", 1).entries().get(0).run();
    insertRange(100, 1500);

    eventually(() -> assertThat(count("afterword_run WHERE row_key = '1'")).isZero());

    assertThat(engine.operations().history().timeline("sum", 1).entries().get(0).run())
        .isEqualTo(first);
    assertThat(engine.operations().deadLetters().count("sum", Filter.all())).isEqualTo(2);
  }

  @Test
  void aRunningEngineStopsAtALaterFormat() {
    start(trigger().handle(this::add), SETTINGS);
    db.execute("INSERT INTO afterword_migration VALUES (99)");
    insert(1, 1, 1);

    eventually(
        () -> assertThat(engine.health().problems().toString()).contains("upgrade Afterword"));

    assertThat(calls).isEmpty();
    assertThatThrownBy(() -> engine.operations().history().forget("sums", 1))
        .hasMessageContaining("upgrade Afterword");
  }

  @Test
  void storedEnumsGrowOnlyAtTheirEnd() {
    assertThat(
            Stream.<Object[]>of(
                    Operation.values(),
                    Origin.values(),
                    ChangeKind.Remark.values(),
                    Note.Fact.values(),
                    Parked.Revival.values(),
                    Parked.State.values(),
                    RunStatus.values())
                .map(Arrays::toString))
        .zipSatisfy(
            List.of(
                "[INSERT, UPDATE, DELETE",
                "[LIVE, REPLAY, BACKFILL",
                "[NONE, WHEN_FAILED, RECHECK",
                "[LEFT",
                "[NONE, IN_ORDER",
                "[BEHIND, FIRST, DEAD",
                "[DONE, SUPERSEDED, DEAD, COALESCED, EXPIRED, DISCARDED"),
            (now, stored) -> assertThat(now).startsWith(stored));
  }
}
