package io.afterword.xml;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The caller's connection, used through JDBC and standard SQL alone. A database that needs more has
 * a subclass, since this module runs without core. Closing it leaves the connection open.
 */
class Database implements AutoCloseable {
  final Connection connection;
  private final String quote;

  Database(Connection connection) throws SQLException {
    this.connection = connection;
    quote = connection.getMetaData().getIdentifierQuoteString();
  }

  static Database of(Connection connection) throws SQLException {
    if (Postgres.isBehind(connection)) {
      return new Postgres(connection);
    }
    return MariaDb.isBehind(connection) ? new MariaDb(connection) : new Database(connection);
  }

  PreparedStatement prepare(String sql) throws SQLException {
    return connection.prepareStatement(sql);
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Runs an insert, and leaves the transaction usable if it fails. */
  void insert(PreparedStatement statement) throws SQLException {
    statement.executeUpdate();
  }

  void ping() throws SQLException {
    number("SELECT 1");
  }

  void requireTransaction() throws SQLException {
    if (!isInTransaction()) {
      throw new IllegalStateException(
          "An XML load is all-or-nothing and needs a transaction; call setAutoCommit(false) first");
    }
  }

  boolean isInTransaction() throws SQLException {
    return !connection.getAutoCommit();
  }

  /** Throws if the table would keep the rows of a load that is rolled back. */
  void requireRollback(String table) throws SQLException {}

  /** Whether a batch is the fastest way to insert, and fails on a value that does not fit. */
  boolean insertsInBulk() throws SQLException {
    return false;
  }

  long maxStatementBytes() throws SQLException {
    return Long.MAX_VALUE;
  }

  /** What is wrong with a row, by an error or a warning; null if the row is not to blame. */
  @Nullable String problem(SQLException e) {
    String state = String.valueOf(e.getSQLState());
    return switch (state) {
      case "22001" -> "a value that is too long";
      case "22003", "22004" -> "a number out of range";
      case "23502" -> "no value where one is required";
      case "23505" -> "a duplicate key";
      case "23506" -> "a foreign key with no parent";
      case "23513" -> "a value that fails a CHECK";
      default -> state.matches("2[23].*") ? "a value that does not fit" : null;
    };
  }

  @Override
  public void close() throws SQLException {}

  /** A name may be kept in upper case unless it was quoted. */
  String quoteTable(String name) throws SQLException {
    String exists =
        "SELECT COUNT(*) FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND TABLE_NAME = ?";
    boolean folded =
        connection.getMetaData().storesUpperCaseIdentifiers() && number(exists, name) == 0;
    return quote(folded ? name.toUpperCase(Locale.ROOT) : name);
  }

  /** The {@link Types} constant under which text is sent. */
  int textType() {
    return Types.VARCHAR;
  }

  int jdbcType(ResultSetMetaData table, int column) throws SQLException {
    return table.getColumnType(column);
  }

  /** Looks up a table's columns. */
  Table table(String name, List<String> columns) throws SQLException {
    String quoted = quoteTable(name);
    try (PreparedStatement select =
            prepare("SELECT %s FROM %s WHERE 1 = 0".formatted(selectList(columns), quoted));
        ResultSet none = select.executeQuery()) {
      List<Table.Column> found = new ArrayList<>();
      for (String column : columns) {
        found.add(column(none.getMetaData(), name, quoted, column));
      }
      return new Table(name, quoted, found, textType());
    }
  }

  /** A select list that has these columns, whatever their letter case. */
  String selectList(List<String> columns) {
    return "*";
  }

  String declaredType(String quotedTable, String column, String typeName) throws SQLException {
    return typeName;
  }

  Table.Zone zone(int jdbcType, String typeName) {
    return jdbcType == Types.TIMESTAMP_WITH_TIMEZONE ? Table.Zone.STORED : Table.Zone.NONE;
  }

  private Table.Column column(ResultSetMetaData table, String tableName, String quoted, String name)
      throws SQLException {
    for (int i = 1; i <= table.getColumnCount(); i++) {
      if (table.getColumnLabel(i).equalsIgnoreCase(name)) {
        String typeName = table.getColumnTypeName(i);
        String declared = declaredType(quoted, table.getColumnName(i), typeName);
        XmlType type =
            ColumnValues.hasLabels(declared) ? XmlType.TEXT : type(jdbcType(table, i), typeName);
        boolean exact =
            type == XmlType.INTEGER
                || (type == XmlType.DECIMAL
                    && !typeName.equals("DECFLOAT")
                    && table.getPrecision(i) > 0);
        int scale = exact ? table.getScale(i) : Integer.MAX_VALUE;
        Table.Zone zone = zone(jdbcType(table, i), typeName);
        return new Table.Column(name, quote(table.getColumnLabel(i)), type, declared, scale, zone);
      }
    }
    throw new SQLSyntaxErrorException(
        "Table %s has no column %s".formatted(tableName, name), "42S22");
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

  String quote(String identifier) {
    return quote + identifier.replace(quote, quote + quote) + quote;
  }

  long number(String sql, String... parameters) throws SQLException {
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
