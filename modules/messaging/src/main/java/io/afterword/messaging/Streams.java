package io.afterword.messaging;

import static java.util.Objects.requireNonNull;

import io.afterword.BatchHandler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.SqlWork;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.AfterwordException;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.spi.MessagingStorage;
import io.afterword.core.spi.StreamStorage;
import io.afterword.core.spi.shared.StreamDeclaration;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import javax.sql.DataSource;

/**
 * Change streams, which need MariaDB. Creating and dropping are safe to repeat. Methods throw
 * {@link AfterwordException} if the database fails or the request does not apply.
 */
public final class Streams {
  private static final Duration TASK_TIMEOUT = Duration.ofHours(1);
  private static final int TASK_BATCH = 10_000;

  private final MessagingStorage storage;
  private final StreamStorage store;
  private final DataSource dataSource;

  Streams(MessagingStorage storage, DataSource dataSource) {
    this.storage = storage;
    this.store = new StreamStorage(storage);
    this.dataSource = dataSource;
  }

  /**
   * Makes the stream and installs its task. An existing stream keeps its changes, and is fitted to
   * its table if that was altered. It runs no DDL if all is in place. On a read-only server that
   * has the stream, it is done after the promotion.
   */
  public void create(ChangeStream stream) {
    Runnable installTask = () -> withTask(stream, Afterword.builder(dataSource)).install();
    store.create(stream.declaration, stream.existingRows, stream.task == null ? null : installTask);
  }

  /**
   * Has the builder's engine run the stream's task, if it has one, and keeps the stream fitted to
   * its table from now until {@link Messaging#close}. The stream must have been created.
   */
  public void attach(ChangeStream stream, AfterwordBuilder builder) {
    store.attach(stream.declaration, builder);
    if (stream.task != null) {
      withTask(stream, builder);
    }
  }

  public boolean exists(String stream) {
    return store.exists(Names.check("stream", stream));
  }

  /**
   * Consumes in the connection's open transaction, as {@code CALL afterword_consume} does: its
   * statements find the changes in a temporary table of the stream's name, and its commit advances
   * the stream.
   *
   * @return the number of rows in that table
   */
  public long consume(Connection connection, String stream) throws SQLException {
    return store.consume(connection, Names.check("stream", stream));
  }

  /**
   * Consumes in a transaction of its own, runs the work if there are changes, and commits. If the
   * work throws, the stream stays as it was.
   *
   * @return the number of rows that the work saw
   */
  public long consume(String stream, SqlWork work) {
    return store.consume(dataSource, Names.check("stream", stream), work);
  }

  /**
   * Removes a stream with its task, which no engine may be running.
   *
   * @param discardPending whether to go ahead although changes wait
   */
  public void drop(String stream, boolean discardPending) {
    String name = Names.check("stream", stream);
    if (store.exists(name)) {
      checkDroppable(name, discardPending);

      store.drop(name, discardPending);
    }
  }

  /** Every stream, in alphabetical order; none if none was ever created, and none on H2. */
  public List<StreamStatus> list() {
    return store.list(StreamStatus::new);
  }

  public StreamStatus status(String stream) {
    return store.status(Names.check("stream", stream), StreamStatus::new);
  }

  void checkDroppable(String name, boolean discardPending) {
    storage.checkNotRunning(StreamDeclaration.changes(name));
    long depth = discardPending ? 0 : status(name).depth();
    if (depth > 0) {
      throw new AfterwordException(
          "Stream %s has %s changes; consume them, or say that they may be discarded"
              .formatted(name, depth));
    }
  }

  /** Every change in a batch is committed, so one transaction serves them all. */
  private AfterwordBuilder withTask(ChangeStream stream, AfterwordBuilder builder) {
    SqlWork task = requireNonNull(stream.task);
    Outcome consuming =
        Outcome.transaction(connection -> store.consume(connection, stream.name(), task));
    BatchHandler<Row> handler =
        changes -> {
          List<Outcome> outcomes =
              new ArrayList<>(Collections.nCopies(changes.size(), Outcome.done()));
          outcomes.set(0, consuming);
          return outcomes;
        };
    TriggerSettings settings = stream.settings;
    // The time-out limits each statement, and a backlog can only be consumed whole.
    if (settings.timeout().equals(TriggerSettings.defaults().timeout())) {
      settings = settings.timeout(TASK_TIMEOUT);
    }
    if (settings.batch().isEmpty()) {
      settings = settings.batch(TASK_BATCH, TriggerSettings.Batch.DEFAULT.maxWait());
    }
    String name = stream.name() + "-task";
    return builder
        .trigger(
            Trigger.named(name)
                .table(StreamDeclaration.changes(stream.name()))
                .handleBatch(handler))
        .settings(name, settings);
  }
}
