package io.afterword.messaging;

import io.afterword.Outcome;
import io.afterword.SqlWork;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.AfterwordException;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.jdbc.Loan;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.messaging.StreamStore.Head;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Change streams, which need MariaDB. Creating and dropping are safe to repeat. Methods throw
 * {@link AfterwordException} if the database fails or the request does not apply.
 */
public final class Streams {
  private static final Duration REFIT_PAUSE = Duration.ofSeconds(5);
  private static final Duration TASK_TIMEOUT = Duration.ofHours(1);
  private static final int TASK_BATCH = 10_000;

  private final Schema schema;
  private final StreamStore store;
  private final Housekeeper housekeeper;

  Streams(Schema schema, Housekeeper housekeeper) {
    this.schema = schema;
    this.store = new StreamStore(schema);
    this.housekeeper = housekeeper;
  }

  /**
   * Makes the stream and installs its task. An existing stream keeps its changes, and is fitted to
   * its table if that was altered. It runs no DDL if all is in place. On a read-only server that
   * has the stream, it is done after the promotion.
   */
  public void create(ChangeStream stream) {
    requireMariaDb(stream.name());
    if (exists(stream.name()) && schema.isReadOnly()) {
      housekeeper.afterPromotion(
          "the definition of stream " + stream.name(), schema, () -> install(stream));
    } else {
      install(stream);
    }
  }

  private void install(ChangeStream stream) {
    fit(stream);
    if (stream.task != null) {
      AfterwordBuilder installer = Afterword.builder(schema.dataSource());
      addTask(stream, stream.task, installer);
      installer.install();
      schema.change(
          "wake the task of stream " + stream.name(),
          session -> store.wakeTask(session, stream.name()));
    }
  }

  /**
   * Has the builder's engine run the stream's task, if it has one, and keeps the stream fitted to
   * its table from now until {@link Messaging#close}. The stream must have been created.
   */
  public void attach(ChangeStream stream, AfterwordBuilder builder) {
    require(stream.name());
    if (stream.task != null) {
      addTask(stream, stream.task, builder);
    }
    housekeeper.repeat("stream " + stream.name(), REFIT_PAUSE, () -> refit(stream));
    builder.listener(housekeeper);
  }

  public boolean exists(String stream) {
    return find(Names.check("stream", stream)).isPresent();
  }

  /**
   * Consumes in the connection's open transaction, as {@code CALL afterword_consume} does: its
   * statements find the changes in a temporary table of the stream's name, and its commit advances
   * the stream.
   *
   * @return the number of rows in that table
   */
  public long consume(Connection connection, String stream) throws SQLException {
    String name = Names.check("stream", stream);
    requireMariaDb(name);
    Session session = new Session(connection);
    session.execute("CALL afterword_consume('" + name + "')");
    return session.number("SELECT COUNT(*) FROM " + schema.quote(name));
  }

  /**
   * Consumes in a transaction of its own, runs the work if there are changes, and commits. If the
   * work throws, the stream stays as it was.
   *
   * @return the number of rows that the work saw
   */
  public long consume(String stream, SqlWork work) {
    String name = require(Names.check("stream", stream)).name();
    try (Loan loan = Loan.from(schema.dataSource(), Duration.ZERO)) {
      Connection connection = loan.connection();
      connection.setAutoCommit(false);
      try {
        long rows = consumeWith(connection, name, work);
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

  /**
   * Removes a stream with its task, which no engine may be running.
   *
   * @param discardPending whether to go ahead although changes wait
   */
  public void drop(String stream, boolean discardPending) {
    String name = Names.check("stream", stream);
    if (find(name).isPresent()) {
      checkDroppable(name, discardPending);
      housekeeper.cancel("stream " + name);
      // What the task has pending only says that the stream had data.
      task(name).names().forEach(trigger -> task(name).uninstall(trigger, true));
      schema.change(
          "drop stream " + name, session -> installer(session).drop(name, discardPending));
    }
  }

  /** Every stream, in alphabetical order; none if none was ever created, and none on H2. */
  public List<StreamStatus> list() {
    return schema.run("list the streams", store::all).stream().map(this::status).toList();
  }

  public StreamStatus status(String stream) {
    return status(require(Names.check("stream", stream)));
  }

  void checkDroppable(String name, boolean discardPending) {
    task(name).checkNotRunning();
    long depth = discardPending ? 0 : status(name).depth();
    if (depth > 0) {
      throw new AfterwordException(
          "Stream %s has %s changes; consume them, or say that they may be discarded"
              .formatted(name, depth));
    }
  }

  /** The temporary table goes, so that the connection's next user finds no stale changes. */
  private long consumeWith(Connection connection, String name, SqlWork work) throws Exception {
    long rows = consume(connection, name);
    Statement cleanup = connection.createStatement();
    AutoCloseable table =
        () -> {
          cleanup.execute("DROP TEMPORARY TABLE IF EXISTS " + schema.quote(name));
          cleanup.execute(ConsumeEntry.FORGET);
        };
    try (cleanup;
        table) {
      if (rows > 0) {
        work.run(connection);
      }
      return rows;
    }
  }

  /** Every change in a batch is committed, so one transaction serves them all. */
  private void addTask(ChangeStream stream, SqlWork task, AfterwordBuilder builder) {
    String name = stream.name() + "-task";
    // The time-out limits each statement, and a backlog can only be consumed whole.
    TriggerSettings settings =
        stream.settings.timeout().equals(TriggerSettings.defaults().timeout())
            ? stream.settings.timeout(TASK_TIMEOUT)
            : stream.settings;
    builder
        .trigger(
            Trigger.named(name)
                .table(StreamLayout.changes(stream.name()))
                .handleBatch(
                    changes -> {
                      List<Outcome> outcomes =
                          new ArrayList<>(Collections.nCopies(changes.size(), Outcome.done()));
                      outcomes.set(
                          0,
                          Outcome.transaction(
                              connection -> consumeWith(connection, stream.name(), task)));
                      return outcomes;
                    }))
        .settings(
            name,
            settings.batch().isPresent()
                ? settings
                : settings.batch(TASK_BATCH, TriggerSettings.Batch.DEFAULT.maxWait()));
  }

  private void fit(ChangeStream stream) {
    schema.change("create stream " + stream.name(), session -> installer(session).install(stream));
  }

  /** A stream that someone has dropped stays dropped. */
  private void refit(ChangeStream stream) {
    String name = stream.name();
    schema.run(
        "tidy up after stream " + name,
        session -> {
          schema.dialect().capture().tidy(session);
          installer(session).reportMisses(name);
          return true;
        });
    Optional<Head> head = find(name).filter(Head::hasBegun);
    if (head.isPresent()
        && schema
            .run("check stream " + name, session -> installer(session).fault(head.get()))
            .isPresent()
        && !schema.isBeingRestored()) {
      schema.change(
          "fit stream " + name,
          session -> {
            if (store.find(session, name).filter(Head::hasBegun).isPresent()) {
              installer(session).install(stream);
              store.wakeTask(session, name);
            }
          });
    }
  }

  private StreamStatus status(Head head) {
    String name = head.name();
    return schema.run(
        "read stream " + name,
        session ->
            new StreamStatus(
                name,
                head.table(),
                head.appendOnly(),
                head.hasBegun() ? store.depth(session, name) : 0,
                task(name).installed(session).stream()
                    .map(Declaration::name)
                    .findFirst()
                    .orElse(null),
                problem(installer(session), head).orElse(null)));
  }

  private static Optional<String> problem(StreamInstaller installer, Head head)
      throws SQLException {
    Optional<String> fault = installer.fault(head);
    return fault.isPresent() ? fault : installer.gap(head);
  }

  private StreamInstaller installer(Session session) {
    return new StreamInstaller(schema, store, session);
  }

  private Followers task(String name) {
    return new Followers(schema, StreamLayout.changes(name));
  }

  private void requireMariaDb(String name) {
    if (!schema.isMariaDb()) {
      throw new AfterwordException("Stream " + name + ": streams need MariaDB, and this is H2");
    }
  }

  private Head require(String name) {
    requireMariaDb(name);
    return find(name)
        .orElseThrow(
            () -> new AfterwordException("There is no stream " + name + "; create it first"));
  }

  private Optional<Head> find(String name) {
    return schema.run("look for stream " + name, session -> store.find(session, name));
  }
}
