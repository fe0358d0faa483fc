package io.afterword.core.spi;

import io.afterword.core.internal.h2.H2Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mariadb.MariaDbDestinations;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnDestination;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.spi.shared.Destination;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Looks up what a handler's own SQL can assign values to, as its connection sees that now. A null
 * schema is the connection's.
 */
public final class Destinations {
  private final Session session;
  private final boolean h2;

  public Destinations(Connection connection) throws SQLException {
    session = new Session(connection);
    h2 = connection.getMetaData().getDatabaseProductName().equals("H2");
  }

  /** A table's columns, in order. */
  public List<Destination> columns(@Nullable String schema, String table) throws SQLException {
    return ColumnDestination.all(
        h2 ? h2Columns(schema, table) : MariaDbDestinations.columns(session, schema, table));
  }

  /** A stored procedure's parameters, in order; none if it does not exist. */
  public List<Destination> parameters(@Nullable String schema, String procedure)
      throws SQLException {
    return h2
        ? List.of()
        : ColumnDestination.all(MariaDbDestinations.parameters(session, schema, procedure));
  }

  /** Whether an {@code Instant} can be bound as it is. */
  public boolean bindsInstants() {
    return h2;
  }

  /** The statement, run in a zone where no local time is ambiguous. NOW() keeps its value. */
  public String inFixedZone(String statement) {
    return h2 ? statement : MariaDbDestinations.inFixedZone(statement);
  }

  private List<Column> h2Columns(@Nullable String schema, String table) throws SQLException {
    if (schema != null && !schema.equalsIgnoreCase(session.connection().getSchema())) {
      return List.of();
    }
    return new H2Dialect(session)
        .catalog()
        .table(session, table)
        .map(Table::columns)
        .orElse(List.of());
  }
}
