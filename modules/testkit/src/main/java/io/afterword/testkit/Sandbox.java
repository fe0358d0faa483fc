package io.afterword.testkit;

import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordException;
import io.afterword.core.Installation;
import io.afterword.core.Operations;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcConnectionPool;
import org.jspecify.annotations.Nullable;

/**
 * The database of one test.
 *
 * @param own whether it ends with the test, or is the user's
 */
record Sandbox(DataSource dataSource, boolean own) implements AutoCloseable {
  private static final int CONNECTIONS = 32;

  static Sandbox h2() {
    JdbcConnectionPool pool =
        JdbcConnectionPool.create(
            "jdbc:h2:mem:" + UUID.randomUUID() + ";MODE=MariaDB;DATABASE_TO_LOWER=TRUE", "", "");
    pool.setMaxConnections(CONNECTIONS);
    return new Sandbox(pool, true);
  }

  List<Row> run(String sql, @Nullable Object... parameters) {
    try (Connection connection = dataSource.getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(i + 1, parameters[i]);
      }
      List<Row> rows = statement.execute() ? rows(statement.getResultSet()) : List.of();
      if (!connection.getAutoCommit()) {
        connection.commit();
      }
      return rows;
    } catch (SQLException e) {
      throw new AfterwordException(String.valueOf(e.getMessage()), e);
    }
  }

  /** Stops the engine, and takes from a shared database the triggers that it ran, and no others. */
  void leave(Afterword engine) {
    if (own) {
      return;
    }
    Operations operations = Operations.connect(dataSource);
    Set<String> triggers = runningTriggers(operations);
    engine.close();
    triggers.removeAll(runningTriggers(operations));
    Installation installation = Installation.in(dataSource);
    triggers.forEach(trigger -> installation.uninstall(trigger, true));
  }

  @Override
  public void close() {
    if (own) {
      ((JdbcConnectionPool) dataSource).dispose();
    }
  }

  private static Set<String> runningTriggers(Operations operations) {
    return operations.nodes().stream()
        .flatMap(node -> node.mailboxes().keySet().stream())
        .collect(Collectors.toCollection(HashSet::new));
  }

  private static List<Row> rows(ResultSet result) throws SQLException {
    ResultSetMetaData columns = result.getMetaData();
    List<Row> rows = new ArrayList<>();
    while (result.next()) {
      Map<String, @Nullable Object> values = new LinkedHashMap<>();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        values.put(columns.getColumnLabel(i), result.getObject(i));
      }
      rows.add(Row.of(values));
    }
    return rows;
  }
}
