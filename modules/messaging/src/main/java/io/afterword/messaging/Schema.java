package io.afterword.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.RestoreProgress;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Hashes;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;

/** This module's own tables, and the ways to read and change the database around them. */
final class Schema {
  static final Duration PATIENCE = Duration.ofSeconds(30);

  private static final int VERSION = 1;
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(500);

  private final DataSource dataSource;
  private final Stores stores;

  Schema(DataSource dataSource) {
    this.dataSource = dataSource;
    this.stores = Stores.of(Database.open(dataSource, 4));
  }

  DataSource dataSource() {
    return dataSource;
  }

  Stores stores() {
    return stores;
  }

  Dialect dialect() {
    return stores.dialect();
  }

  boolean isMariaDb() {
    return dialect().name().equals("mariadb");
  }

  /** The name of one of our tables, as a statement needs it. */
  String quote(String table) {
    return dialect().identifier(fold(table));
  }

  String fold(String name) {
    return stores.database().fold(name);
  }

  String tableOptions() {
    return isMariaDb() ? " ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin" : "";
  }

  /** Runs statements that each commit. The action completes "Cannot ..." in an error. */
  <T> T run(String action, Database.Work<T> work) {
    try {
      return stores.database().administer(work);
    } catch (SQLException e) {
      throw failure(action, e);
    }
  }

  /** As {@link #run}, while no other instance changes the schema. Not to be nested. */
  void change(String action, Database.Task task) {
    try {
      stores.database().exclusively(task);
    } catch (SQLException e) {
      throw failure(action, e);
    }
  }

  boolean isReadOnly() {
    try {
      stores.database().checkWritable();
      return false;
    } catch (WriteGuard.ReadOnly e) {
      return true;
    } catch (SQLException e) {
      throw failure("reach the database", e);
    }
  }

  /** Whether a dump seems to be loading, which makes a table's triggers after it has filled it. */
  boolean isBeingRestored() {
    RestoreProgress before = run("look for a restore", dialect().catalog()::restoreProgress);
    LockSupport.parkNanos(BETWEEN_LOOKS.toNanos());
    RestoreProgress after = run("look for a restore", dialect().catalog()::restoreProgress);
    return before.loading() || !after.equals(before);
  }

  /** Runs DDL on an object that may be in use, without making its users queue. */
  void alter(Session session, String object, String statement) throws SQLException {
    dialect().capture().alter(session, object, statement, PATIENCE);
  }

  /** Creates or replaces a procedure, unless it is there already. Its grants stay. */
  void procedure(Session session, String name, String parameters, String body) throws SQLException {
    String checksum = Hashes.sha256((parameters + body).getBytes(UTF_8));
    String same =
        """
        SELECT 1 FROM information_schema.ROUTINES
        WHERE ROUTINE_SCHEMA = DATABASE() AND ROUTINE_NAME = ? AND ROUTINE_COMMENT = ?
        """;
    if (session.number(same, name, checksum) == 0) {
      alter(
          session,
          name,
          "CREATE OR REPLACE PROCEDURE %s(%s) MODIFIES SQL DATA COMMENT '%s'\n%s"
              .formatted(quote(name), parameters, checksum, body));
    }
  }

  /** Whether our tables are there. It refuses those of a later release. */
  boolean exists(Session session) throws SQLException {
    long version =
        dialect().catalog().exists(session, "afterword_messaging")
            ? session.number("SELECT MAX(version) FROM afterword_messaging")
            : 0;
    if (version > VERSION) {
      throw new AfterwordException(
          "The tables of queues and streams are at version %s, and this release knows %s; upgrade Afterword"
              .formatted(version, VERSION));
    }
    return version == VERSION;
  }

  /** The caller holds the schema lock. The version goes in last, so a repeat finishes the job. */
  void install(Session session) throws SQLException {
    if (exists(session)) {
      return;
    }
    for (String table :
        List.of(
            "afterword_messaging (version INT NOT NULL PRIMARY KEY)",
            """
            afterword_queues (
              name VARCHAR(30) NOT NULL PRIMARY KEY,
              format VARCHAR(20) NOT NULL,
              stopped BOOLEAN NOT NULL DEFAULT FALSE,
              subscribed BOOLEAN NOT NULL DEFAULT FALSE)
            """,
            """
            afterword_streams (
              name VARCHAR(30) NOT NULL PRIMARY KEY,
              source VARCHAR(64) NOT NULL,
              append_only BOOLEAN NOT NULL,
              captured TEXT NOT NULL,
              checksum VARCHAR(64) NOT NULL,
              gap TEXT)
            """)) {
      session.execute("CREATE TABLE IF NOT EXISTS " + table + tableOptions());
    }
    session.update("INSERT INTO afterword_messaging VALUES (?)", VERSION);
  }

  void remove() {
    change(
        "remove the tables of queues and streams",
        session -> {
          String drop = isMariaDb() ? "DROP PROCEDURE IF EXISTS " : "DROP ALIAS IF EXISTS ";
          for (String name :
              List.of("afterword_send", "afterword_send_with", "afterword_consume")) {
            alter(session, name, drop + name);
          }
          for (String name : List.of("messaging", "queues", "streams")) {
            session.execute("DROP TABLE IF EXISTS afterword_" + name);
          }
          dialect().capture().removeUnused(session);
        });
  }

  static AfterwordException failure(String action, SQLException cause) {
    return new AfterwordException("Cannot " + action + ": " + cause.getMessage(), cause);
  }
}
