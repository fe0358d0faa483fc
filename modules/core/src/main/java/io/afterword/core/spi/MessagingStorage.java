package io.afterword.core.spi;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.holdup.Upkeep;
import io.afterword.core.internal.install.Survey;
import io.afterword.core.internal.install.Uninstaller;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.store.Migrations;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;

/**
 * What the engine keeps for the queues and streams of one database. Names of queues and streams
 * come checked and in lower case. Failures are {@link AfterwordException}s.
 */
public final class MessagingStorage implements AutoCloseable {
  private static final Duration PROMOTION_PAUSE = Duration.ofSeconds(1);

  final Stores stores;
  final Migrations migrations;
  final Uninstaller uninstaller;
  final Upkeep upkeep = new Upkeep();

  public MessagingStorage(DataSource dataSource) {
    stores = Stores.of(Database.open(dataSource, 4));
    migrations = Migrations.ofMessaging(stores.dialect());
    uninstaller = new Uninstaller(stores);
  }

  /** The names of the triggers on one of our tables, in alphabetical order. */
  public List<String> triggersOn(String table) {
    return run("list the triggers on " + table, session -> triggersOn(session, table));
  }

  /** Refuses while an engine runs one of them, so that a removal fails before its first step. */
  public void checkNotRunning(String table) {
    triggersOn(table).forEach(trigger -> uninstaller.checkRemovable(trigger, true));
  }

  /** Removes the tables and procedures that queues and streams share. */
  public void remove() {
    change(
        "remove the tables of queues and streams",
        session -> {
          stores.dialect().queues().dropProcedures(session);
          migrations.dropTables(session);
          stores.dialect().capture().removeUnused(session);
        });
  }

  /** Ends the background work. */
  @Override
  public void close() {
    upkeep.close();
  }

  List<String> triggersOn(Session session, String table) throws SQLException {
    return Survey.of(stores, session).on(table).stream().map(Declaration::name).toList();
  }

  /** Installs now or, if a read-only server has the subject already, after its promotion. */
  void define(String subject, boolean exists, Runnable install) {
    if (!exists || !isReadOnly()) {
      install.run();
      return;
    }
    String chore = "the definition of " + subject;
    upkeep.repeat(
        chore,
        PROMOTION_PAUSE,
        () -> {
          if (!isReadOnly()) {
            install.run();
            upkeep.cancel(chore);
          }
        });
  }

  /** Runs statements that each commit. The action completes "Cannot ..." in an error. */
  <T> T run(String action, Database.Work<T> work) {
    try {
      return stores.database().administer(work);
    } catch (SQLException e) {
      throw failure(action, e);
    }
  }

  /** As {@link #run}, for the list of queues or streams. It refuses a later release's tables. */
  <T> T lookUp(String action, Database.Work<T> work) {
    return run(
        action,
        session -> {
          int version = migrations.current(session);
          if (version > migrations.latest()) {
            throw new AfterwordException(
                "The tables of queues and streams are at version %s, and this release knows %s; upgrade Afterword"
                    .formatted(version, migrations.latest()));
          }
          return work.run(session);
        });
  }

  /** As {@link #run}, while no other instance changes the schema. Not to be nested. */
  void change(String action, Database.Task task) {
    try {
      stores.database().exclusively(task);
    } catch (SQLException e) {
      throw failure(action, e);
    }
  }

  private boolean isReadOnly() {
    try {
      stores.database().checkWritable();
      return false;
    } catch (WriteGuard.ReadOnly e) {
      return true;
    } catch (SQLException e) {
      throw failure("reach the database", e);
    }
  }

  private static AfterwordException failure(String action, SQLException cause) {
    return new AfterwordException("Cannot " + action + ": " + cause.getMessage(), cause);
  }
}
