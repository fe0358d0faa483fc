package io.afterword.webhook;

import io.afterword.SqlWork;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The statements of one change's write-back, in order. */
record StatementWork(List<SqlStatement.Bound> statements) implements SqlWork {
  @Override
  public void run(Connection connection) throws SQLException {
    for (SqlStatement.Bound bound : statements) {
      bound.run(connection, (statement, destinations) -> statement.execute());
    }
  }

  /** Not the values, which must not reach a log. */
  @Override
  public String toString() {
    return statements.size() + " statements";
  }
}
