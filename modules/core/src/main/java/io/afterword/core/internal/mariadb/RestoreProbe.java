package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.sql.Catalog;
import io.afterword.core.internal.sql.RestoreProgress;
import io.afterword.core.internal.sql.Session;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Follows a restore, which drops, makes, locks and fills one table after another. */
final class RestoreProbe {
  private static final Set<Integer> LOCKED_OR_GONE = Set.of(1205, 1146);
  private static final Set<Integer> DENIED = Set.of(1142, 1143);

  private RestoreProbe() {}

  static RestoreProgress look(Session session, Catalog catalog) throws SQLException {
    Map<String, Long> made = new TreeMap<>();
    session.query(
        "SELECT TABLE_NAME, UNIX_TIMESTAMP(CREATE_TIME) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND CREATE_TIME IS NOT NULL",
        row -> made.put(row.getString(1), row.getLong(2)));
    long newest = made.isEmpty() ? 0 : Collections.max(made.values());
    boolean loading = false;
    for (Map.Entry<String, Long> table : made.entrySet()) {
      loading = loading || (table.getValue() == newest && isInUse(session, table.getKey()));
    }
    List<Catalog.Hook> hooks = catalog.hooks(session);
    long began = made.getOrDefault(RestoreMarker.TABLE, Long.MAX_VALUE);
    return new RestoreProgress(
        made + " " + hooks,
        loading,
        !hooks.isEmpty() && made.values().stream().allMatch(time -> time >= began));
  }

  private static boolean isInUse(Session session, String table) throws SQLException {
    try {
      session.number(
          "SET STATEMENT lock_wait_timeout = 0 FOR SELECT 1 FROM %s LIMIT 0"
              .formatted(MariaDbDialect.quote(table)));
      return false;
    } catch (SQLException e) {
      if (!LOCKED_OR_GONE.contains(e.getErrorCode()) && !DENIED.contains(e.getErrorCode())) {
        throw e;
      }
      return LOCKED_OR_GONE.contains(e.getErrorCode());
    }
  }
}
