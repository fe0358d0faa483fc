package io.afterword.core.internal.akka;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.ConnectionView;
import io.afterword.core.internal.jdbc.Loan;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A connection for the journal and snapshots. The guard is asked before a read. For a write it is
 * asked just before the commit, since the write may have waited for a restore's locks.
 */
final class GuardedConnection {
  private static final String SELECT = "select";

  private final Database database;
  private final Loan loan;
  private volatile boolean written;

  GuardedConnection(Database database, Loan loan) {
    this.database = database;
    this.loan = loan;
  }

  Connection view() {
    return ConnectionView.of(
        loan.connection(),
        (method, arguments) ->
            switch (method.getName()) {
              case "prepareStatement" -> refusal((String) arguments[0]);
              case "commit" -> this::commit;
              case "rollback" -> this::rollBack;
              case "close" -> this::close;
              default -> null;
            });
  }

  private ConnectionView.@Nullable Replacement refusal(String sql) {
    try {
      if (sql.regionMatches(true, 0, SELECT, 0, SELECT.length())) {
        database.checkWritable(loan);
      } else {
        if (loan.connection().getAutoCommit()) {
          loan.connection().setAutoCommit(false);
        }
        written = true;
      }
      return null;
    } catch (SQLException e) {
      return () -> {
        throw e;
      };
    }
  }

  /** A refused write is rolled back here, or the return to auto-commit would commit it. */
  private void commit() throws SQLException {
    try {
      if (written) {
        database.checkWritable(loan);
      }
    } catch (SQLException e) {
      rollBack();
      throw e;
    }
    written = false;
    loan.connection().setAutoCommit(true); // It commits, and would have to follow anyway.
  }

  private void rollBack() throws SQLException {
    written = false;
    loan.connection().rollback();
  }

  /** The plugin writes a snapshot with no transaction of its own. */
  private void close() throws SQLException {
    try (loan) {
      if (written) {
        commit();
      }
    }
  }
}
