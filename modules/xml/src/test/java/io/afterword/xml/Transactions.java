package io.afterword.xml;

import io.afterword.Outcome;
import io.afterword.SqlWork;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;

/** Runs work as the engine does: all of it or none. */
final class Transactions {
  private Transactions() {}

  static void run(TestDatabase database, SqlWork work) throws Exception {
    try (Connection connection = database.dataSource().getConnection()) {
      connection.setAutoCommit(false);
      try {
        work.run(connection);
        connection.commit();
      } finally {
        connection.rollback();
      }
    }
  }

  static void apply(TestDatabase database, Outcome outcome) throws Exception {
    if (!(outcome instanceof Outcome.Transaction transaction)) {
      throw new AssertionError("Expected a transaction, found " + outcome);
    }
    try (AutoCloseable ignored = (AutoCloseable) transaction.work()) {
      run(database, transaction.work());
    }
  }
}
