package io.afterword.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.acceptance.StandInService.Manner;
import io.afterword.core.Afterword;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** Breaks the engine on purpose, mostly by rewriting its SQL, to show that the audit can fail. */
class AuditTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final int CHANGES = 600;

  @Test
  void anEngineThatDeletesOutboxRowsItHasNotReadLosesChanges() throws Exception {
    Audit audit =
        audit(
            sql ->
                sql.replace(" AND t.id = x.id WHERE t.captured_at <=", " WHERE 0 <")
                    .replaceAll(
                        "(?s)(FROM afterword_outbox.*ORDER BY lane, id LIMIT) \\d+", "$1 5"),
            scene -> {});
    assertThat(audit.count(Breach.LOST)).isPositive();
    assertThat(audit.passed()).isFalse();
  }

  @Test
  void anEngineThatLeavesAcceptedChangesInTheOutboxDoublesThem() throws Exception {
    AtomicInteger deletes = new AtomicInteger();
    Audit audit =
        audit(
            sql ->
                sql.contains("t.captured_at <=") && deletes.incrementAndGet() <= 24
                    ? sql + " AND FALSE"
                    : sql,
            scene -> {});
    assertThat(audit.count(Breach.DOUBLED)).isPositive();
  }

  @Test
  void anEngineThatReadsTheNewestChangeFirstMisordersThem() throws Exception {
    assertThat(
            audit(
                    sql -> sql.replace("ORDER BY lane, id LIMIT", "ORDER BY lane, id DESC LIMIT"),
                    scene -> {})
                .count(Breach.OUT_OF_ORDER))
        .isPositive();
  }

  @Test
  void anEngineThatWritesAnOlderAnswerIsStale() throws Exception {
    assertThat(
            audit(sql -> sql.replaceAll("(t.`answer` = )", "$1-1 + "), scene -> {})
                .count(Breach.STALE))
        .isPositive();
  }

  @Test
  void aHookThatFailsTheWriterIsNoticed() throws Exception {
    assertThat(
            audit(
                    sql -> sql,
                    scene ->
                        scene
                            .database()
                            .execute(
                                "CREATE TRIGGER broken AFTER INSERT ON items FOR EACH ROW IF NEW.id < 40 THEN SIGNAL SQLSTATE '45000'; END IF"))
                .count(Breach.FAILED_WRITES))
        .isPositive();
  }

  @Test
  void anEngineThatKnowsOfNoEditOverwritesThem() throws Exception {
    Audit audit =
        audit(
            sql -> sql,
            scene -> {
              scene.writers().edit(1);
              write(scene);
              scene.database().execute("DELETE FROM afterword_outbox WHERE lane < 0");
            });
    assertThat(audit.count(Breach.EDITS_OVERWRITTEN)).isPositive();
    assertThat(audit.editsKept()).isZero();
  }

  @Test
  void aStallCountsOnlyWhereHealthDoesNotReportIt() throws Exception {
    try (TestDatabase db = MariaDbServer.shared().newDatabase();
        Scene scene = new Scene(db, 1, 400)) {
      scene.service().adopt(Manner.STALLING, Integer.MAX_VALUE);
      write(scene);
      try (Afterword engine = ChaosEngine.builder(db.dataSource(), scene.service().url()).start()) {
        scene.stalls().start(trigger -> trigger.equals("ledger"), Duration.ofSeconds(1));
        await().atMost(PATIENCE).until(() -> !scene.stalls().unreported().isEmpty());
        scene.stalls().close();
        scene.service().recover();
        engine.drain(PATIENCE);
        Audit audit = scene.finish(Duration.ZERO);
        assertThat(audit.count(Breach.UNREPORTED_STALLS)).isOne();
        assertThat(audit.toString()).contains("unreported stalls: trigger answer");
      }
    }
  }

  @Test
  void aKeyThatComesAgainAfterARestoreLosesItsSecondChange() throws Exception {
    try (TestDatabase db = MariaDbServer.shared().newDatabase();
        Scene scene = new Scene(db, 1, 400)) {
      for (int stamp = 1; stamp <= 2; stamp++) {
        for (String table : List.of("commits", "items", "answers")) {
          db.execute("TRUNCATE " + table);
        }
        db.execute("INSERT INTO commits VALUES (?)", stamp);
        db.execute("INSERT INTO items (id, version, stamp) VALUES (1, 1, ?)", stamp);
        // Keys are made of these two.
        db.execute("UPDATE afterword_outbox SET id = 1000, captured_at = 1 WHERE lane > 0");
        try (Afterword engine =
            ChaosEngine.builder(db.dataSource(), scene.service().url()).start()) {
          scene.service().behave(Duration.ZERO, 0);
          engine.drain(PATIENCE);
        }
      }
      Audit audit = scene.finish(Duration.ZERO);
      assertThat(audit.undone()).isOne();
      assertThat(audit.count(Breach.LOST)).isOne();
      assertThat(audit.toString()).contains("stood for");
    }
  }

  @Test
  void anEngineThatForgetsStepsRepeatsThem() throws Exception {
    String read = "SELECT kind, name, stored_at, content, outbox_id FROM";
    Findings findings = payments(sql -> sql.startsWith(read) ? sql + " AND kind <> 1" : sql);
    assertThat(findings.count(Breach.STEPS_REPEATED)).isPositive();
  }

  @Test
  void anEngineThatIsNotWokenLosesCallbacks() throws Exception {
    Findings findings =
        payments(sql -> sql.contains("reason = NULL WHERE") ? sql + " AND FALSE" : sql);
    assertThat(findings.count(Breach.CALLBACKS_LOST)).isPositive();
    assertThat(findings.count(Breach.CALLBACKS_DOUBLED)).isZero();
  }

  @Test
  void aCallbackThatCountsTwiceIsNoticed() throws Exception {
    Findings findings =
        payments(
            sql ->
                sql.startsWith("INSERT INTO payments")
                    ? sql.replace("VALUES (?, ?, ?)", "SELECT ?, ?, ? FROM seq_1_to_2")
                    : sql);
    assertThat(findings.count(Breach.CALLBACKS_DOUBLED)).isPositive();
    assertThat(findings.count(Breach.STEPS_REPEATED)).isZero();
  }

  private static Findings payments(UnaryOperator<String> sabotage) throws Exception {
    try (TestDatabase db = MariaDbServer.shared().newDatabase();
        Bank bank = new Bank(db, 1)) {
      db.execute("CREATE TABLE items (id INT PRIMARY KEY, version INT, stamp INT)");
      try (Afterword engine =
          Afterword.builder(rewriting(DataSource.class, db.dataSource(), sabotage))
              .trigger(Checkout.trigger(bank.url()))
              .start()) {
        db.execute("INSERT INTO items SELECT seq, 1, 1 FROM seq_1_to_1000");
        await()
            .atMost(PATIENCE)
            .until(() -> db.number("SELECT COUNT(*) FROM afterword_step WHERE kind = 3") == 10);
        engine.drain(PATIENCE);
        Findings findings = new Findings();
        bank.audit(Duration.ZERO, findings);
        return findings;
      }
    }
  }

  private static Audit audit(UnaryOperator<String> sabotage, Consumer<Scene> prepare)
      throws Exception {
    try (TestDatabase db = MariaDbServer.shared().newDatabase();
        Scene scene = new Scene(db, 1, 400)) {
      scene.service().behave(Duration.ZERO, 0);
      prepare.accept(scene);
      write(scene);
      try (Afterword engine =
          ChaosEngine.builder(
                  rewriting(DataSource.class, db.dataSource(), sabotage), scene.service().url())
              .start()) {
        engine.drain(PATIENCE);
        return scene.finish(Duration.ZERO);
      }
    }
  }

  private static void write(Scene scene) {
    scene.writers().allow(CHANGES);
    await().atMost(PATIENCE).until(() -> scene.writers().committed() >= CHANGES);
    scene.writers().halt();
  }

  private static <T> T rewriting(Class<T> type, Object target, UnaryOperator<String> rewrite) {
    return type.cast(
        Proxy.newProxyInstance(
            AuditTest.class.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              if (method.getName().equals("prepareStatement")) {
                arguments[0] = rewrite.apply((String) arguments[0]);
              }
              try {
                Object result = method.invoke(target, arguments);
                return result instanceof Connection
                    ? rewriting(Connection.class, result, rewrite)
                    : result;
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
