package io.afterword.core.internal.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Hashes;
import java.sql.SQLException;

/** Makes and drops our stored procedures. */
final class Procedures {
  private Procedures() {}

  /** Creates or replaces a procedure, unless it is there already. Its grants stay. */
  static void write(Session session, String name, String parameters, String body)
      throws SQLException {
    String checksum = Hashes.sha256((parameters + body).getBytes(UTF_8));
    String same =
        """
        SELECT 1 FROM information_schema.ROUTINES
        WHERE ROUTINE_SCHEMA = DATABASE() AND ROUTINE_NAME = ? AND ROUTINE_COMMENT = ?
        """;
    if (session.number(same, name, checksum) == 0) {
      new MariaDbCapture()
          .alter(
              session,
              name,
              "CREATE OR REPLACE PROCEDURE %s(%s) MODIFIES SQL DATA COMMENT '%s'\n%s"
                  .formatted(MariaDbDialect.quote(name), parameters, checksum, body));
    }
  }

  static void drop(Session session, String name) throws SQLException {
    new MariaDbCapture()
        .alter(session, name, "DROP PROCEDURE IF EXISTS " + MariaDbDialect.quote(name));
  }
}
