package io.afterword.bench;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.jdbc.MySQL8JdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.PostgreSqlJdbcCustomization;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.zaxxer.hikari.HikariDataSource;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;

/**
 * db-scheduler, with lock-and-fetch, which it does not choose for MariaDB by itself. A task's id
 * carries its input, so nothing is read or deserialized. It runs a task at least once, keeps no
 * history, and neither orders a row's tasks nor checks that a result is current.
 */
record DbSchedulerContender() implements Contender {
  static final String NAME = "db-scheduler";

  /** The documented table, without the index for priorities, which are off. */
  private static final String TABLE =
      """
      CREATE TABLE scheduled_tasks (
        task_name VARCHAR(100) NOT NULL,
        task_instance VARCHAR(100) NOT NULL,
        task_data BLOB,
        execution_time DATETIME(6) NOT NULL,
        picked BOOLEAN NOT NULL,
        picked_by VARCHAR(50),
        last_success DATETIME(6),
        last_failure DATETIME(6),
        consecutive_failures INT,
        last_heartbeat DATETIME(6),
        version BIGINT NOT NULL,
        priority SMALLINT,
        PRIMARY KEY (task_name, task_instance),
        KEY (execution_time),
        KEY (last_heartbeat))
      """;

  private static final String ENQUEUE =
      """
      INSERT INTO scheduled_tasks (task_name, task_instance, execution_time, picked, version)
      SELECT 'sum', CONCAT_WS(' ', LPAD(id, 9, '0'), a, b),
        UTC_TIMESTAMP(6) - INTERVAL 1 HOUR + INTERVAL id MICROSECOND, FALSE, 1
      FROM sums
      """;

  private static final String ON_POSTGRES =
      TABLE
              .replace("BLOB", "BYTEA")
              .replace("DATETIME(6)", "TIMESTAMPTZ")
              .replaceAll(",\\s+KEY \\(\\w+\\)", "")
          + """
          ; CREATE INDEX ON scheduled_tasks (execution_time); CREATE INDEX ON scheduled_tasks (last_heartbeat);
          INSERT INTO scheduled_tasks (task_name, task_instance, execution_time, picked, version)
          SELECT 'sum', CONCAT_WS(' ', LPAD(id::text, 9, '0'), a, b), now() - INTERVAL '1 hour' + id * INTERVAL '1 microsecond', FALSE, 1 FROM sums;
          ANALYZE scheduled_tasks
          """;

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void backlog(Sums sums, int rows) {
    sums.fill(1, rows);
    if (sums.database().isPostgres()) {
      sums.database().execute(ON_POSTGRES);
    } else {
      sums.database().execute(TABLE);
      sums.database().execute(ENQUEUE);
      sums.database().execute("ANALYZE TABLE scheduled_tasks");
    }
  }

  @Override
  public AutoCloseable start(TestDatabase database, Adder adder, int concurrency) {
    HikariDataSource pool = PeerPool.open(database, 64, "useServerPrepStmts=true");
    OneTimeTask<Void> task =
        Tasks.oneTime("sum")
            .execute(
                (instance, context) -> {
                  long[] row = Sums.numbersIn(instance.getId());
                  Sums.writeBack(pool, row[0], adder.add(row[0], row[1], row[2]).join());
                });
    int threads = Math.min(concurrency, MOST_THREADS);
    Scheduler scheduler =
        Scheduler.create(pool, task)
            .threads(threads)
            .pollingInterval(Duration.ofMillis(100))
            .pollUsingLockAndFetch(1 + 400.0 / threads, 1 + 2_000.0 / threads)
            .jdbcCustomization(
                database.isPostgres()
                    ? new PostgreSqlJdbcCustomization(false, true)
                    : new MySQL8JdbcCustomization(true))
            .alwaysPersistTimestampInUTC()
            .build();
    scheduler.start();
    return scheduler::stop;
  }
}
