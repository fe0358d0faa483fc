package io.afterword.core.internal.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mariadb.Cascade.Step;
import io.afterword.core.internal.schema.ForeignKey;
import io.afterword.core.internal.util.Hashes;
import java.sql.SQLException;
import java.util.List;
import java.util.TreeSet;

/**
 * A hook's text has a digest of each step that it follows. A step that it lacks has come with a
 * foreign key that was added or altered since, and what that did was not captured.
 */
final class CascadeRoutes {
  private CascadeRoutes() {}

  static String declaration(Cascade cascade) {
    return "DECLARE aw_routes TEXT DEFAULT '" + String.join(" ", digests(cascade)) + "';";
  }

  /** False too if the hook is missing, or the account may not read it. */
  static boolean lacksAny(Session session, String hook, Cascade cascade) throws SQLException {
    return session
        .query(
            """
            SELECT IFNULL(REGEXP_SUBSTR(ACTION_STATEMENT, 'aw_routes [^;]+'), '') FROM information_schema.TRIGGERS
            WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE = ? AND TRIGGER_NAME = ?
            """,
            row -> row.getString(1),
            cascade.parent(),
            hook)
        .stream()
        .anyMatch(
            known -> !known.isEmpty() && !digests(cascade).stream().allMatch(known::contains));
  }

  private static List<String> digests(Cascade cascade) {
    return cascade.steps().stream()
        .flatMap(Step::andBelow)
        .map(CascadeRoutes::digest)
        .distinct()
        .sorted()
        .toList();
  }

  private static String digest(Step step) {
    ForeignKey key = step.key();
    List<Object> route =
        List.of(
            key.parent(),
            key.parentColumns(),
            key.child(),
            key.columns(),
            new TreeSet<>(step.effect().changed()),
            new TreeSet<>(step.effect().sources().keySet()));
    return Hashes.sha256(route.toString().getBytes(UTF_8)).substring(0, 8);
  }
}
