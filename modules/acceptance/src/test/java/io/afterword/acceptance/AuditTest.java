package io.afterword.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.Afterword;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** Breaks the engine on purpose, by rewriting its SQL, to show that the audit can fail. */
class AuditTest {
  @Test
  void anEngineThatDeletesOutboxRowsItHasNotReadLosesChanges() throws Exception {
    Audit audit =
        audit(
            sql ->
                sql.replace(" AND t.id = x.id WHERE t.captured_at <=", " WHERE 0 <")
                    .replaceAll(
                        "(?s)(FROM afterword_outbox.*ORDER BY lane, id LIMIT) \\d+", "$1 5"),
            db -> {});
    assertThat(audit.lost()).isPositive();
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
            db -> {});
    assertThat(audit.doubled()).isPositive();
  }

  @Test
  void anEngineThatReadsTheNewestChangeFirstMisordersThem() throws Exception {
    assertThat(
            audit(
                    sql -> sql.replace("ORDER BY lane, id LIMIT", "ORDER BY lane, id DESC LIMIT"),
                    db -> {})
                .outOfOrder())
        .isPositive();
  }

  @Test
  void anEngineThatWritesAnOlderAnswerIsStale() throws Exception {
    assertThat(audit(sql -> sql.replaceAll("(t.`answer` = )", "$1-1 + "), db -> {}).stale())
        .isPositive();
  }

  @Test
  void aHookThatFailsTheWriterIsNoticed() throws Exception {
    assertThat(
            audit(
                    sql -> sql,
                    db ->
                        db.execute(
                            "CREATE TRIGGER broken AFTER INSERT ON items FOR EACH ROW IF NEW.id < 40 THEN SIGNAL SQLSTATE '45000'; END IF"))
                .failedWrites())
        .isNotEmpty();
  }

  private static Audit audit(UnaryOperator<String> sabotage, Consumer<TestDatabase> prepare)
      throws Exception {
    try (TestDatabase db = MariaDbServer.shared().newDatabase();
        Scene scene = new Scene(db, 1, 400)) {
      scene.service().behave(Duration.ZERO, 0);
      prepare.accept(db);
      scene.writers().allow(600);
      org.awaitility.Awaitility.await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> scene.writers().committed() >= 600);
      scene.writers().close();
      try (Afterword engine =
          ChaosEngine.builder(
                  rewriting(DataSource.class, db.dataSource(), sabotage), scene.service().url())
              .start()) {
        engine.drain(Duration.ofMinutes(1));
        return scene.finish(Duration.ZERO);
      }
    }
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
