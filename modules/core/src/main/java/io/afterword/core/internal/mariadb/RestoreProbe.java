package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.RestoreProgress;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Follows a restore, which drops, makes, locks and fills one table after another. */
final class RestoreProbe {
  private static final Set<Integer> LOCKED_OR_GONE = Set.of(1205, 1146);

  /** Writers and their hooks leave these alone, so rows that arrive there come from the restore. */
  private static final String ENGINES_TABLES =
      "('afterword_attempt', 'afterword_journal', 'afterword_mailbox', 'afterword_pack', 'afterword_progress', 'afterword_run', 'afterword_snapshot', 'afterword_waiting')";

  /** A table's age comes from its file, whose clock may lag a little. */
  private static final long LAG_MICROS = 100_000;

  private RestoreProbe() {}

  static RestoreProgress look(Session session, Catalog catalog) throws SQLException {
    Map<String, Long> made = new TreeMap<>();
    List<String> filled =
        session.query(
            "SELECT TABLE_NAME, UNIX_TIMESTAMP(CREATE_TIME), IF(TABLE_NAME IN %s, UPDATE_TIME, NULL) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND CREATE_TIME IS NOT NULL ORDER BY TABLE_NAME"
                .formatted(ENGINES_TABLES),
            row -> {
              made.put(row.getString(1), row.getLong(2));
              return String.valueOf(row.getString(3));
            });
    long newest = made.isEmpty() ? 0 : Collections.max(made.values());
    boolean loading = false;
    for (Map.Entry<String, Long> table : made.entrySet()) {
      loading = loading || (table.getValue() == newest && isInUse(session, table.getKey()));
    }
    List<Catalog.Hook> hooks = catalog.hooks(session);
    String state = made + " " + filled + " " + hooks;
    made.remove(RestoreMarker.TABLE);
    long marked = loading ? 0 : RestoreMarker.insertedAt(session);
    long began = marked == 0 ? Long.MAX_VALUE : (marked - LAG_MICROS) / 1_000_000;
    return new RestoreProgress(
        state, loading, !hooks.isEmpty() && made.values().stream().allMatch(time -> time >= began));
  }

  private static boolean isInUse(Session session, String table) throws SQLException {
    try {
      session.number(
          "SET STATEMENT lock_wait_timeout = 0 FOR SELECT 1 FROM %s LIMIT 0"
              .formatted(MariaDbDialect.quote(table)));
      return false;
    } catch (SQLException e) {
      if (!LOCKED_OR_GONE.contains(e.getErrorCode()) && !Errors.DENIED.contains(e.getErrorCode())) {
        throw e;
      }
      return LOCKED_OR_GONE.contains(e.getErrorCode());
    }
  }
}
