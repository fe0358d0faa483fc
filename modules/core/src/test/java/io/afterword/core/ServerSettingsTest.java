package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Accounts with few rights, and servers and pools with unusual settings. */
class ServerSettingsTest extends OnOwnServer {

  ServerSettingsTest() {
    super(
        "--log-bin=binlog",
        "--server-id=1",
        "--innodb-snapshot-isolation=ON",
        "--default-time-zone=-03:30",
        "--character-set-server=latin1",
        "--innodb-flush-log-at-trx-commit=2",
        "--max-allowed-packet=4M");
  }

  private AfterwordBuilder as(String rights) {
    String account = db.name() + "_" + Math.abs(rights.hashCode());
    db.execute("CREATE USER IF NOT EXISTS " + account);
    db.execute("GRANT " + rights + " ON " + db.name() + ".* TO " + account);
    return Afterword.builder(
            closing(new TestDatabase(db.name(), db.url().replace("user=root", "user=" + account)))
                .dataSource())
        .trigger(sums().when("NEW.note <=> NULL OR NEW.note <> 'é;$$'").handle(this::add));
  }

  @Test
  void missingRightsAndSettingsAreNamedBeforeAnythingIsInstalled() {
    assertThatThrownBy(as("SELECT")::start)
        .hasMessageContainingAll(
            "GRANT SELECT, INSERT, UPDATE, DELETE ON",
            "GRANT CREATE ON",
            "GRANT UPDATE ON `" + db.name() + "`.`sums`",
            "the TRIGGER right");
    assertThatThrownBy(as("ALL")::start).hasMessageContaining("log_bin_trust_function_creators");
    db.execute("SET GLOBAL binlog_format = 'STATEMENT'");
    closing(() -> db.execute("SET GLOBAL binlog_format = 'MIXED'"));
    assertThatThrownBy(as("ALL")::start).hasMessageContaining("MIXED or ROW");
    assertThat(count("information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()")).isOne();
  }

  @Test
  void onAHostThatTrustsCreatorsAnAccountWithoutSuperInstallsAndOutlastsARestore() {
    db.execute("SET GLOBAL log_bin_trust_function_creators = 1");
    closing(() -> db.execute("SET GLOBAL log_bin_trust_function_creators = 0"));
    AfterwordBuilder builder = as("SELECT, INSERT, UPDATE, DELETE, CREATE, TRIGGER");
    builder.install();
    insert(1, 1, 1);
    String dump = server.dump(db.name());
    start(builder);
    drain();

    server.client(db.name(), dump);

    eventually(() -> assertThat(totals()).containsExactly("2"));
    assertThat(calls).hasSize(2);
  }

  @Test
  void anAdministratorRunsThePrintedDdlAndTheEngineNeedsNoDdlRights() {
    AfterwordBuilder builder = as("SELECT, INSERT, UPDATE, DELETE").runDdl(false);
    assertThatThrownBy(builder::start).hasMessageContaining("afterword plan");
    server.client(db.name(), "SET sql_mode = 'ANSI';" + builder.plan());
    insert(1, 1, 1);
    server.client(db.name(), builder.plan());
    start(builder);
    insert(2, 2, 2);
    drain();
    assertThat(totals()).containsExactly("2", "4");
    assertThat(engine.health().isHealthy()).isTrue();
    db.execute("DROP TRIGGER afterword_sum_insert");
    eventually(
        () ->
            assertThat(engine.health().problems()).singleElement().asString().contains("missing"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ''                                           | true  | TRANSACTION_READ_UNCOMMITTED
      ANSI,NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY | false | TRANSACTION_SERIALIZABLE
      TRADITIONAL,PAD_CHAR_TO_FULL_LENGTH          | false | TRANSACTION_REPEATABLE_READ
      ORACLE,EMPTY_STRING_IS_NULL                  | true  | TRANSACTION_READ_COMMITTED
      """)
  void anyModeIsolationAndAutoCommitWorks(String mode, boolean autoCommit, String isolation)
      throws Exception {
    db.execute("ALTER DATABASE CHARACTER SET latin1");
    db.execute(
        "ALTER TABLE sums MODIFY note CHAR(20) CHARACTER SET utf8mb4, ADD touched DATETIME ON UPDATE CURRENT_TIMESTAMP");
    TestDatabase odd = closing(new TestDatabase(db.name(), db.url()));
    odd.dataSource().setAutoCommit(autoCommit);
    odd.dataSource().setTransactionIsolation(isolation);
    odd.dataSource()
        .setConnectionInitSql(
            "SET sql_mode = '" + mode + "', sql_safe_updates = 1, time_zone = '-03:30'");
    start(
        Afterword.builder(odd.dataSource())
            .clock(clock)
            .settings(settings().attempts(2))
            .trigger(
                sums()
                    .watch("a", "note")
                    .columns("b")
                    .handle(
                        change ->
                            switch ((int) id(change)) {
                              case 1 -> hit(change);
                              case 2 -> Outcome.update("total", Long.MAX_VALUE);
                              case 3 -> change.attempt() == 1 ? null : add(change);
                              default ->
                                  Outcome.update("total", number(change, "a") + 1)
                                      .and("note", change.row().get("note") + "\\'😀");
                            })));
    begin("INSERT sums (id, a, b) VALUES (0, 1, 1)");
    odd.execute("INSERT INTO sums (id, a, b, note) SELECT seq, seq, 1, '😀' FROM seq_1_to_50");
    advance(Duration.ofMinutes(1));
    engine.close();
    assertThat(count("sums WHERE total = a + 1")).isEqualTo(48);
    assertThat(db.strings("SELECT note FROM sums WHERE id > 3")).containsOnly("😀\\'😀");
    assertThat(db.number("SELECT SUM(hits) FROM sums")).isOne();
    assertThat(runs()).hasSize(50);
    assertThat(count("afterword_snapshot")).isPositive();
    assertThat(deadLetters()).singleElement().asString().contains("Out of range");
    assertThat(
            odd.number(
                "SELECT MAX(ABS(TIMESTAMPDIFF(MINUTE, touched, NOW()))) FROM sums WHERE id > 3"))
        .isLessThan(5);
  }

  @Test
  void largeImagesAndResultsFitTheSmallestPacket() {
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, body MEDIUMTEXT, copy LONGBLOB)");
    start(
        Trigger.named("t")
            .table("t")
            .watch("body")
            .writes("copy")
            .handle(
                change -> Outcome.update("copy", new byte[id(change) == 1 ? 3 << 20 : 120_000])),
        settings().mailboxes(1));
    db.execute("INSERT t SELECT seq, REPEAT('\"', 130000), NULL FROM seq_1_to_30");
    db.execute("UPDATE t SET body = REPEAT('\\\\', 130000) WHERE id > 1");
    advance(Duration.ofSeconds(5));
    assertThat(count("t WHERE LENGTH(copy) = 120000")).isEqualTo(29);
    assertThat(deadLetters()).singleElement().asString().contains("max_allowed_packet");
  }
}
