package io.afterword.bench;

import static org.jobrunr.server.BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration;

import io.afterword.fixtures.TestDatabase;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jobrunr.configuration.JobRunr;
import org.jobrunr.configuration.JobRunrConfiguration;
import org.jobrunr.jobs.lambdas.JobRequest;
import org.jobrunr.jobs.lambdas.JobRequestHandler;
import org.jobrunr.server.JobActivator;
import org.jobrunr.storage.sql.mariadb.MariaDbStorageProvider;
import org.jobrunr.utils.mapper.jackson.JacksonJsonMapper;

/**
 * JobRunr's free edition, with one worker for each call in flight and its shortest poll interval.
 * It runs a job at least once and keeps its history, and neither orders a row's jobs nor checks
 * that a result is current.
 */
public record JobRunrContender() implements Contender {
  static final String NAME = "JobRunr";

  /** A job's input. JobRunr needs it and its handler to be public. */
  public record Request(long id, long a, long b) implements JobRequest {
    @Override
    public Class<Worker> getJobRequestHandler() {
      return Worker.class;
    }
  }

  public static final class Worker implements JobRequestHandler<Request> {
    private final DataSource pool;
    private final Adder adder;

    Worker(DataSource pool, Adder adder) {
      this.pool = pool;
      this.adder = adder;
    }

    @Override
    public void run(Request row) {
      Sums.writeBack(pool, row.id(), adder.add(row.id(), row.a(), row.b()).join());
    }
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void backlog(Sums sums, int rows) {
    sums.fill(1, rows);
    Stream<Request> requests =
        sums.database().strings("SELECT CONCAT_WS(' ', id, a, b) FROM sums").stream()
            .map(Sums::numbersIn)
            .map(row -> new Request(row[0], row[1], row[2]));
    configure(sums.database().dataSource(), Adder.INSTANT)
        .initialize()
        .getJobRequestScheduler()
        .enqueue(requests);
    JobRunr.destroy();
    sums.database().execute("ANALYZE TABLE jobrunr_jobs");
  }

  @Override
  public AutoCloseable start(TestDatabase database, Adder adder, int concurrency) {
    configure(PeerPool.open(database, 32, "useServerPrepStmts=true"), adder)
        .useBackgroundJobServer(
            usingStandardBackgroundJobServerConfiguration()
                .andWorkerCount(Math.min(concurrency, MOST_THREADS))
                .andPollIntervalInSeconds(5))
        .initialize();
    return JobRunr::destroy;
  }

  private static JobRunrConfiguration configure(DataSource pool, Adder adder) {
    Worker worker = new Worker(pool, adder);
    return JobRunr.configure()
        .useJsonMapper(new JacksonJsonMapper())
        .useJobActivator(
            new JobActivator() {
              @Override
              public <T> T activateJob(Class<T> type) {
                return type.cast(worker);
              }
            })
        .useStorageProvider(new MariaDbStorageProvider(pool));
  }
}
