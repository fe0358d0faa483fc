package io.afterword.core;

import static io.afterword.Operation.DELETE;
import static io.afterword.Operation.INSERT;
import static io.afterword.Operation.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.fixtures.MariaDbServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What MariaDB's many ways of writing turn into. */
class CaptureTest extends EngineCase {
  private List<String> seen() {
    drain();
    return calls.stream()
        .sorted(
            Comparator.comparing(change -> UUID.fromString(change.id()).getLeastSignificantBits()))
        .map(change -> change.operation() + " " + change.row().toMap().values())
        .toList();
  }

  private Outcome note(Change<Row> change) {
    calls.add(change);
    return Outcome.done();
  }

  @Test
  void aTransactionThatCommitsLateDelaysNobodyAndIsHandled() throws Exception {
    start(sums().handle(this::add));
    Connection late = begin("INSERT INTO sums (id, a, b) VALUES (0, 1, 1)");
    insertRange(1, 100);
    drain();
    assertThat(count("sums WHERE total IS NOT NULL")).isEqualTo(100);
    engine.close();
    start(sums().handle(this::add));
    late.commit();
    eventually(() -> assertThat(count("sums WHERE total IS NOT NULL")).isEqualTo(101));
  }

  @Test
  void aLargeBatchAroundAnOpenWritersChangeLeavesItAlone() throws Exception {
    builder().trigger(sums().handle(this::add)).install();
    insertRange(1, 1000);
    Connection open = begin("INSERT INTO sums (id, a, b) SELECT seq, 1, 1 FROM seq_5001_to_5020");
    insertRange(1001, 2000);
    start(sums().handle(this::add));
    drain();
    assertThat(calls).hasSize(2000);
    open.commit();
    drain();
    assertThat(calls).hasSize(2020);
  }

  @Test
  void everyRealDifferenceInTextIsAChange() {
    start(Trigger.named("t").table("sums").on(UPDATE).watch("note").handle(this::note));
    insert(1, 0, 0);
    for (String text : Arrays.asList(null, "cafe", "Cafe", "Café", "Café ", "", null, null)) {
      db.execute("UPDATE sums SET note = ?", text);
    }
    drain();
    assertThat(calls)
        .extracting(change -> change.row().get("note"))
        .containsExactly("cafe", "Cafe", "Café", "Café ", "", null);
  }

  @Test
  void spellingsOfOneKeyShareALine() throws Exception {
    db.execute("CREATE TABLE k (id VARCHAR(9) COLLATE utf8mb4_unicode_ci PRIMARY KEY)");
    builder().trigger(Trigger.named("t").table("k").handle(this::note)).install();
    for (String key : List.of("abe", "ABE", "abé ", "abe\u00a0", "abf")) {
      db.execute("REPLACE k VALUES (?)", key);
    }
    assertThat(
            db.strings(
                "SELECT COUNT(*) FROM afterword_outbox WHERE lane > 0 GROUP BY line ORDER BY 1"))
        .containsExactly("1", "4");
  }

  @Test
  void anOrdinaryChangeCostsTheWriterOneInsert() throws Exception {
    Trigger<Row> all = Trigger.named("t").table("sums").on(INSERT, UPDATE, DELETE).watch("*");
    builder().trigger(all.handle(this::note)).install();

    String inserts =
        MariaDbServer.shared()
            .client(
                db.name(),
                """
                INSERT sums (id, a, note) VALUES (1, 1, 'é'); UPDATE sums SET a = 2; DELETE FROM sums;
                SHOW SESSION STATUS LIKE 'Com_insert'""");

    assertThat(inserts.strip()).as("the writer's, and one for each change").endsWith("\t4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"INSERT", "INSERT IGNORE", "SET STATEMENT sql_mode = '' FOR INSERT"})
  void aValueThatCannotBeCapturedLeavesTheKeyAloneHoweverLaxTheWriter(String insert) {
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, n DOUBLE, text VARCHAR(9))");
    builder().trigger(Trigger.named("t").table("t").columns("*").handle(this::note)).install();
    db.execute("ALTER TABLE t MODIFY n VARCHAR(9), MODIFY text MEDIUMTEXT");

    db.execute(insert + " t VALUES (1, '5', 'a'), (2, 'five', 'b'), (3, '5', REPEAT('c', 300000))");

    assertThat(
            db.strings(
                "SELECT CAST(new_image AS CHAR) FROM afterword_outbox WHERE lane > 0 ORDER BY id"))
        .containsExactly("[1, 5, \"a\"]", "[2]", "[3]");
  }

  @Test
  void aRowThatUpdateIgnoreSkipsIsNoChange() {
    db.execute("CREATE TABLE parent (id INT PRIMARY KEY) SELECT 1 id");
    db.execute("ALTER TABLE sums ADD UNIQUE (a), ADD FOREIGN KEY (b) REFERENCES parent (id)");
    insert(1, 1, 1);
    insert(2, 2, 1);
    start(sums().handle(this::note));
    db.execute("UPDATE IGNORE sums SET a = 2 WHERE id = 1");
    db.execute("UPDATE IGNORE sums SET b = 9 WHERE id = 1");
    db.execute("UPDATE IGNORE sums SET id = 2 WHERE id = 1");
    db.execute("UPDATE IGNORE sums SET id = 2, a = 2 WHERE id = 1");
    db.execute("UPDATE IGNORE sums SET a = 3 WHERE id = 1");
    assertThat(seen()).containsExactly("UPDATE [1, 3, 1]");
    assertThat(count("afterword_outbox WHERE lane < 0")).isZero();
  }

  @Test
  void changesMatchWhatWasCommittedWhateverTheStatement(@TempDir Path folder) throws Exception {
    start(
        Trigger.named("t").table("sums").on(INSERT, UPDATE, DELETE).watch("a").handle(this::note));
    Path file = Files.writeString(folder.resolve("rows.tsv"), "2\t20\n");
    MariaDbServer.shared()
        .client(
            db.name(),
            """
        INSERT sums (id, a) VALUES (1, 1);
        REPLACE sums (id, a) VALUES (1, 2);
        INSERT sums (id, a) VALUES (1, 0) ON DUPLICATE KEY UPDATE a = 3;
        INSERT IGNORE sums (id, a) VALUES (1, 0);
        LOAD DATA LOCAL INFILE '%s' INTO TABLE sums (id, a);
        UPDATE sums JOIN seq_2_to_3 ON seq = id SET a = 21;
        BEGIN; INSERT sums (id, a) VALUES (3, 30); SAVEPOINT s; DELETE FROM sums; ROLLBACK TO s; COMMIT;
        """
                .formatted(file));
    assertThat(seen())
        .containsExactly(
            "INSERT [1, 1]",
            "DELETE [1, 1]",
            "INSERT [1, 2]",
            "UPDATE [1, 3]",
            "INSERT [2, 20]",
            "UPDATE [2, 21]",
            "INSERT [3, 30]");
  }

  @Test
  void theUsersOwnTriggersKeepWorkingAndTheWriterSeesNoTrace() {
    db.execute("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a INT) AUTO_INCREMENT = 500");
    db.execute("CREATE TRIGGER doubles BEFORE INSERT ON t FOR EACH ROW SET NEW.a = NEW.a * 2");
    db.execute(
        "CREATE TRIGGER copies AFTER INSERT ON t FOR EACH ROW INSERT INTO sums (id, a, b) VALUES (NEW.id, NEW.a, 1)");
    start(
        builder()
            .trigger(
                Trigger.named("t")
                    .table("t")
                    .columns("a")
                    .when("NEW.a / 0 IS NULL OR TRUE")
                    .handle(this::note))
            .trigger(sums().handle(this::add)));
    assertThat(
            MariaDbServer.shared()
                .client(
                    db.name(),
                    "INSERT t (a) VALUES (21); SELECT LAST_INSERT_ID(), ROW_COUNT(), @@warning_count"))
        .isEqualTo("500\t1\t0\n");
    drain();
    assertThat(totals()).containsExactly("43");
  }

  @Test
  void timestampsAreInstantsAndDatetimesAreNotShifted() {
    TimeZone jvmZone = TimeZone.getDefault();
    closing(() -> TimeZone.setDefault(jvmZone));
    TimeZone.setDefault(TimeZone.getTimeZone("Asia/Kolkata"));
    db.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP NULL, dt DATETIME, copy TIMESTAMP NULL)");
    start(
        Trigger.named("t")
            .table("t")
            .watch("ts", "dt")
            .writes("copy")
            .handle(
                change -> {
                  calls.add(change);
                  return Outcome.update("copy", change.row().get("ts"));
                }));
    MariaDbServer.shared()
        .client(
            db.name(),
            """
        SET time_zone = '+02:00'; INSERT t VALUES (1, '2024-01-01 12:00:00', '2024-01-01 12:00:00', NULL);
        SET time_zone = '-08:00'; INSERT t VALUES (2, '2024-01-01 02:00:00', '2024-01-01 12:00:00', NULL);
        """);
    drain();
    assertThat(calls)
        .extracting(change -> change.row().get("ts") + " " + change.row().get("dt"))
        .containsExactly(
            "2024-01-01T10:00:00Z 2024-01-01T12:00", "2024-01-01T10:00:00Z 2024-01-01T12:00");
    assertThat(count("t WHERE copy = ts")).isEqualTo(2);
  }

  @Test
  void anotherEngineIsRefused() {
    db.execute("CREATE TABLE old (id INT PRIMARY KEY) ENGINE=MyISAM");
    assertThatThrownBy(() -> start(Trigger.named("u").table("old").handle(this::note)))
        .hasMessageContaining("ENGINE=InnoDB");
  }

  @Test
  void restartedOutboxIdsAreNotMistakenForOldOnes() throws Exception {
    builder().trigger(sums().handle(this::hit)).install();
    insertRange(1, 20);
    start(sums().handleAsync(change -> new CompletableFuture<>()));
    eventually(() -> assertThat(count("afterword_outbox WHERE lane > 0")).isZero());
    engine.halt();
    db.execute("DELETE FROM afterword_node");
    db.execute("TRUNCATE afterword_outbox");
    db.execute("UPDATE sums SET a = -a");
    start(sums().handle(this::hit));
    drain();
    assertThat(count("sums WHERE hits = 2")).isEqualTo(20);
    assertThat(calls).extracting(Change::id).doesNotHaveDuplicates();
    eventually(() -> assertThat(count("afterword_outbox WHERE lane = 0")).isOne());
  }

  @Test
  void aNineMegabyteValueFailsNoWriteAndArrivesWhole() {
    db.execute(
        "CREATE TABLE doc (id INT PRIMARY KEY, title VARCHAR(9), body LONGBLOB, text LONGTEXT, copy LONGBLOB)");
    start(
        Trigger.named("doc")
            .table("doc")
            .on(INSERT, UPDATE, DELETE)
            .watch("title", "body", "text")
            .writes("copy")
            .handle(
                change -> {
                  calls.add(change);
                  return change.operation() == DELETE
                      ? Outcome.done()
                      : Outcome.update("copy", change.row().get("body"));
                }));
    byte[] body = new byte[9 << 20];
    new Random(1).nextBytes(body);
    db.execute(
        "INSERT INTO doc (id, body, text) VALUES (1, ?, REPEAT(CHAR(1), 3000000))", (Object) body);
    drain();
    db.execute("UPDATE doc SET title = 'new'");
    drain();
    assertThat(count("doc WHERE copy = body")).isOne();
    db.execute("DELETE FROM doc");
    drain();
    assertThat(runs()).containsExactly(RunStatus.DONE, RunStatus.DONE, RunStatus.DONE);
    assertThat(calls).noneMatch(Change::incomplete);
    assertThat(Arrays.equals((byte[]) calls.get(1).row().get("body"), body)).isTrue();
    assertThat(calls.get(1).row().get("text", String.class).length()).isEqualTo(3_000_000);
    assertThat(calls.get(2).row().get("title")).isEqualTo("new");
  }

  @Test
  void poisonRowsEndAsDeadLettersAndDelayNoOther() {
    db.execute("ALTER TABLE sums ADD legacy VARCHAR(9) CHARACTER SET ascii");
    start(
        sums()
            .columns("note", "legacy")
            .handle(
                change ->
                    switch ((int) id(change)) {
                      case 1 -> throw new IllegalStateException("always");
                      case 2 -> new CompletableFuture<Outcome>().get();
                      case 4 -> Outcome.update("note", "x".repeat(99));
                      case 6 -> Outcome.update("note", "x").and("total", "1".repeat(12));
                      default -> add(change);
                    }),
        settings().attempts(1).timeout(Duration.ofSeconds(3)));
    db.execute(
        "INSERT sums (id, a, b, note, legacy) VALUES (1,1,1,'',''), (2,1,1,'',''), (3,1,1,_utf8mb4 X'EDA080',''), (4,1,1,'',''), (5,1,1,'',_binary X'E9'), (6,1,1,'','')");
    insertRange(7, 1006);
    drain();
    assertThat(count("sums WHERE total = a + b")).isEqualTo(1000);
    assertThat(String.join("|", deadLetters()))
        .matches(
            ".*always\\|.*timed out.*\\|.*cannot be decoded.*\\|.*too long\\|.*cannot be decoded.*\\|.*Out of range.*");
  }

  @Test
  void healthyRowsEndWhileAnotherStillHangs() {
    start(
        sums()
            .handle(
                change -> id(change) == 1 ? new CompletableFuture<Outcome>().get() : add(change)),
        settings().concurrency(2).timeout(Duration.ofHours(1)));
    insertRange(1, 1001);
    eventually(() -> assertThat(runs()).hasSize(1000).containsOnly(RunStatus.DONE));
  }

  @Test
  void aColumnThatIsNotCapturedReachesNoHookAndNoTableOfOurs() {
    start(sums().writes("total").handle(change -> Outcome.fail("no")));
    db.execute("INSERT sums (id, a, b, note) VALUES (1, 1, 1, 'MARKER')");
    drain();
    assertThat(count("afterword_waiting WHERE captured LIKE '%[1, 1, 1]%'")).isOne();
    assertThat(
            count("afterword_waiting WHERE captured LIKE '%MARKER%'")
                + count("afterword_journal WHERE event_payload LIKE '%MARKER%'"))
        .isZero();
    assertThat(
            db.strings(
                "SELECT ACTION_STATEMENT FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()"))
        .hasSize(3)
        .noneMatch(body -> body.contains("`note`"));
  }
}
