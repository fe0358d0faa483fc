package io.afterword.xml;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLSyntaxErrorException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The caller's connection, and what differs between MariaDB and H2. Closing it puts the session's
 * zone back, and leaves the connection open.
 */
final class Database implements AutoCloseable {
  /** What a driver may call an ENUM or a SET. */
  private static final Set<String> MAYBE_LABELLED = Set.of("CHAR", "BINARY", "ENUM", "SET");

  private final Connection connection;
  private final boolean mariaDb;
  private final String quote;
  private @Nullable Boolean strict;
  private boolean zoneFixed;

  Database(Connection connection) throws SQLException {
    this.connection = connection;
    quote = connection.getMetaData().getIdentifierQuoteString();
    mariaDb = quote.equals("`");
  }

  PreparedStatement prepare(String sql) throws SQLException {
    return connection.prepareStatement(sql);
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Whether a value that does not fit is an error, and not just a warning. */
  boolean isStrictMariaDb() throws SQLException {
    if (strict == null) {
      strict = mariaDb && number("SELECT @@sql_mode LIKE '%STRICT%'") == 1;
    }
    return strict;
  }

  void ping() throws SQLException {
    number("SELECT 1");
  }

  void requireTransaction() throws SQLException {
    if (connection.getAutoCommit() && !(mariaDb && number("SELECT @@in_transaction") == 1)) {
      throw new IllegalStateException(
          "An XML load is all-or-nothing and needs a transaction; call setAutoCommit(false) first");
    }
  }

  /**
   * Fixes the session's zone at its present offset: NOW() keeps its value, and no local time is
   * ambiguous, as one hour of autumn is in a zone with summer time.
   */
  private void fixZone() throws SQLException {
    long minutes =
        number("SELECT LEAST(780, GREATEST(-779, TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())))");
    execute(
        String.format(
            Locale.ROOT,
            "SET @afterword_xml_zone = @@time_zone, time_zone = '%s%02d:%02d'",
            minutes < 0 ? "-" : "+",
            Math.abs(minutes) / 60,
            Math.abs(minutes) % 60));
    zoneFixed = true;
  }

  @Override
  public void close() throws SQLException {
    if (zoneFixed) {
      execute("SET time_zone = @afterword_xml_zone, @afterword_xml_zone = NULL");
    }
  }

  void requireRollback(String table) throws SQLException {
    String sql =
        """
        SELECT COUNT(*) FROM information_schema.TABLES JOIN information_schema.ENGINES USING (ENGINE)
        WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND TRANSACTIONS <> 'YES'
        """;
    if (mariaDb && number(sql, table) > 0) {
      throw new SQLFeatureNotSupportedException(
          "Table %s cannot roll back a failed XML load; change it to ENGINE=InnoDB"
              .formatted(table));
    }
  }

  long maxStatementBytes() throws SQLException {
    return mariaDb ? number("SELECT @@max_allowed_packet") : Long.MAX_VALUE;
  }

  /**
   * Looks up a table's columns, and fixes the session's zone if their placeholders rely on that. H2
   * keeps names in upper case unless they were quoted.
   */
  Table table(String name, List<String> columns) throws SQLException {
    String exists =
        "SELECT COUNT(*) FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND TABLE_NAME = ?";
    boolean folded =
        !mariaDb
            && connection.getMetaData().storesUpperCaseIdentifiers()
            && number(exists, name) == 0;
    String quoted = quote(folded ? name.toUpperCase(Locale.ROOT) : name);
    String list = mariaDb ? columns.stream().map(this::quote).collect(joining(", ")) : "*";
    try (PreparedStatement select =
            prepare("SELECT %s FROM %s WHERE 1 = 0".formatted(list, quoted));
        ResultSet none = select.executeQuery()) {
      List<Table.Column> found = new ArrayList<>();
      for (String column : columns) {
        found.add(column(none.getMetaData(), name, quoted, column));
      }
      if (!zoneFixed && found.stream().anyMatch(column -> column.zone() == Table.Zone.SESSION)) {
        fixZone();
      }
      return new Table(name, quoted, found);
    }
  }

  private Table.Column column(ResultSetMetaData table, String tableName, String quoted, String name)
      throws SQLException {
    for (int i = 1; i <= table.getColumnCount(); i++) {
      if (table.getColumnLabel(i).equalsIgnoreCase(name)) {
        String typeName = table.getColumnTypeName(i);
        String declared =
            mariaDb && MAYBE_LABELLED.contains(typeName)
                ? declaredType(quoted, table.getColumnName(i))
                : typeName;
        XmlType type =
            ColumnValues.hasLabels(declared)
                ? XmlType.TEXT
                : type(table.getColumnType(i), typeName);
        boolean exact =
            type == XmlType.INTEGER || (type == XmlType.DECIMAL && !typeName.equals("DECFLOAT"));
        Table.Zone zone = Table.Zone.NONE;
        if (table.getColumnType(i) == Types.TIMESTAMP_WITH_TIMEZONE) {
          zone = Table.Zone.STORED;
        } else if (mariaDb && typeName.equals("TIMESTAMP")) {
          zone = Table.Zone.SESSION;
        }
        return new Table.Column(
            name,
            quote(table.getColumnLabel(i)),
            type,
            declared,
            exact ? table.getScale(i) : Integer.MAX_VALUE,
            zone);
      }
    }
    throw new SQLSyntaxErrorException(
        "Table %s has no column %s".formatted(tableName, name), "42S22");
  }

  /** Unlike information_schema, SHOW also knows temporary tables. */
  private String declaredType(String quotedTable, String column) throws SQLException {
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

  private static XmlType type(int jdbcType, String name) {
    if (name.equalsIgnoreCase("UUID")) {
      return XmlType.TEXT;
    }
    if (name.equals("YEAR")) {
      return XmlType.INTEGER;
    }
    return switch (jdbcType) {
      case Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT, Types.BIT -> XmlType.INTEGER;
      case Types.DECIMAL, Types.NUMERIC -> XmlType.DECIMAL;
      case Types.REAL, Types.FLOAT, Types.DOUBLE -> XmlType.DOUBLE;
      case Types.BOOLEAN -> XmlType.BOOLEAN;
      case Types.DATE -> XmlType.DATE;
      case Types.TIME -> XmlType.TIME;
      case Types.TIMESTAMP, Types.TIMESTAMP_WITH_TIMEZONE -> XmlType.DATETIME;
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB -> XmlType.BINARY;
      default -> XmlType.TEXT;
    };
  }

  private String quote(String identifier) {
    return quote + identifier.replace(quote, quote + quote) + quote;
  }

  private long number(String sql, String... parameters) throws SQLException {
    try (PreparedStatement query = prepare(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        query.setString(i + 1, parameters[i]);
      }
      try (ResultSet result = query.executeQuery()) {
        result.next();
        return result.getLong(1);
      }
    }
  }
}
