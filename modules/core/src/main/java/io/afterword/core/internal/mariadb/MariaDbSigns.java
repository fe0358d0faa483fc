package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.dialect.ServerSigns;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;

/** See {@link RestoreMarker} for how a restore shows. */
final class MariaDbSigns implements ServerSigns {
  /** As text, since later releases give the variable more values than two. */
  @Override
  public String writable() {
    return "CONCAT(@@read_only) IN ('0', 'OFF')";
  }

  @Override
  public String server() {
    return "@@server_id";
  }

  /**
   * The only cheap way to the server's start time. It is 16 for each second of that, and creeps up
   * by 1 with each million calls.
   */
  @Override
  public String started() {
    return "(UUID_SHORT() >> 20)";
  }

  @Override
  public int maxCreep() {
    return 7;
  }

  @Override
  public String marker() {
    return RestoreMarker.INSERTED_AT;
  }

  @Override
  public String version() {
    return "(SELECT MAX(version) FROM afterword_migration)";
  }

  @Override
  public void prepare(Session session, boolean hasMarker) throws SQLException {
    if (!hasMarker) {
      RestoreMarker.insert(session);
    }
  }

  @Override
  public boolean isRestoring(Session session) throws SQLException {
    return RestoreMarker.isOpen(session);
  }
}
