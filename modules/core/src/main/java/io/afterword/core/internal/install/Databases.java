package io.afterword.core.internal.install;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.h2.H2Dialect;
import io.afterword.core.internal.jdbc.Loan;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mariadb.MariaDbDialect;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Finds out which database is behind a DataSource. */
public final class Databases {
  private Databases() {}

  public static Database open(DataSource dataSource, int connections) {
    try (Loan loan = Loan.from(dataSource, Loan.PATIENCE)) {
      return new Database(dataSource, dialect(new Session(loan.connection())), connections);
    } catch (SQLException e) {
      throw new AfterwordException("Cannot reach the database: " + e.getMessage(), e);
    }
  }

  private static Dialect dialect(Session session) throws SQLException {
    DatabaseMetaData server = session.connection().getMetaData();
    String product = server.getDatabaseProductName() + " " + server.getDatabaseProductVersion();
    if (server.getDriverName().startsWith("MySQL") && product.contains("MariaDB")) {
      throw new AfterwordException(
          "Expected MariaDB's JDBC driver, found %s; use the dependency org.mariadb.jdbc:mariadb-java-client, and a URL that starts with jdbc:mariadb:"
              .formatted(server.getDriverName()));
    } else if (server.getDatabaseProductName().equals("H2")) {
      return new H2Dialect(session);
    } else if (product.contains("MariaDB")
        && server.getDatabaseMajorVersion() * 100 + server.getDatabaseMinorVersion() >= 1006) {
      return new MariaDbDialect(session);
    }
    throw new AfterwordException("Expected MariaDB 10.6 or later, or H2; found " + product);
  }
}
