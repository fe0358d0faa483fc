package io.afterword.core.spi;

import io.afterword.SqlWork;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Ability;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.Dialects;
import io.afterword.core.internal.dialect.RestoreProgress;
import io.afterword.core.internal.install.StreamInstaller;
import io.afterword.core.internal.jdbc.Loan;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.StreamStore;
import io.afterword.core.internal.store.StreamStore.Head;
import io.afterword.core.spi.shared.StreamDeclaration;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The change streams of one database. */
public final class StreamStorage {
  private static final Duration REFIT_PAUSE = Duration.ofSeconds(5);
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(500);

  private final MessagingStorage storage;
  private final Dialect dialect;
  private final StreamStore store;

  /** Makes the messaging module's account of a stream. */
  public interface Status<T> {
    T of(
        String name,
        String table,
        boolean appendOnly,
        long depth,
        @Nullable String task,
        @Nullable String problem);
  }

  public StreamStorage(MessagingStorage storage) {
    this.storage = storage;
    this.dialect = storage.stores.dialect();
    this.store = new StreamStore(dialect);
  }

  public boolean exists(String name) {
    return find(name).isPresent();
  }

  /** Every stream, in alphabetical order. */
  public <T> List<T> list(Status<T> status) {
    return storage.lookUp("list the streams", store::all).stream()
        .map(head -> status(head, status))
        .toList();
  }

  public <T> T status(String name, Status<T> status) {
    return status(require(name), status);
  }

  /** Makes the stream or fits it to its table, and wakes its task for the changes that wait. */
  public void create(
      StreamDeclaration stream, boolean existingRows, @Nullable Runnable installTask) {
    String name = stream.name();
    requireAbility(name);
    storage.define(
        "stream " + name,
        exists(name),
        () -> {
          storage.change(
              "create stream " + name,
              session -> installer(session, name).install(stream, existingRows));
          if (installTask != null) {
            installTask.run();
            storage.change(
                "wake the task of stream " + name, session -> store.wakeTask(session, name));
          }
        });
  }

  /** Keeps the stream fitted, and reports failures in the health of the builder's engine. */
  public void attach(StreamDeclaration stream, AfterwordBuilder builder) {
    require(stream.name());
    storage.upkeep.repeat("stream " + stream.name(), REFIT_PAUSE, () -> refit(stream));
    builder.listener(storage.upkeep);
  }

  public void drop(String name, boolean discardPending) {
    storage.upkeep.cancel("stream " + name);
    // What the task has pending only says that the stream had data.
    storage
        .triggersOn(StreamDeclaration.changes(name))
        .forEach(task -> storage.uninstaller.removeTrigger(task, true));
    storage.change("drop stream " + name, session -> installer(session, name).drop(discardPending));
  }

  /** Consumes in the connection's transaction, and returns the temporary table's size. */
  public long consume(Connection connection, String name) throws SQLException {
    requireAbility(name);
    return store.consume(new Session(connection), name);
  }

  /**
   * The same with work on the rows, if there are any. The temporary table goes, so that the
   * connection's next user finds no stale changes.
   */
  public long consume(Connection connection, String name, SqlWork work) throws Exception {
    long rows = consume(connection, name);
    AutoCloseable table = () -> dialect.streams().release(new Session(connection), name);
    try (table) {
      if (rows > 0) {
        work.run(connection);
      }
      return rows;
    }
  }

  /** The same in a transaction of its own. */
  public long consume(DataSource dataSource, String name, SqlWork work) {
    require(name);
    try (Loan loan = Loan.from(dataSource, Duration.ZERO)) {
      Connection connection = loan.connection();
      connection.setAutoCommit(false);
      try {
        long rows = consume(connection, name, work);
        connection.commit();
        return rows;
      } catch (Throwable e) {
        connection.rollback();
        throw e;
      }
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new AfterwordException("Cannot consume stream " + name + ": " + e.getMessage(), e);
    }
  }

  private void refit(StreamDeclaration stream) {
    String name = stream.name();
    storage.run(
        "tidy up after stream " + name,
        session -> {
          dialect.capture().tidy(session);
          installer(session, name).reportMisses();
          return true;
        });
    Head head = find(name).filter(Head::hasBegun).orElse(null);
    if (head != null
        && storage
            .run("check stream " + name, session -> installer(session, name).fault(head))
            .isPresent()
        && !isBeingRestored()) {
      storage.change("fit stream " + name, session -> installer(session, name).refit(stream));
    }
  }

  /** Whether a dump seems to be loading, which makes a table's triggers after it has filled it. */
  private boolean isBeingRestored() {
    RestoreProgress before = storage.run("look for a restore", dialect.catalog()::restoreProgress);
    LockSupport.parkNanos(BETWEEN_LOOKS.toNanos());
    RestoreProgress after = storage.run("look for a restore", dialect.catalog()::restoreProgress);
    return before.loading() || !after.equals(before);
  }

  private <T> T status(Head head, Status<T> status) {
    String name = head.stream().name();
    return storage.run(
        "read stream " + name,
        session ->
            status.of(
                name,
                head.stream().table(),
                head.stream().appendOnly(),
                head.hasBegun() ? store.depth(session, name) : 0,
                storage.triggersOn(session, StreamDeclaration.changes(name)).stream()
                    .findFirst()
                    .orElse(null),
                installer(session, name).problem(head).orElse(null)));
  }

  private StreamInstaller installer(Session session, String name) {
    return new StreamInstaller(dialect, session, name);
  }

  private Head require(String name) {
    requireAbility(name);
    return find(name)
        .orElseThrow(
            () -> new AfterwordException("There is no stream " + name + "; create it first"));
  }

  private Optional<Head> find(String name) {
    return storage.lookUp("look for stream " + name, session -> store.find(session, name));
  }

  private void requireAbility(String name) {
    if (!dialect.can(Ability.STREAMS)) {
      throw new AfterwordException(
          "Stream %s: streams need %s, and this is %s"
              .formatted(name, Dialects.with(Ability.STREAMS), dialect.product()));
    }
  }
}
