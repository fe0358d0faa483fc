package io.afterword.core.internal.postgres;

import io.afterword.core.internal.dialect.RestoreProgress;
import io.afterword.core.internal.dialect.ServerSigns;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;

/**
 * A dump has no rows of the view {@code afterword_origin}, so a restore fills it anew as its last
 * step. A replica has it as it is.
 */
final class PostgresSigns implements ServerSigns {
  @Override
  public String writable() {
    return "current_setting('transaction_read_only') = 'off'";
  }

  /** Its start time tells a server from others as well. */
  @Override
  public String server() {
    return "0";
  }

  @Override
  public String started() {
    return "CAST(EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 1000000 AS BIGINT)";
  }

  @Override
  public String marker() {
    return "(SELECT filled_at + renewals FROM afterword_origin, afterword_marker)";
  }

  @Override
  public String version() {
    return "(SELECT MAX(version) FROM afterword_migration)";
  }

  @Override
  public void prepare(Session session, boolean hasMarker) throws SQLException {
    session.update(
        "INSERT INTO afterword_marker VALUES (1, 0, afterword_position()) ON CONFLICT (id) DO UPDATE SET highest_id = EXCLUDED.highest_id");
  }

  @Override
  public boolean isRestoring(Session session) throws SQLException {
    return isUnfilled(session);
  }

  static boolean isUnfilled(Session session) throws SQLException {
    return session.number(
            "SELECT 1 FROM pg_class WHERE oid = to_regclass('afterword_origin') AND NOT relispopulated")
        == 1;
  }

  /** Does what a dump would have done. */
  static void renew(Session session) throws SQLException {
    if (session.number("SELECT 1 WHERE to_regclass('afterword_marker') IS NOT NULL") == 1) {
      session.update("UPDATE afterword_marker SET renewals = renewals + 1");
    }
  }

  /** A dump of the schema alone leaves the view empty. */
  static void fill(Session session) throws SQLException {
    if (isUnfilled(session)) {
      session.execute("REFRESH MATERIALIZED VIEW afterword_origin");
    }
  }

  static RestoreProgress progress(Session session) throws SQLException {
    String sql =
        """
        SELECT concat_ws(' ', (SELECT count(*) || ':' || max(CAST(oid AS BIGINT)) FROM pg_class WHERE relpersistence <> 't'), (SELECT count(*) FROM pg_trigger)),
          EXISTS (SELECT 1 FROM pg_stat_progress_copy WHERE datname = current_database())
            OR EXISTS (SELECT 1 FROM pg_stat_progress_create_index WHERE datname = current_database()),
          EXISTS (SELECT 1 FROM pg_class WHERE oid = to_regclass('afterword_origin') AND relispopulated)
        """;
    return session.one(
        sql,
        row ->
            row.getBoolean(3)
                ? new RestoreProgress("filled", false, true)
                : new RestoreProgress(row.getString(1), row.getBoolean(2), false));
  }
}
