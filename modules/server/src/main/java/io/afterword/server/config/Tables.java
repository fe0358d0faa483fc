package io.afterword.server.config;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.schema.Table;
import java.sql.SQLException;
import java.util.Optional;
import javax.sql.DataSource;

/** Looks up the user's tables. */
public final class Tables {
  private final Database database;

  public Tables(DataSource dataSource) {
    database = Database.open(dataSource, 1);
  }

  public Optional<Table> named(String name) {
    try {
      return database.administer(session -> database.dialect().catalog().table(session, name));
    } catch (SQLException e) {
      throw new AfterwordException("Cannot read table " + name + ": " + e.getMessage(), e);
    }
  }
}
