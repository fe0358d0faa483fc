package io.afterword.core.spi;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.core.AfterwordException;
import io.afterword.core.Trigger;
import io.afterword.core.internal.admin.CurrentRow;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.Dialects;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.Destinations;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;

/** Looks up the user's tables. */
public final class Tables {
  private final Database database;

  /** A table as it is now. */
  public record Table(String name, List<Destination> columns, List<Destination> key) {
    public Optional<Destination> column(String name) {
      return columns.stream().filter(column -> column.name().equalsIgnoreCase(name)).findFirst();
    }

    public List<String> columnNames() {
      return columns.stream().map(Destination::name).toList();
    }
  }

  public Tables(DataSource dataSource) {
    database = Database.open(dataSource, 1);
  }

  /** Whether a warning about a trigger or a stream means that every write to its table fails. */
  public static boolean failsWriters(String warning) {
    return warning.contains(Catalog.Definer.GONE);
  }

  public Optional<Table> named(String name) {
    try {
      return database
          .administer(session -> database.dialect().catalog().table(session, name))
          .map(
              table ->
                  new Table(table.name(), List.copyOf(table.columns()), List.copyOf(table.key())));
    } catch (SQLException e) {
      throw new AfterwordException("Cannot read table " + name + ": " + e.getMessage(), e);
    }
  }

  /**
   * A made-up change that has a row's present values; empty if there is no such row.
   *
   * @param key as an operator types it
   */
  public Optional<Change<Row>> changeOf(Trigger<Row> trigger, String key) {
    try {
      return database.administer(
          session -> CurrentRow.read(session, database.dialect(), trigger, key));
    } catch (SQLException e) {
      throw new AfterwordException(
          "Cannot read table " + trigger.table() + ": " + e.getMessage(), e);
    }
  }

  /** What a handler's own SQL can assign to through this connection. It runs no statement. */
  public static Destinations destinations(Connection connection) throws SQLException {
    return Dialects.of(connection).destinations(new Session(connection));
  }
}
