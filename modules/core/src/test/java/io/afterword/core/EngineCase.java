package io.afterword.core;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.fixtures.SteppedClock;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A fresh database with a table {@code sums}, and engines that end with the test. */
public abstract class EngineCase {
  protected static final Duration PATIENCE = Duration.ofSeconds(60);

  protected final SteppedClock clock = new SteppedClock();
  protected final List<Change<Row>> calls = Collections.synchronizedList(new ArrayList<>());
  protected TestDatabase db;
  protected Afterword engine;
  private final Deque<AutoCloseable> open = new ArrayDeque<>();

  protected TestDatabase createDatabase() {
    return Db.MARIADB.create();
  }

  @BeforeEach
  void createTable() {
    db = closing(createDatabase());
    db.execute(
        "CREATE TABLE sums (id BIGINT PRIMARY KEY, a INT, b INT, total INT, note VARCHAR(20), hits INT DEFAULT 0 NOT NULL)");
  }

  @AfterEach
  void closeAll() throws Exception {
    while (!open.isEmpty()) {
      open.pop().close();
    }
  }

  protected <T extends AutoCloseable> T closing(T resource) {
    open.push(resource);
    return resource;
  }

  /** Watches a and b, and writes total and note. */
  protected static Trigger<Row> sums() {
    return Trigger.named("sum").table("sums").watch("a", "b").writes("total", "note");
  }

  protected static TriggerSettings settings() {
    return TriggerSettings.defaults().mailboxes(3);
  }

  /** Records the call and answers with the sum. */
  protected Outcome add(Change<Row> change) {
    calls.add(change);
    return Outcome.update("total", number(change, "a") + number(change, "b"));
  }

  /** Records the call and counts it in the row, where a repeat cannot hide. */
  protected Outcome hit(Change<Row> change) {
    calls.add(change);
    return sql("UPDATE sums SET hits = hits + 1 WHERE id = " + id(change));
  }

  protected static Outcome sql(String... statements) {
    return Outcome.transaction(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
              statement.execute(sql);
            }
          }
        });
  }

  protected static long id(Change<Row> change) {
    return change.key().get("id", Long.class);
  }

  protected static long number(Change<Row> change, String column) {
    return change.row().get(column, Long.class);
  }

  protected AfterwordBuilder builder() {
    return Afterword.builder(db.dataSource()).clock(clock).settings(settings());
  }

  protected Afterword start(AfterwordBuilder builder) {
    engine = builder.start();
    closing(engine::halt);
    return engine;
  }

  protected Afterword start(Trigger<?> trigger) {
    return start(trigger, settings());
  }

  protected Afterword start(Trigger<?> trigger, TriggerSettings settings) {
    return start(builder().settings(settings).trigger(trigger));
  }

  protected long drain() {
    return engine.drain(PATIENCE);
  }

  /** Settles, moves the clock, and settles again. */
  protected void advance(Duration step) {
    drain();
    clock.advance(step);
    drain();
  }

  protected void insert(long id, int a, int b) {
    db.execute("INSERT INTO sums (id, a, b) VALUES (?, ?, ?)", id, a, b);
  }

  /** Inserts rows in one statement, with their id as a and 1 as b. */
  protected void insertRange(long first, long last) {
    db.execute("INSERT INTO sums (id, a, b) SELECT seq, seq, 1 FROM " + db.series(first, last));
  }

  /** A column of each call so far. */
  protected List<Long> seen(String column) {
    return calls.stream().map(change -> number(change, column)).toList();
  }

  protected List<String> totals() {
    return db.strings("SELECT total FROM sums ORDER BY id");
  }

  protected long count(String rows) {
    return db.number("SELECT COUNT(*) FROM " + rows);
  }

  /** Every run's status, in capture order. */
  protected List<RunStatus> runs() {
    return StoredRuns.of(db).stream().map(StoredRun::status).toList();
  }

  protected List<String> deadLetters() {
    return db.strings("SELECT reason FROM afterword_waiting WHERE state = 2 ORDER BY outbox_id");
  }

  /** An open transaction on a connection of its own. */
  protected Connection begin(String... statements) throws SQLException {
    Connection connection = closing(DriverManager.getConnection(db.url()));
    connection.setAutoCommit(false);
    run(connection, statements);
    return connection;
  }

  protected static void run(Connection connection, String... statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    }
  }

  protected static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(15))
        .untilAsserted(assertion);
  }
}
