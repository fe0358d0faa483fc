package io.afterword.core.internal.engine;

import io.afterword.core.internal.sql.Database;
import io.afterword.core.internal.sql.RestoreProgress;
import java.sql.SQLException;
import java.time.Duration;

/** Tells when a restore is over. Nothing announces that, so it waits until nothing moves. */
final class RestoreWatch {
  private static final Duration QUIET = Duration.ofSeconds(2);

  /** The restore may have stalled, or the dump may lack a table that the database has. */
  private static final Duration QUIET_IF_INCOMPLETE = Duration.ofSeconds(30);

  private final Database database;
  private String schema = "";
  private long movedAt = System.nanoTime();

  RestoreWatch(Database database) {
    this.database = database;
  }

  boolean isOver() throws SQLException {
    long began = System.nanoTime();
    long lastMoved = movedAt;
    movedAt = began; // A look that fails has seen no quiet.
    RestoreProgress progress = database.administer(database.dialect().catalog()::restoreProgress);
    movedAt =
        progress.loading() || !progress.schema().equals(schema) ? System.nanoTime() : lastMoved;
    schema = progress.schema();
    return began - movedAt > (progress.looksComplete() ? QUIET : QUIET_IF_INCOMPLETE).toNanos();
  }
}
