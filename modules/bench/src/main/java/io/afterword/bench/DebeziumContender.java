package io.afterword.bench;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.fixtures.TestDatabase;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.File;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Debezium embedded, with large batches, no conversion to JSON, and a consumer that writes back in
 * bulk. It needs the binary log and delivers at least once. This consumer sees inserts only, and
 * has no retries, no history and no check that a result is current.
 */
record DebeziumContender() implements Contender {
  static final String NAME = "Debezium";

  private static final int ROWS_PER_COMMIT = 4_096;

  /** Held, since the JDK forgets the level of a logger that nobody refers to. */
  private static final Logger BINLOG_CLIENT = Logger.getLogger("com.github.shyiko");

  private record Call(long id, CompletableFuture<Long> total) {}

  @Override
  public String name() {
    return NAME;
  }

  /** A first run, which ends once it has seen a row, leaves a position to resume from. */
  @Override
  public void backlog(Sums sums, int rows) throws Exception {
    BINLOG_CLIENT.setLevel(Level.WARNING);
    TestDatabase database = sums.database();
    AutoCloseable firstRun = start(database, Adder.INSTANT, 1);
    try (firstRun) {
      AtomicLong id = new AtomicLong();
      Lab.await(
          "Debezium to read the binary log",
          () -> {
            database.execute("INSERT INTO sums VALUES (?, 1, 1, NULL)", id.decrementAndGet());
            LockSupport.parkNanos(200_000_000);
            return database.number("SELECT COUNT(total) FROM sums WHERE id = ?", id.get()) == 1;
          });
    }
    database.execute("DELETE FROM sums");
    sums.fill(1, rows);
  }

  @Override
  public AutoCloseable start(TestDatabase database, Adder adder, int concurrency) {
    HikariDataSource pool = PeerPool.open(database, 1, "useBulkStmts=true");
    Semaphore permits = new Semaphore(concurrency);
    DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine =
        DebeziumEngine.create(Connect.class)
            .using(settings(database, concurrency))
            .notifying(
                (events, committer) -> {
                  writeBack(pool, call(events, adder, permits));
                  if (!events.isEmpty()) {
                    committer.markProcessed(events.get(events.size() - 1));
                  }
                  committer.markBatchFinished();
                })
            .build();
    new Thread(engine, "debezium").start();
    return engine;
  }

  private static List<Call> call(
      List<ChangeEvent<SourceRecord, SourceRecord>> events, Adder adder, Semaphore permits)
      throws InterruptedException {
    List<Call> calls = new ArrayList<>();
    for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
      if (event.value().value() instanceof Struct change && change.schema().field("op") != null) {
        Struct row = change.getStruct("after");
        long id = row.getInt64("id");
        permits.acquire();
        CompletableFuture<Long> total = adder.add(id, row.getInt64("a"), row.getInt64("b"));
        calls.add(new Call(id, total.whenComplete((sum, error) -> permits.release())));
      }
    }
    return calls;
  }

  private static void writeBack(DataSource pool, List<Call> calls) {
    try (Connection connection = pool.getConnection();
        PreparedStatement update = connection.prepareStatement(Sums.WRITE_BACK)) {
      connection.setAutoCommit(false);
      for (int from = 0; from < calls.size(); from += ROWS_PER_COMMIT) {
        for (Call call : calls.subList(from, Math.min(calls.size(), from + ROWS_PER_COMMIT))) {
          update.setLong(1, call.total().join());
          update.setLong(2, call.id());
          update.addBatch();
        }
        update.executeBatch();
        connection.commit();
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Properties settings(TestDatabase database, int concurrency) {
    // A batch waits for its slowest call, so it holds many waves of calls.
    int batch = Math.max(8_192, 32 * concurrency);
    Properties settings = new Properties();
    settings.put("name", "bench");
    settings.put("connector.class", "io.debezium.connector.mariadb.MariaDbConnector");
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", String.valueOf(database.number("SELECT @@port")));
    settings.put("database.user", "root");
    settings.put("database.password", "");
    settings.put("database.ssl.mode", "disable");
    settings.put("database.server.id", "2");
    settings.put("topic.prefix", "bench");
    settings.put("database.include.list", database.name());
    settings.put("table.include.list", database.name() + ".sums");
    settings.put("snapshot.mode", "no_data");
    settings.put("include.schema.changes", "false");
    settings.put("skipped.operations", "u,d,t");
    settings.put("extended.headers.enabled", "false");
    settings.put("max.batch.size", String.valueOf(batch));
    settings.put("max.queue.size", String.valueOf(2 * batch));
    settings.put("poll.interval.ms", "5");
    settings.put("offset.storage.file.filename", stateFile("offsets"));
    settings.put("offset.flush.interval.ms", "0");
    settings.put("schema.history.internal", "io.debezium.storage.file.history.FileSchemaHistory");
    settings.put("schema.history.internal.file.filename", stateFile("schema"));
    return settings;
  }

  private static String stateFile(String kind) {
    String name = "afterword-debezium-" + ProcessHandle.current().pid() + "." + kind;
    File file = new File(System.getProperty("java.io.tmpdir"), name);
    file.deleteOnExit();
    return file.getPath();
  }
}
