package io.afterword.messaging;

import io.afterword.Change;
import io.afterword.Row;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The database as a {@link Step} sees it, inside the write-back's transaction. Inserts and updates
 * made through it fill the audit columns that their table has, unless the step gives them.
 */
public final class StepContext {
  private final Connection connection;
  private final Change<?> change;
  private final @Nullable SystemUser user;

  StepContext(Connection connection, Change<?> change, @Nullable SystemUser user) {
    this.connection = connection;
    this.change = change;
    this.user = user;
  }

  /** For any other SQL. */
  public Connection connection() {
    return connection;
  }

  /** The rows of a query, with values as the driver gives them, but integers as {@code Long}. */
  public List<Row> query(String sql, @Nullable Object... parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql);
        ResultSet result = bound(statement, parameters).executeQuery()) {
      List<Row> rows = new ArrayList<>();
      while (result.next()) {
        rows.add(row(result));
      }
      return rows;
    }
  }

  public void insert(String table, Map<String, ? extends @Nullable Object> values)
      throws SQLException {
    Map<String, @Nullable Object> all = signed(table, values, true);
    execute(
        "INSERT INTO %s (%s) VALUES (%s?)"
            .formatted(quote(table), each(all, "", ", "), "?,".repeat(all.size() - 1)),
        all.values().toArray());
  }

  /** Sets columns of the changed row, and tells whether it still exists. */
  public boolean update(Map<String, ? extends @Nullable Object> values) throws SQLException {
    return update(change.table(), change.key().toMap(), values) > 0;
  }

  /** Sets columns of the rows whose columns equal {@code where}, and returns their number. */
  public int update(
      String table,
      Map<String, ? extends @Nullable Object> where,
      Map<String, ? extends @Nullable Object> values)
      throws SQLException {
    Map<String, @Nullable Object> all = signed(table, values, false);
    List<@Nullable Object> parameters = new ArrayList<>(all.values());
    parameters.addAll(where.values());
    return execute(
        "UPDATE %s SET %s WHERE %s"
            .formatted(quote(table), each(all, " = ?", ", "), each(where, " = ?", " AND ")),
        parameters.toArray());
  }

  private int execute(String sql, @Nullable Object[] parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      return bound(statement, parameters).executeUpdate();
    }
  }

  private static PreparedStatement bound(PreparedStatement statement, @Nullable Object[] parameters)
      throws SQLException {
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
    return statement;
  }

  private Map<String, @Nullable Object> signed(
      String table, Map<String, ? extends @Nullable Object> values, boolean inserting)
      throws SQLException {
    Map<String, @Nullable Object> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    all.putAll(values);
    if (user != null) {
      List<String> columns;
      try (Statement statement = connection().createStatement();
          ResultSet none = statement.executeQuery("SELECT * FROM " + quote(table) + " LIMIT 0")) {
        columns = labels(none.getMetaData());
      }
      for (String column : columns) {
        if (!all.containsKey(column)
            && (column.equalsIgnoreCase(user.updatedBy())
                || (inserting && column.equalsIgnoreCase(user.createdBy())))) {
          all.put(column, user.id());
        }
      }
    }
    return all;
  }

  private String each(
      Map<String, ? extends @Nullable Object> values, String suffix, String separator)
      throws SQLException {
    if (values.isEmpty()) {
      throw new IllegalArgumentException("Expected at least one column, found none");
    }
    StringJoiner sql = new StringJoiner(separator);
    for (String column : values.keySet()) {
      sql.add(quote(column) + suffix);
    }
    return sql.toString();
  }

  private String quote(String name) throws SQLException {
    DatabaseMetaData database = connection().getMetaData();
    String mark = database.getIdentifierQuoteString();
    String folded = database.storesUpperCaseIdentifiers() ? name.toUpperCase(Locale.ROOT) : name;
    return mark + folded.replace(mark, mark + mark) + mark;
  }

  private static Row row(ResultSet result) throws SQLException {
    List<String> labels = labels(result.getMetaData());
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 1; i <= labels.size(); i++) {
      Object value = result.getObject(i);
      boolean narrow = value instanceof Integer || value instanceof Short || value instanceof Byte;
      values.add(narrow ? (Object) result.getLong(i) : value);
    }
    return Row.of(labels, values);
  }

  private static List<String> labels(ResultSetMetaData columns) throws SQLException {
    List<String> labels = new ArrayList<>();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      labels.add(columns.getColumnLabel(i));
    }
    return labels;
  }
}
