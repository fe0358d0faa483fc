package io.afterword.core.internal.engine;

import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.RestoreProgress;
import io.afterword.core.internal.jdbc.WriteGuard.StepBack.Sign;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Tells when a restore is over. Nothing announces that, so it waits until nothing moves. */
final class RestoreWatch {
  private static final Duration QUIET = Duration.ofSeconds(2);

  /** The restore may have stalled, or it leaves some tables in place. */
  private static final Duration QUIET_IF_INCOMPLETE = Duration.ofSeconds(30);

  private final Database database;
  private final Catalog catalog;
  private boolean begun;
  private boolean untold;
  private String schema = "";
  private long movedAt = System.nanoTime();

  /** If no restore is known to have begun, the database is asked. */
  RestoreWatch(Database database, @Nullable Sign sign) {
    this.database = database;
    this.catalog = database.dialect().catalog();
    this.untold = sign == Sign.MISSING_COMMIT;
    this.begun = untold || sign == Sign.NEW_MARKER;
  }

  /** Whether no restore is under way. */
  boolean isOver() throws SQLException {
    database.checkWritable();
    if (untold) {
      database.run(catalog::openRestore);
      untold = false;
    }
    begun = begun || database.direct(catalog::hasOpenRestore);
    if (begun && isQuiet()) {
      database.run(catalog::closeRestore);
      begun = false;
    }
    return !begun;
  }

  private boolean isQuiet() throws SQLException {
    long began = System.nanoTime();
    long lastMoved = movedAt;
    movedAt = began; // A look that fails has seen no quiet.
    RestoreProgress progress = database.administer(catalog::restoreProgress);
    movedAt =
        progress.loading() || !progress.schema().equals(schema) ? System.nanoTime() : lastMoved;
    schema = progress.schema();
    return began - movedAt > (progress.looksComplete() ? QUIET : QUIET_IF_INCOMPLETE).toNanos();
  }
}
