package io.afterword.core.internal.h2;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.Destinations;
import java.sql.SQLException;
import java.util.List;
import org.h2.api.ErrorCode;
import org.jspecify.annotations.Nullable;

/** Knows the tables of the connection's own schema alone. */
record H2Destinations(Session session) implements Destinations {
  @Override
  public List<Destination> columns(@Nullable String schema, String table) throws SQLException {
    if (schema != null && !schema.equalsIgnoreCase(session.connection().getSchema())) {
      return List.of();
    }
    return List.copyOf(new H2Catalog().table(session, table).map(Table::columns).orElse(List.of()));
  }

  @Override
  public boolean isTooManyRows(SQLException error) {
    return error.getErrorCode() == ErrorCode.SCALAR_SUBQUERY_CONTAINS_MORE_THAN_ONE_ROW;
  }
}
