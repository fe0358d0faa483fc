package io.afterword.core.spi;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Optional;
import javax.sql.DataSource;

/**
 * The changes, of all triggers, that wait for a later time, a callback or an earlier change.
 *
 * @param nextDue when the first of them falls due
 */
public record Postponed(long changes, Optional<Instant> nextDue) {
  public static Postponed at(DataSource dataSource, Instant now) {
    try {
      Database database = Database.open(dataSource, 1);
      PendingChanges.Postponed found =
          database.direct(
              session -> PendingChanges.postponed(session, database.dialect(), Micros.of(now)));
      return new Postponed(found.changes(), found.nextDue().map(Micros::instant));
    } catch (SQLException e) {
      throw new AfterwordException("Cannot read the pending changes: " + e.getMessage(), e);
    }
  }
}
