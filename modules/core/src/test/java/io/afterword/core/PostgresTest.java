package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What is particular to PostgreSQL: writers, rights, schemas and partitions. */
class PostgresTest extends EngineCase {
  @Override
  protected TestDatabase createDatabase() {
    return PostgresServer.shared().newDatabase();
  }

  @Test
  void migrationsAreNotBlockedAndBreakNoWriteOfASessionThatHasRunTheHooks() throws SQLException {
    builder().trigger(sums().when("NEW.a > 0").handle(this::add)).install();
    Connection writer = closing(DriverManager.getConnection(db.url()));
    run(writer, "INSERT INTO sums VALUES (1, 1, 1)", "UPDATE sums SET a = 2");

    db.execute("ALTER TABLE sums ALTER a TYPE BIGINT, ALTER id TYPE INT");
    run(writer, "INSERT INTO sums VALUES (2, 2, 1)", "UPDATE sums SET a = a + 1");
    db.execute("ALTER TABLE sums RENAME b TO c");
    run(writer, "INSERT INTO sums VALUES (3, 5, 1)");
    db.execute("ALTER TABLE sums RENAME c TO b");
    db.execute("ALTER TABLE sums DROP note");
    run(
        writer,
        "UPDATE sums SET a = 9 WHERE id = 3",
        "INSERT INTO sums VALUES (4, 1, 1)",
        "DELETE FROM sums WHERE id = 4");
    db.execute("ALTER TABLE sums ADD note VARCHAR(20)");

    start(
        sums()
            .when("NEW.a > 0")
            .handle(change -> change.row().has("b") ? add(change) : Outcome.done()));
    drain();
    assertThat(totals()).containsExactly("4", "4", "10");
    assertThat(calls)
        .filteredOn(call -> id(call) == 1)
        .extracting(call -> number(call, "a"))
        .containsExactly(1L, 2L, 3L);
  }

  @Test
  void aWriterNeedsNoRightOfOursGainsNoneAndKeepsItsLastval() throws SQLException {
    builder().trigger(sums().handle(this::add)).install();
    String role = db.name() + "_writer";
    db.execute(
        "CREATE ROLE %1$s; GRANT USAGE ON SCHEMA %2$s TO %1$s; GRANT INSERT ON sums TO %1$s"
            .formatted(role, db.name()));
    Connection writer =
        begin(
            "SET ROLE " + role,
            "CREATE TEMP SEQUENCE own START 41",
            "CREATE TEMP TABLE afterword_outbox (decoy INT)",
            "INSERT INTO sums VALUES (nextval('own'), 1, 1)",
            "INSERT INTO sums VALUES (lastval() + 1, 2, 1)");
    writer.commit();

    assertThatThrownBy(
            () ->
                run(
                    writer,
                    "CREATE TRIGGER forged AFTER INSERT ON pg_temp.afterword_outbox FOR EACH ROW EXECUTE FUNCTION afterword_sum_insert()"))
        .hasMessageContaining("permission denied");
    writer.rollback();
    start(sums().handle(this::add));
    drain();
    assertThat(db.strings("SELECT id || ':' || total FROM sums ORDER BY id"))
        .containsExactly("41:2", "42:3");
  }

  @Test
  void aWriterWhoseSnapshotIsOlderThanTheInstallationIsCaptured() throws SQLException {
    Connection old = begin("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "SELECT 1");
    start(sums().handle(this::add));

    run(old, "INSERT INTO sums VALUES (1, 1, 1)");
    old.commit();
    drain();
    assertThat(totals()).containsExactly("2");
  }

  @Test
  void whatTheUsersTriggerWritesToAnotherRowDuringAWriteBackIsAChange() {
    db.execute(
        """
        CREATE FUNCTION pass_on() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE sums SET a = NEW.total WHERE id = NEW.id - 1; RETURN NULL; END';
        CREATE TRIGGER pass_on AFTER UPDATE OF total ON sums FOR EACH ROW EXECUTE FUNCTION pass_on()
        """);
    start(sums().handle(this::add));
    insert(1, 1, 1);
    drain();
    insert(2, 10, 1);
    drain();

    assertThat(totals()).containsExactly("12", "11");
  }

  @Test
  void anUpdateThatTheUsersTriggerSkipsIsADeadLetterUnlessItChangedNothing() {
    db.execute(
        """
        CREATE FUNCTION frozen() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER frozen BEFORE UPDATE ON sums FOR EACH ROW WHEN (OLD.id < 3) EXECUTE FUNCTION frozen()
        """);
    start(sums().handle(this::add));
    db.execute("INSERT INTO sums VALUES (1, 1, 1, NULL), (2, 1, 1, 2), (3, 1, 1, NULL)");
    drain();

    assertThat(runs()).containsExactly(RunStatus.DEAD, RunStatus.DONE, RunStatus.DONE);
    assertThat(deadLetters()).singleElement().asString().contains("has skipped the update");
  }

  @Test
  void startUpNamesWhatWouldGoWrongLater() {
    db.execute(
        "ALTER TABLE sums DROP CONSTRAINT sums_pkey, ADD PRIMARY KEY (id) DEFERRABLE, ADD twice INT GENERATED ALWAYS AS (2 * a) STORED");
    db.execute("GRANT CREATE ON SCHEMA " + db.name() + " TO PUBLIC");

    assertThatThrownBy(
            () ->
                start(
                    sums().watch("twice").when("NEW.a").handle(this::add),
                    settings().clearOnChange(true)))
        .hasMessageContainingAll(
            "DEFERRABLE", "FROM PUBLIC", "generated column", "when is not valid SQL");
  }

  @Test
  void clearingResultsFailsNoWriterOnceTheirColumnIsNotNull() {
    insert(1, 1, 1);
    db.execute("UPDATE sums SET total = 2, note = 'old'");
    builder().settings(settings().clearOnChange(true)).trigger(sums().handle(this::add)).install();

    db.execute("ALTER TABLE sums ALTER total SET NOT NULL; UPDATE sums SET a = 2");
    assertThat(db.strings("SELECT concat(total, note) FROM sums")).containsExactly("2");
  }

  @Test
  void missingRightsOnASchemaAndAPartitionAreNamed() {
    db.execute(
        """
        CREATE ROLE %1$s_r LOGIN; GRANT ALL ON SCHEMA %1$s TO %1$s_r; CREATE SCHEMA %1$s_s;
        CREATE TABLE %1$s_s.t (id INT PRIMARY KEY) PARTITION BY RANGE (id); GRANT ALL ON %1$s_s.t TO %1$s_r;
        CREATE TABLE rest PARTITION OF %1$s_s.t DEFAULT
        """
            .formatted(db.name()));
    TestDatabase limited =
        closing(
            new TestDatabase(
                db.name(), db.url().replace("user=postgres", "user=" + db.name() + "_r")));
    Trigger<Row> trigger =
        Trigger.named("t").table(db.name() + "_s.t").on(Operation.INSERT).handle(this::add);

    assertThatThrownBy(Afterword.builder(limited.dataSource()).trigger(trigger)::install)
        .hasMessageContainingAll("GRANT USAGE ON SCHEMA", "GRANT TRIGGER ON rest");
  }

  @Test
  void aHookTakesNoTransactionIdOfItsOwn() throws SQLException {
    builder().trigger(sums().handle(this::add)).install();
    begin("INSERT INTO sums SELECT seq, 1, 1 FROM " + db.series(1, 200)).commit();

    assertThat(
            db.rows(
                "SELECT COUNT(DISTINCT xmin::text), COUNT(DISTINCT id) FROM afterword_outbox WHERE lane > 0"))
        .containsExactly(List.of(1L, 200L));
  }

  @Test
  void anOpenWriterDelaysNoOtherRowAndIsHandledWhenItCommits() throws SQLException {
    start(sums().handle(this::add));
    Connection open = begin("INSERT INTO sums VALUES (1, 1, 1)");
    insertRange(2, 300);
    eventually(() -> assertThat(count("sums WHERE total = a + b")).isEqualTo(299));

    open.commit();
    drain();
    assertThat(count("sums WHERE total = a + b")).isEqualTo(300);
  }

  @Test
  void aPartitionedTableInAnotherSchemaIsCapturedInEveryPartition() {
    String schema = db.name() + "_sales";
    db.execute(
        """
        CREATE SCHEMA %1$s; CREATE TABLE %1$s."Orders" (id INT PRIMARY KEY, a INT, b INT, total INT) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF %1$s."Orders" FOR VALUES FROM (0) TO (10)
        """
            .formatted(schema));
    start(
        Trigger.named("order")
            .table(schema + ".Orders")
            .watch("a", "b")
            .writes("total")
            .handle(this::add));
    db.execute(
        "CREATE TABLE high (total INT, b INT, a INT, id INT NOT NULL); ALTER TABLE %s.\"Orders\" ATTACH PARTITION high DEFAULT"
            .formatted(schema));

    db.execute(
        "INSERT INTO low VALUES (1, 1, 1), (2, 2, 1); INSERT INTO high VALUES (NULL, 1, 20, 20)");
    db.execute("UPDATE %s.\"Orders\" SET id = 30 WHERE id = 2".formatted(schema));
    drain();

    assertThat(db.strings("SELECT total FROM %s.\"Orders\" ORDER BY id".formatted(schema)))
        .containsExactly("2", "21", "3");
  }

  @Test
  void aDisabledHookIsPutBackAndItsGapReported() {
    start(sums().handle(this::add));
    db.execute("ALTER TABLE sums DISABLE TRIGGER ALL");

    eventually(
        () ->
            assertThat(engine.health().warnings().toString())
                .contains("may not have been captured"));
    insert(1, 1, 1);
    drain();
    assertThat(totals()).containsExactly("2");
  }

  @Test
  void aConditionMayUseOperatorsOfJsonAlsoOnTheSideThatAnInsertLacks() {
    db.execute("ALTER TABLE sums ADD doc JSONB");
    start(
        sums()
            .when("NEW.doc #>> '{state}' = 'paid' AND OLD.doc ->> 'state' IS DISTINCT FROM 'paid'")
            .handle(this::add));

    db.execute(
        "INSERT INTO sums (id, a, b, doc) VALUES (1, 1, 1, '{\"state\": \"paid\"}'), (2, 2, 1, '{}')");
    drain();
    assertThat(totals()).containsExactly("2", null);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void theUsersOwnTriggerThatWritesTheRowAgainComesSecond() {
    db.execute(
        """
        CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE sums SET a = 5 WHERE id = NEW.id; RETURN NULL; END';
        CREATE TRIGGER after_insert AFTER INSERT ON sums FOR EACH ROW EXECUTE FUNCTION again()
        """);
    start(sums().handle(this::add));
    insert(1, 1, 1);
    drain();

    assertThat(seen("a")).containsExactly(1L, 5L);
    assertThat(totals()).containsExactly("6");
  }

  @Test
  void printedDdlServesARoleWithNoRightToCreateAndUninstallLeavesNothing() {
    Trigger<Row> trigger =
        sums().when("NEW.note IS DISTINCT FROM '$afterword$ \\ :x'").handle(this::add);
    PostgresServer.shared().client(db.name(), builder().trigger(trigger).plan());
    String role = db.name() + "_engine";
    db.execute(
        "CREATE ROLE %1$s LOGIN; GRANT USAGE ON SCHEMA %2$s TO %1$s".formatted(role, db.name()));
    TestDatabase limited =
        closing(new TestDatabase(db.name(), db.url().replace("user=postgres", "user=" + role)));
    AfterwordBuilder builder =
        Afterword.builder(limited.dataSource()).settings(settings()).runDdl(false).trigger(trigger);
    assertThatThrownBy(builder::start).hasMessageContaining("permission denied");

    db.execute(
        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %s TO %s"
            .formatted(db.name(), role));
    db.execute("ALTER TABLE sums ENABLE ROW LEVEL SECURITY");
    assertThatThrownBy(builder::start).hasMessageContaining("row-level security");
    db.execute("ALTER TABLE sums DISABLE ROW LEVEL SECURITY");
    start(builder);
    insert(1, 1, 1);
    drain();
    assertThat(totals()).containsExactly("2");

    engine.close();
    Installation.in(db.dataSource()).uninstallAll(false);
    assertThat(
            db.strings(
                "SELECT relname FROM pg_class WHERE relnamespace = ?::regnamespace UNION SELECT proname FROM pg_proc WHERE pronamespace = ?::regnamespace",
                db.name(),
                db.name()))
        .containsExactlyInAnyOrder("sums", "sums_pkey");
  }

  @Test
  void aLockedTableAndAnErrorWithNulHoldNothingUpForGood() throws SQLException {
    start(
        sums().handle(change -> id(change) == 2 ? Outcome.fail("a\0b") : add(change)),
        settings().manual(true));
    insertRange(1, 40);
    Connection holder = begin("LOCK TABLE sums");
    drain();
    holder.commit();
    advance(Duration.ofMinutes(1));

    assertThat(count("sums WHERE total = a + b")).isEqualTo(39);
    assertThat(deadLetters()).containsExactly("a b");
    assertThat(calls).hasSize(39);
  }

  @Test
  void nodesOfAClusterShareTheWorkAndItsLimits() {
    for (int node = 0; node < 2; node++) {
      start(
          builder()
              .cluster(ClusterSettings.defaults().port(0))
              .settings(settings().concurrency(5))
              .trigger(sums().handle(this::hit)));
    }
    eventually(
        () ->
            assertThat(db.number("SELECT COUNT(DISTINCT node) FROM afterword_mailbox"))
                .isEqualTo(2));
    insertRange(1, 500);

    eventually(() -> assertThat(db.runs()).isEqualTo(500));
    assertThat(count("sums WHERE hits = 1")).isEqualTo(500);
  }
}
