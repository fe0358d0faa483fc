package io.afterword.core.internal.dialect;

import static java.util.stream.Collectors.joining;

import io.afterword.core.AfterwordException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.ServiceLoader;

/** Finds the dialects that are listed in {@code META-INF/services}. */
public final class Dialects {
  /** By our own class loader, since a thread's context loader may not see this jar. */
  public static final List<Dialect> ALL =
      ServiceLoader.load(Dialect.class, Dialect.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .toList();

  private Dialects() {}

  /** Runs no statement. */
  public static Dialect of(Connection connection) throws SQLException {
    DatabaseMetaData server = connection.getMetaData();
    for (Dialect dialect : ALL) {
      if (dialect.serves(server)) {
        return dialect;
      }
    }
    throw new AfterwordException(
        "Expected %s; found %s %s"
            .formatted(
                ALL.stream().map(Dialect::releases).collect(joining(", or ")),
                server.getDatabaseProductName(),
                server.getDatabaseProductVersion()));
  }

  /** The products that have an ability, for a message that says what is needed. */
  public static String with(Ability ability) {
    return ALL.stream()
        .filter(dialect -> dialect.can(ability))
        .map(Dialect::product)
        .collect(joining(" or "));
  }
}
