package io.afterword.xml;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Types;
import org.jspecify.annotations.Nullable;

/** What a load does differently on PostgreSQL. */
final class Postgres extends Database {
  Postgres(Connection connection) throws SQLException {
    super(connection);
  }

  static boolean isBehind(Connection connection) throws SQLException {
    return connection.getMetaData().getDatabaseProductName().equals("PostgreSQL");
  }

  /** Any error aborts a transaction, back to its latest savepoint. */
  @Override
  void insert(PreparedStatement statement) throws SQLException {
    Savepoint before = connection.setSavepoint();
    try {
      statement.executeUpdate();
    } catch (SQLException e) {
      connection.rollback(before);
      throw e;
    }
    connection.releaseSavepoint(before);
  }

  @Override
  @Nullable String problem(SQLException e) {
    return switch (String.valueOf(e.getSQLState())) {
      case "23503" -> "a foreign key with no parent";
      case "23514" -> "a value that fails a CHECK";
      default -> super.problem(e);
    };
  }

  @Override
  String quoteTable(String name) throws SQLException {
    int dot = name.indexOf('.');
    return dot < 0
        ? quote(name)
        : quote(name.substring(0, dot)) + "." + quote(name.substring(dot + 1));
  }

  /** Text that is sent with a type fits no uuid, json or enum. */
  @Override
  int textType() {
    return Types.OTHER;
  }

  @Override
  int jdbcType(ResultSetMetaData table, int column) throws SQLException {
    return switch (table.getColumnTypeName(column)) {
      case "bool" -> Types.BOOLEAN;
      case "timestamptz" -> Types.TIMESTAMP_WITH_TIMEZONE;
      case "bit", "money", "timetz" -> Types.VARCHAR;
      default -> table.getColumnType(column);
    };
  }
}
