package io.afterword.core.internal.dialect;

import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;

/** SQL by which a database shows that it can be written, and that it may have gone back. */
public interface ServerSigns {
  /** A condition. */
  String writable();

  /** A number that differs among the servers that might answer. */
  String server();

  /** A number that changes with each start of the server, and otherwise only creeps up. */
  String started();

  /** How far {@link #started} may creep between two checks. */
  default int maxCreep() {
    return 0;
  }

  /** A number that changes when a dump is restored; NULL or 0 while it is missing. */
  String marker();

  /** The version of our tables. */
  String version();

  /** Readies the marker for an engine that is about to start. */
  void prepare(Session session, boolean hasMarker) throws SQLException;

  boolean isRestoring(Session session) throws SQLException;
}
