package io.afterword.xml;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a load does differently on MariaDB. Closing it puts the session's zone back. */
final class MariaDb extends Database {
  /** What a driver may call an ENUM or a SET. */
  private static final Set<String> MAYBE_LABELLED = Set.of("CHAR", "BINARY", "ENUM", "SET");

  private @Nullable Boolean strict;
  private boolean zoneFixed;

  MariaDb(Connection connection) throws SQLException {
    super(connection);
  }

  /** A driver may call it by the name of its ancestor. */
  static boolean isBehind(Connection connection) throws SQLException {
    return connection.getMetaData().getDatabaseProductName().matches("MariaDB|MySQL");
  }

  @Override
  boolean isInTransaction() throws SQLException {
    return super.isInTransaction() || number("SELECT @@in_transaction") == 1;
  }

  @Override
  void requireRollback(String table) throws SQLException {
    String sql =
        """
        SELECT COUNT(*) FROM information_schema.TABLES JOIN information_schema.ENGINES USING (ENGINE)
        WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND TRANSACTIONS <> 'YES'
        """;
    if (number(sql, table) > 0) {
      throw new SQLFeatureNotSupportedException(
          "Table %s cannot roll back a failed XML load; change it to ENGINE=InnoDB"
              .formatted(table));
    }
  }

  /** Outside strict mode, a value that does not fit is just a warning. */
  @Override
  boolean insertsInBulk() throws SQLException {
    if (strict == null) {
      strict = number("SELECT @@sql_mode LIKE '%STRICT%'") == 1;
    }
    return strict;
  }

  @Override
  long maxStatementBytes() throws SQLException {
    return number("SELECT @@max_allowed_packet");
  }

  @Override
  @Nullable String problem(SQLException e) {
    return switch (e.getErrorCode()) {
      case 1406 -> "a value that is too long";
      case 1264 -> "a number out of range";
      case 1048, 1364 -> "no value where one is required";
      case 1062 -> "a duplicate key";
      case 1452 -> "a foreign key with no parent";
      case 4025 -> "a value that fails a CHECK";
      case 1265, 1292, 1366 -> "a value that does not fit";
      default -> super.problem(e) == null ? null : "a value that does not fit";
    };
  }

  @Override
  public void close() throws SQLException {
    if (zoneFixed) {
      execute("SET time_zone = @afterword_xml_zone, @afterword_xml_zone = NULL");
    }
  }

  /** It also fixes the session's zone, if the columns' placeholders rely on that. */
  @Override
  Table table(String name, List<String> columns) throws SQLException {
    Table table = super.table(name, columns);
    if (!zoneFixed
        && table.columns().stream().anyMatch(column -> column.zone() == Table.Zone.SESSION)) {
      fixZone();
    }
    return table;
  }

  @Override
  String selectList(List<String> columns) {
    return columns.stream().map(this::quote).collect(joining(", "));
  }

  /** Unlike information_schema, SHOW also knows temporary tables. */
  @Override
  String declaredType(String quotedTable, String column, String typeName) throws SQLException {
    if (!MAYBE_LABELLED.contains(typeName)) {
      return typeName;
    }
    try (Statement statement = connection.createStatement();
        ResultSet columns = statement.executeQuery("SHOW COLUMNS FROM " + quotedTable)) {
      while (columns.next()) {
        if (columns.getString("Field").equalsIgnoreCase(column)) {
          return columns.getString("Type");
        }
      }
      return "";
    }
  }

  @Override
  Table.Zone zone(int jdbcType, String typeName) {
    return typeName.equals("TIMESTAMP") ? Table.Zone.SESSION : Table.Zone.NONE;
  }

  /**
   * Fixes the session's zone at its present offset: NOW() keeps its value, and no local time is
   * ambiguous, as one hour of autumn is in a zone with summer time.
   */
  private void fixZone() throws SQLException {
    long minutes =
        number("SELECT LEAST(780, GREATEST(-779, TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())))");
    ZoneOffset offset = ZoneOffset.ofTotalSeconds((int) minutes * 60);
    execute(
        "SET @afterword_xml_zone = @@time_zone, time_zone = '%s'"
            .formatted(offset.getId().replace("Z", "+00:00")));
    zoneFixed = true;
  }
}
