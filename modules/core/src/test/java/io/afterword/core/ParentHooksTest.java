package io.afterword.core;

import static io.afterword.Operation.DELETE;
import static io.afterword.Operation.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mariadb.MariaDbDialect;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How MariaDB's hooks on parent tables are installed, kept and removed, and what they spare. */
class ParentHooksTest extends EngineCase {
  private static final String LINK =
      "ALTER TABLE sums ADD CONSTRAINT sum_of_parent FOREIGN KEY (a) REFERENCES parents (id) ON DELETE CASCADE";

  private final Trigger<Row> deletes =
      Trigger.named("gone").table("sums").on(DELETE).columns("b").handle(this::note);

  @AsyncTrigger(
      name = "gone",
      table = "sums",
      on = DELETE,
      acceptGaps = "SUM_OF_PARENT",
      handler = Ignoring.class)
  record Sum(long id) {}

  record Ignoring() implements Handler<Sum> {
    @Override
    public Outcome handle(Change<Sum> change) {
      return Outcome.done();
    }
  }

  @BeforeEach
  void createParents() {
    db.execute("CREATE TABLE parents (id INT PRIMARY KEY, name TEXT)");
    db.execute("INSERT INTO parents (id) SELECT seq FROM seq_1_to_9");
    db.execute(LINK);
    insertRange(1, 9);
  }

  @Test
  void aParentThatIsSkippedOrUncheckedOrRolledBackChangesNothing() throws Exception {
    db.execute("CREATE TABLE holds (id BIGINT, FOREIGN KEY (id) REFERENCES sums (id))");
    db.execute("INSERT INTO holds VALUES (1), (3)");
    start(deletes);

    db.execute("DELETE IGNORE FROM parents WHERE id <= 3");
    db.execute("SET STATEMENT foreign_key_checks = 0 FOR DELETE FROM parents WHERE id = 4");
    begin("DELETE FROM parents WHERE id = 5").rollback();
    assertThatThrownBy(() -> db.execute("DELETE FROM parents WHERE id = 1"))
        .hasMessageContaining("foreign key constraint fails");

    assertThat(deleted()).containsExactly(2L);
    eventually(() -> assertThat(count("afterword_cascade")).isZero());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "REPLACE INTO parents (id) VALUES (1)",
        "DELETE FROM parents WHERE id IN (SELECT a FROM sums WHERE id = 1)",
        "DELETE p FROM parents p JOIN sums s ON s.a = p.id WHERE s.id = 1",
        "DELETE p, s FROM parents p JOIN sums s ON s.a = p.id WHERE p.id = 1",
        "LOCK TABLES parents WRITE; DELETE FROM parents WHERE id = 1; UNLOCK TABLES",
        "XA START 'x'; DELETE FROM parents WHERE id = 1; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'",
        "SET sql_safe_updates = 1, sql_select_limit = 0; DELETE FROM parents WHERE id = 1",
        "SET sql_mode = ORACLE, NAMES latin1; DELETE FROM parents WHERE id = 1"
      })
  void everyWayToDeleteAParentWorksAndIsCapturedOnce(String script) {
    insert(10, 1, 0);
    start(deletes);

    assertThat(client(script + "; SHOW WARNINGS")).isEmpty();

    assertThat(deleted()).containsExactlyInAnyOrder(1L, 10L);
    assertThat(count("afterword_cascade")).isZero();
  }

  @Test
  void theWritersLimitOnJoinsDoesNotApplyToTheHooks() {
    db.execute("INSERT INTO sums (id, a) SELECT seq, 1 FROM seq_10_to_208");
    start(deletes);

    client("SET max_join_size = 1; DELETE FROM parents WHERE id = 1");

    assertThat(deleted()).hasSize(200);
  }

  @Test
  void theWritersSessionIsLeftAsItWas() {
    start(deletes);
    String state = "SELECT @@sql_mode, @@time_zone, @@sql_big_selects, LAST_INSERT_ID();";
    String limit = "SET max_join_size = 1000;";

    assertThat(client(limit + "DELETE FROM parents WHERE id < 3; SELECT ROW_COUNT();" + state))
        .isEqualTo("2\n" + client(limit + state));
  }

  @ParameterizedTest
  @ValueSource(strings = {"READ COMMITTED", "REPEATABLE READ"})
  void aChildIsCapturedAsItsLastWriterLeftIt(String isolation) throws Exception {
    start(deletes);
    Connection editor = begin("UPDATE sums SET b = 7 WHERE id = 1");
    CompletableFuture<String> delete =
        CompletableFuture.supplyAsync(
            () ->
                client(
                    "SET SESSION TRANSACTION ISOLATION LEVEL %s; DELETE FROM parents WHERE id = 1"
                        .formatted(isolation)));
    eventually(
        () ->
            assertThat(
                    db.number(
                        "SELECT VARIABLE_VALUE + 0 FROM information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME = 'INNODB_ROW_LOCK_CURRENT_WAITS'"))
                .isPositive());
    editor.commit();
    delete.join();

    drain();
    assertThat(seen("b")).containsExactly(7L);
  }

  /** From MariaDB 11.6 on, the cascade itself refuses a row that is newer than the snapshot. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE sums SET b = 7 WHERE id = %s",
        "UPDATE sums SET b = 7 WHERE id = %s + 1",
        "INSERT INTO sums (id, a, b) VALUES (%1$s + 20, %1$s, 7)",
        "DELETE FROM sums WHERE id = %s",
        "DELETE FROM parents WHERE id = %s + 1"
      })
  void aWriterWithAnOldSnapshotFaresAsWithoutCapture(String edit) {
    int without = errorOfDeletingAfter(edit, 1);
    start(deletes);

    assertThat(errorOfDeletingAfter(edit, 5)).isEqualTo(without);
  }

  @Test
  void writersOfDifferentParentsDoNotWaitForEachOther() throws Exception {
    start(deletes);
    String impatient = "SET innodb_lock_wait_timeout = 0";
    Connection first = begin(impatient, "DELETE FROM parents WHERE id = 2");
    Connection second = begin(impatient, "DELETE FROM parents WHERE id = 3");
    run(first, "UPDATE sums SET b = 0 WHERE id = 4", "DELETE FROM parents WHERE id = 7");
    run(second, "INSERT INTO sums (id, a) VALUES (20, 5)", "DELETE FROM parents WHERE id = 8");
    first.commit();
    second.commit();

    assertThat(deleted()).containsExactlyInAnyOrder(2L, 3L, 7L, 8L);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE sums ADD first_of_all INT FIRST",
        "ALTER TABLE sums DROP b",
        "ALTER TABLE sums MODIFY b TEXT",
        "ALTER TABLE sums RENAME INDEX sum_of_parent TO other",
        "ALTER TABLE parents DROP name"
      })
  void afterAnAlterationWritersWorkAndCascadesAreCaptured(String alteration) {
    builder().trigger(deletes).install();

    client(
        "DELETE FROM parents WHERE id = 1; %s; DELETE FROM parents WHERE id = 2"
            .formatted(alteration));

    assertThat(count("afterword_outbox WHERE lane > 0 AND old_image IS NOT NULL")).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DROP TABLE sums",
        "RENAME TABLE sums TO others",
        "ALTER TABLE sums RENAME COLUMN a TO c",
        "ALTER TABLE sums RENAME COLUMN id TO c",
        "ALTER TABLE parents RENAME COLUMN id TO c"
      })
  void noAlterationFailsAParentsWriter(String alteration) {
    builder().trigger(deletes).install();

    client("DELETE FROM parents LIMIT 1; %s; DELETE FROM parents".formatted(alteration));

    assertThat(count("parents")).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE parents RENAME COLUMN id TO pid; DELETE FROM parents WHERE pid = 1",
        "ALTER TABLE sums DROP FOREIGN KEY sum_of_parent; ALTER TABLE sums ADD CONSTRAINT sum_of_parent FOREIGN KEY (a) REFERENCES parents (id) ON DELETE SET NULL; DELETE FROM parents",
        "SET foreign_key_checks = 0; ALTER TABLE sums ADD FOREIGN KEY (b) REFERENCES parents (id) ON DELETE CASCADE",
        "ALTER TABLE sums RENAME COLUMN a TO c; DELETE FROM parents; ALTER TABLE sums RENAME COLUMN c TO a",
        "RENAME TABLE sums TO others; DELETE FROM parents; RENAME TABLE others TO sums",
        "CREATE TEMPORARY TABLE sums (other INT); DELETE FROM parents"
      })
  void aCascadeThatTheHooksCouldNotFollowIsAGap(String script) {
    Trigger<Row> trigger =
        Trigger.named("gone").table("sums").on(UPDATE, DELETE).watch("a").handle(this::note);
    builder().trigger(trigger).install();

    assertThat(client(script + "; SHOW WARNINGS")).isEmpty();
    start(trigger);

    eventually(() -> assertThat(engine.health().warnings().toString()).contains("backfill gone"));
    assertThat(engine.operations().triggers().gaps("gone")).isNotEmpty();
    eventually(() -> assertThat(count("afterword_cascade")).isZero());
  }

  @Test
  void aRunningEngineReportsAMissedCascade() {
    start(deletes);

    client("CREATE TEMPORARY TABLE sums (other INT); DELETE FROM parents");

    eventually(() -> assertThat(engine.health().warnings().toString()).contains("backfill gone"));
  }

  @Test
  void anAlterationThatHidesNoCascadeIsNoGap() {
    db.execute("UPDATE sums SET b = a");
    db.execute(LINK.replace("sum_of_parent", "third").replace("(a)", "(b)"));
    builder().trigger(deletes).install();

    client("ALTER TABLE sums DROP FOREIGN KEY third; ALTER TABLE sums ADD more INT");
    start(deletes);

    assertThat(engine.operations().triggers().gaps("gone")).isEmpty();
  }

  @Test
  void aCascadedChangeWithoutADroppedColumnIsIncomplete() {
    db.execute("ALTER TABLE sums ADD hidden INT INVISIBLE DEFAULT 5");
    Trigger<Row> gone =
        Trigger.named("gone").table("sums").on(DELETE).columns("b", "hidden").handle(this::note);
    builder().trigger(gone).install();

    client(
        "ALTER TABLE sums DROP b; DELETE FROM parents WHERE id = 1; DELETE FROM sums WHERE id = 2; ALTER TABLE sums ADD b INT");
    start(gone);

    assertThat(deleted()).containsExactlyInAnyOrder(1L, 2L);
    assertThat(seen("hidden")).containsExactly(5L, 5L);
    assertThat(calls).allMatch(Change::incomplete);
  }

  @Test
  void aKeyBetweenEnumsInDifferentOrdersIsRefused() {
    db.execute("CREATE TABLE kinds (kind ENUM('x', 'y') PRIMARY KEY)");
    db.execute(
        "ALTER TABLE sums ADD kind ENUM('y', 'x'), ADD CONSTRAINT of_kind FOREIGN KEY (kind) REFERENCES kinds (kind) ON DELETE CASCADE");
    assertThatThrownBy(() -> start(deletes)).hasMessageContainingAll("key of_kind", "labels");

    db.execute("ALTER TABLE sums DROP FOREIGN KEY of_kind, DROP kind");
    db.execute(
        "ALTER TABLE sums ADD kind ENUM('x', 'y', 'z'), ADD FOREIGN KEY (kind) REFERENCES kinds (kind) ON DELETE CASCADE");
    start(deletes);
    client("INSERT INTO kinds VALUES ('y'); UPDATE sums SET kind = 'y' WHERE id = 1");
    db.execute("DELETE FROM kinds");
    assertThat(deleted()).containsExactly(1L);
  }

  @Test
  void listingTheHooksTakesNoMoreQueriesForMoreOfThem() throws Exception {
    builder().trigger(deletes).install();
    long few = queriesToListHooks();

    builder().trigger(Trigger.named("more").table("sums").on(DELETE).handle(this::note)).install();

    assertThat(queriesToListHooks()).isEqualTo(few);
  }

  @Test
  void aUsersTriggersOnTheParentStayOutsideThePair() {
    String own = "CREATE OR REPLACE TRIGGER %s DELETE ON parents FOR EACH ROW %s";
    db.execute(own.formatted("refill AFTER", "INSERT INTO sums (id) VALUES (OLD.id)"));
    start(deletes);
    db.execute(own.formatted("prune BEFORE", "DELETE FROM sums WHERE id = 10"));
    eventually(
        () ->
            assertThat(
                    db.strings(
                        "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE() AND ACTION_TIMING = 'BEFORE' AND ACTION_ORDER = 1"))
                .containsExactly("prune"));
    insert(10, 1, 0);

    db.execute("DELETE FROM parents WHERE id = 1");

    assertThat(deleted()).containsExactlyInAnyOrder(1L, 10L);
  }

  @Test
  void theHooksFollowTheForeignKeysAndComeBackWhenDropped() {
    start(deletes);
    List<String> installed = parentHooks();
    db.execute("DROP TRIGGER `" + installed.get(0) + "`");
    eventually(() -> assertThat(engine.health().warnings().toString()).contains("table parents"));
    assertThat(parentHooks()).hasSize(2).isEqualTo(installed);

    db.execute("ALTER TABLE sums DROP FOREIGN KEY sum_of_parent");
    eventually(() -> assertThat(parentHooks()).isEmpty());
    db.execute(LINK);
    eventually(() -> assertThat(parentHooks()).isEqualTo(installed));
    db.execute("DELETE FROM parents WHERE id = 1");
    assertThat(deleted()).containsExactly(1L);
  }

  @Test
  void thePlanInstallsThemAndSwitchingOffOrUninstallingRemovesThem() {
    client(builder().trigger(deletes).plan());
    start(builder().trigger(deletes).runDdl(false));
    db.execute("DELETE FROM parents WHERE id = 1");
    assertThat(deleted()).containsExactly(1L);

    engine.operations().triggers().stopCapture("gone");
    assertThat(parentHooks()).isEmpty();
    engine.operations().triggers().startCapture("gone");
    assertThat(parentHooks()).hasSize(2);
    engine.close();

    Installation.in(db.dataSource()).uninstall("gone", true);
    assertThat(parentHooks()).isEmpty();
    Installation.in(db.dataSource()).uninstallAll(true);
    assertThat(db.strings("SHOW TABLES")).containsExactly("parents", "sums");
  }

  @Test
  void aTriggerThatNoCascadeConcernsLeavesTheParentAlone() {
    db.execute(
        "ALTER TABLE sums ADD FOREIGN KEY (b) REFERENCES parents (id) ON DELETE SET NULL ON UPDATE CASCADE");

    builder()
        .trigger(Trigger.named("inserts").table("sums").handle(this::note))
        .trigger(Trigger.named("notes").table("sums").watch("note").handle(this::note))
        .install();

    assertThat(parentHooks()).isEmpty();
  }

  @Test
  void aParentInAnotherDatabaseIsRefusedUntilItsGapIsAccepted() {
    String other = closing(createDatabase()).name();
    db.execute("CREATE TABLE " + other + ".parents (id INT PRIMARY KEY) SELECT 1 AS id");
    db.execute(
        "ALTER TABLE sums ADD CONSTRAINT abroad FOREIGN KEY (b) REFERENCES %s.parents (id) ON DELETE CASCADE"
            .formatted(other));
    closing(() -> db.execute("DROP TABLE sums"));

    assertThatThrownBy(() -> start(deletes))
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll("foreign key abroad", "another database", "acceptGaps");

    assertThat(start(deletes.acceptGaps("abroad")).health().warnings().toString())
        .contains("abroad");
    db.execute("DELETE FROM parents WHERE id = 1");
    assertThat(deleted()).containsExactly(1L);
  }

  @Test
  void whatElseCannotBeCapturedIsRefusedByName() {
    db.execute(
        "ALTER TABLE sums ADD CONSTRAINT nulling FOREIGN KEY (b) REFERENCES parents (id) ON DELETE SET NULL");
    assertThatThrownBy(
            () -> start(sums().on(UPDATE).handle(this::note), settings().clearOnChange(true)))
        .hasMessageContainingAll("foreign key nulling", "clearOnChange");

    for (String column : List.of("father", "mother")) {
      db.execute(
          "ALTER TABLE parents ADD %1$s INT, ADD CONSTRAINT %1$s FOREIGN KEY (%1$s) REFERENCES parents (id) ON DELETE CASCADE"
              .formatted(column));
    }
    assertThatThrownBy(() -> start(deletes))
        .hasMessageContainingAll("foreign key father or mother", "too many paths");
  }

  @Test
  void aMissingRightOnTheParentIsRefusedUntilItsGapIsAccepted() {
    String account = db.name() + "_narrow";
    db.execute("CREATE USER " + account);
    db.execute(
        "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX ON %s.* TO %s"
            .formatted(db.name(), account));
    db.execute("GRANT TRIGGER ON sums TO " + account);
    TestDatabase narrow =
        closing(new TestDatabase(db.name(), db.url().replace("user=root", "user=" + account)));

    assertThatThrownBy(() -> Afterword.builder(narrow.dataSource()).trigger(deletes).install())
        .hasMessageContainingAll("foreign key sum_of_parent", "GRANT TRIGGER", "`parents`");

    Afterword.builder(narrow.dataSource()).entity(Sum.class).handler(new Ignoring()).install();
    Operations.connect(db.dataSource()).triggers().stopCapture("gone");
    Operations.connect(db.dataSource()).triggers().startCapture("gone");
    assertThat(parentHooks()).isEmpty();
  }

  private long queriesToListHooks() throws SQLException {
    String selects =
        "SELECT VARIABLE_VALUE + 0 FROM information_schema.SESSION_STATUS WHERE VARIABLE_NAME = 'COM_SELECT'";
    try (Connection connection = db.dataSource().getConnection()) {
      Session session = new Session(connection);
      long before = session.number(selects);
      new MariaDbDialect().catalog().hooks(session);
      return session.number(selects) - before;
    }
  }

  private int errorOfDeletingAfter(String edit, int parent) {
    try (Connection writer = begin("SELECT COUNT(*) FROM sums")) {
      db.execute(edit.formatted(parent));
      run(writer, "DELETE FROM parents WHERE id = " + parent, "COMMIT");
      return 0;
    } catch (SQLException e) {
      return e.getErrorCode();
    }
  }

  private Outcome note(Change<Row> change) {
    calls.add(change);
    return Outcome.done();
  }

  private List<Long> deleted() {
    drain();
    return seen("id");
  }

  private List<String> parentHooks() {
    return db.strings(
        "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE = 'parents' ORDER BY 1");
  }

  private String client(String script) {
    return MariaDbServer.shared().client(db.name(), script).strip();
  }
}
