package io.afterword.spring;

import io.afterword.Outcome;
import io.afterword.SqlWork;
import io.afterword.core.Listener;
import io.afterword.core.RunStatus;
import io.afterword.core.Trigger;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Makes each {@link Outcome#transaction} the current Spring transaction while its work runs. */
final class SpringTransactions implements Listener {
  private final DataSource dataSource;
  private final List<PersistenceUnit> units;

  /** By change id: the work has run, and the engine has yet to say whether it was committed. */
  private final Map<String, JoinedTransaction> undecided = new ConcurrentHashMap<>();

  SpringTransactions(DataSource dataSource, List<PersistenceUnit> units) {
    this.dataSource = dataSource;
    this.units = units;
  }

  <T> Trigger<T> joinedBy(Trigger<T> trigger) {
    return trigger.mapOutcome(
        (change, outcome) ->
            outcome instanceof Outcome.Transaction given
                ? new Outcome.Transaction(
                    new Work(change.id(), given.work()), given.values(), given.summary())
                : outcome);
  }

  @Override
  public void committed(String trigger, List<Ending> endings, Instant began) {
    for (int i = 0; i < endings.size() && !undecided.isEmpty(); i++) {
      JoinedTransaction transaction = undecided.get(endings.get(i).changeId());
      if (transaction != null) {
        transaction.decide(endings.get(i).status() == RunStatus.DONE);
      }
    }
  }

  /** The engine closes it after it has announced the commit, or has given the work up. */
  private final class Work implements SqlWork, AutoCloseable {
    private final String change;
    private final SqlWork work;
    private volatile @Nullable JoinedTransaction last;

    Work(String change, SqlWork work) {
      this.change = change;
      this.work = work;
    }

    @Override
    public void run(Connection connection) throws Exception {
      JoinedTransaction earlier = last;
      if (earlier != null) {
        earlier.decide(false);
        complete();
      }
      JoinedTransaction transaction = new JoinedTransaction(dataSource, units);
      transaction.run(connection, work);
      last = transaction;
      undecided.put(change, transaction);
    }

    @Override
    public @Nullable String summary() {
      return work.summary();
    }

    @Override
    public void close() throws Exception {
      try {
        complete();
      } finally {
        if (work instanceof AutoCloseable resource) {
          resource.close();
        }
      }
    }

    private void complete() {
      JoinedTransaction transaction = last;
      last = null;
      if (transaction != null) {
        undecided.remove(change, transaction);
        transaction.complete();
      }
    }
  }
}
