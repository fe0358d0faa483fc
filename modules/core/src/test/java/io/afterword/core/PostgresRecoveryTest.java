package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.TestDatabase;
import org.junit.jupiter.api.Test;

/** Crashes, failovers and dumps, on servers of the test's own. */
class PostgresRecoveryTest extends EngineCase {
  private PostgresServer server;

  @Override
  protected TestDatabase createDatabase() {
    server = closing(PostgresServer.start("fsync=off"));
    return server.newDatabase();
  }

  @Test
  void aCrashOfTheServerLosesAndDoublesNothing() {
    start(sums().handle(this::hit));
    insertRange(1, 5000);
    eventually(() -> assertThat(calls).hasSizeGreaterThan(500));

    server.kill();
    server.restart();

    db = closing(new TestDatabase(db.name(), db.url()));
    eventually(() -> assertThat(db.runs()).isEqualTo(5000));
    assertThat(count("sums WHERE hits = 1")).isEqualTo(5000);
  }

  @Test
  void aDumpOnAServerWithAShorterLogKeepsTheOrderOfARow() {
    for (int i = 0; i < 5; i++) {
      db.execute("CREATE TABLE filler%s (); SELECT pg_switch_wal()".formatted(i));
    }
    builder().trigger(sums().handle(this::add)).install();
    db.execute("SELECT pg_switch_wal()");
    insert(1, 1, 1);
    PostgresServer other = closing(PostgresServer.start("fsync=off"));
    other.client("public", server.dump(db.name()));

    db = closing(new TestDatabase(db.name(), other.url(db.name())));
    db.execute("UPDATE sums SET a = 2");
    start(sums().handle(this::add));
    drain();

    assertThat(seen("a")).containsExactly(1L, 2L);
    assertThat(totals()).containsExactly("3");
  }

  @Test
  void aDumpOfTheSchemaAloneFailsNoWriter() {
    builder().trigger(sums().handle(this::add)).install();
    server.client("public", server.dump(db.name(), "--clean", "--schema-only"));

    insert(1, 1, 1);
    db.execute("UPDATE sums SET a = 2");
    assertThat(db.strings("SELECT operation FROM afterword_outbox WHERE lane > 0 ORDER BY id"))
        .containsExactly("0", "1");
  }

  @Test
  void aRestoreUnderARunningEngineIsNoticedAndItsWorkDoneAgain() {
    builder().trigger(sums().handle(this::hit)).install();
    insertRange(1, 50);
    String dump = server.dump(db.name(), "--clean", "--if-exists");
    start(sums().handle(this::hit));
    eventually(() -> assertThat(db.runs()).isEqualTo(50));

    server.client("public", dump);
    insert(51, 1, 1);

    eventually(() -> assertThat(db.runs()).isEqualTo(51));
    assertThat(count("sums WHERE hits = 1")).isEqualTo(51);
    assertThat(engine.health().warnings().toString()).contains("went back");
  }

  @Test
  void anEngineMovesToAPromotedStandbyThatHadLaggedBehind() {
    builder().trigger(sums().handle(this::hit)).install();
    insertRange(1, 20);
    PostgresServer standby = closing(server.startStandby());
    String both = db.url().replace("/postgres?", ",127.0.0.1:" + standby.port() + "/postgres?");
    standby.client("public", "ALTER SYSTEM SET primary_conninfo = ''; SELECT pg_reload_conf()");
    eventually(() -> assertThat(count("pg_stat_replication")).isZero());
    start(
        Afterword.builder(closing(new TestDatabase(db.name(), both)).dataSource())
            .settings(settings())
            .trigger(sums().handle(this::hit)));
    eventually(() -> assertThat(db.runs()).isEqualTo(20));

    server.kill();
    eventually(() -> assertThat(engine.health().problems().toString()).contains("read-only"));
    standby.client("public", "SELECT pg_promote()");

    db = closing(new TestDatabase(db.name(), standby.url(db.name())));
    insert(21, 1, 1);
    eventually(() -> assertThat(db.runs()).isEqualTo(21));
    assertThat(count("sums WHERE hits = 1")).isEqualTo(21);
  }
}
