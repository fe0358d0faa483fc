package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Each trigger's owner and switches, what its hooks were made from, and its capture gaps. */
public record TriggerStore(Dialect dialect) {
  static final String RAISE_REVISION =
      "UPDATE afterword_trigger SET revision = revision + 1 WHERE id = ?";

  /**
   * What an engine reads at every heartbeat.
   *
   * @param ownerGroup the owner group that runs the trigger; null if there is none, or its lease
   *     has run out
   * @param revision raised to make mailboxes look at the waiting table again
   * @param generation raised to make mailboxes finish their calls, stop, and recover afresh
   */
  public record Control(
      int id,
      String name,
      @Nullable String ownerGroup,
      boolean paused,
      boolean capturing,
      long revision,
      long generation,
      long verifiedAt,
      @Nullable String drift) {}

  /** What the hooks were made from. The checksum is empty while they are being changed. */
  public record Installed(Declaration declaration, String checksum) {}

  /** A time in which changes were not captured. While capture is off, the latest is open. */
  public record Gap(long beganAt, long endedAt, String reason, boolean open) {}

  /** What an operator tells the engines, which read a trigger's row at each heartbeat. */
  public enum Signal {
    PAUSE,
    RESUME,
    /** Raises {@link Control#revision}. */
    LOOK_AGAIN,
    /** Raises {@link Control#generation}. */
    RESTART
  }

  public Map<Integer, Control> controls(Session session) throws SQLException {
    return controls(session, owner(), "TRUE");
  }

  /** The same before the tables are migrated, when no engine of this release can own a trigger. */
  public Map<Integer, Control> controlsOfFormat1(Session session) throws SQLException {
    return controls(session, "NULL", "TRUE");
  }

  private String owner() {
    return "(SELECT MAX(n.crew) FROM afterword_owner o JOIN afterword_node n ON n.crew = o.crew WHERE o.trigger_id = t.id AND "
        + NodeStore.alive(dialect)
        + ")";
  }

  /** The same, and fails as a write would if the database is not the one that was written to. */
  public Map<Integer, Control> controlsIfWritable(Session session) throws SQLException {
    return session.checkWritableIn(
        writable -> controls(session, owner(), writable), found -> !found.isEmpty());
  }

  /** None unless the condition is true. */
  private Map<Integer, Control> controls(Session session, String owner, String condition)
      throws SQLException {
    String sql =
        """
        SELECT id, name, %s, paused, capturing, revision, generation, verified_at, drift
        FROM afterword_trigger t WHERE %s
        """;
    return session.map(
        sql.formatted(owner, condition),
        row -> row.getInt(1),
        row ->
            new Control(
                row.getInt(1),
                row.getString(2),
                row.getString(3),
                row.getBoolean(4),
                row.getBoolean(5),
                row.getLong(6),
                row.getLong(7),
                row.getLong(8),
                row.getString(9)));
  }

  public void create(Session session, int id, String name) throws SQLException {
    session.update(
        dialect.statement("{upsert} afterword_owner (trigger_id, crew) VALUES (?, NULL)"), id);
    String sql = "INSERT INTO afterword_trigger (id, name, verified_at) VALUES (?, ?, {now})";
    session.update(dialect.statement(sql), id, name);
  }

  /** A trigger that was installed by script has no row until an engine starts, or this makes it. */
  public void signal(Session session, int id, String name, Signal signal) throws SQLException {
    if (session.number("SELECT COUNT(*) FROM afterword_trigger WHERE id = ?", id) == 0) {
      create(session, id, name);
    }
    session.update(
        switch (signal) {
          case PAUSE -> "UPDATE afterword_trigger SET paused = TRUE WHERE id = ?";
          case RESUME -> "UPDATE afterword_trigger SET paused = FALSE WHERE id = ?";
          case LOOK_AGAIN -> RAISE_REVISION;
          case RESTART -> "UPDATE afterword_trigger SET generation = generation + 1 WHERE id = ?";
        },
        id);
  }

  public void markCaptureOff(Session session, int id) throws SQLException {
    session.update("UPDATE afterword_trigger SET capturing = FALSE WHERE id = ?", id);
  }

  public void markCaptureOn(Session session, int id, long verifiedAt) throws SQLException {
    String sql = "UPDATE afterword_trigger SET capturing = TRUE, verified_at = ? WHERE id = ?";
    session.update(sql, verifiedAt, id);
  }

  /** Takes a trigger unless a live owner group has it. */
  public boolean claim(Session session, int id, String ownerGroup) throws SQLException {
    String sql =
        "UPDATE afterword_owner t SET crew = ? WHERE trigger_id = ? AND COALESCE(crew, '-') = ? AND NOT EXISTS (SELECT 1 FROM afterword_node n WHERE n.crew = t.crew AND %s)";
    // After waiting for a rival's update, not every database asks the subquery again.
    String before =
        session
            .first(
                "SELECT COALESCE(crew, '-') FROM afterword_owner WHERE trigger_id = ?",
                row -> row.getString(1),
                id)
            .orElse("-");
    return session.update(sql.formatted(NodeStore.alive(dialect)), ownerGroup, id, before) == 1;
  }

  public boolean isRunBy(Session session, int id, String ownerGroup) throws SQLException {
    String sql = "SELECT 1 FROM afterword_owner WHERE trigger_id = ? AND crew = ?";
    return session.number(sql, id, ownerGroup) == 1;
  }

  /** Notes that these triggers' hooks were in place that long ago, which bounds a later gap. */
  public int verified(Session session, Collection<Long> ids, Duration ago) throws SQLException {
    String sql =
        dialect.statement(
            "UPDATE afterword_trigger SET verified_at = LEAST({now}, GREATEST(verified_at, {now} - ?)) WHERE capturing AND id IN %s AND ",
            ids);
    return ids.isEmpty()
        ? 0
        : session.stamp(writable -> session.update(sql + writable, Micros.of(ago)));
  }

  public void recordDrift(Session session, int id, @Nullable String drift) throws SQLException {
    session.update("UPDATE afterword_trigger SET drift = ? WHERE id = ?", drift, id);
  }

  public boolean hasTables(Session session) throws SQLException {
    return dialect.catalog().exists(session, "afterword_capture");
  }

  public Map<Integer, Installed> installed(Session session) throws SQLException {
    String sql =
        "SELECT trigger_id, declaration, checksum FROM afterword_capture WHERE trigger_id > 0";
    return session.map(
        sql,
        row -> row.getInt(1),
        row -> new Installed(Declaration.parse(row.getString(2)), row.getString(3)));
  }

  /**
   * The statement that records what the hooks were made from. Like the next three, it may be
   * printed.
   */
  public String installing(Declaration declaration, String checksum) {
    return dialect.statement(
        "{upsert} afterword_capture (trigger_id, declaration, checksum) VALUES (%s, %s, '%s')",
        declaration.mailboxIds().trigger(), dialect.literal(declaration.toJson()), checksum);
  }

  /** The statement that marks the hooks as being changed, and keeps their declaration. */
  public String unfinishing(int id) {
    return "UPDATE afterword_capture SET checksum = '' WHERE trigger_id = " + id;
  }

  /** The statement that makes the running engines look at what is installed. */
  public String announcing(int id, String name) {
    return "UPDATE afterword_trigger SET name = %s, revision = revision + 1 WHERE id = %s"
        .formatted(dialect.literal(name), id);
  }

  /** The statement that makes the trigger's mailboxes recover afresh. */
  public String restarting(int id) {
    return "UPDATE afterword_trigger SET generation = generation + 1 WHERE id = " + id;
  }

  /** Records a gap that lasts until now, or extends the one that began at the same time. */
  public Gap recordGap(Session session, int id, long beganAt, String reason) throws SQLException {
    long now = session.number(dialect.statement("SELECT {now}"));
    session.update(
        dialect.statement(
            "{upsert} afterword_gap (trigger_id, began_at, ended_at, reason) VALUES (?, ?, ?, ?)"),
        id,
        beganAt,
        now,
        reason);
    return new Gap(beganAt, now, reason, false);
  }

  /** Oldest first. */
  public List<Gap> gaps(Session session, int id) throws SQLException {
    String sql =
        """
        SELECT began_at, ended_at, reason,
          began_at = (SELECT MAX(began_at) FROM afterword_gap l WHERE l.trigger_id = g.trigger_id)
          AND EXISTS (SELECT 1 FROM afterword_trigger t WHERE t.id = g.trigger_id AND NOT t.capturing)
        FROM afterword_gap g WHERE trigger_id = ? ORDER BY began_at
        """;
    return session.query(
        sql,
        row -> new Gap(row.getLong(1), row.getLong(2), row.getString(3), row.getBoolean(4)),
        id);
  }

  /** Removes the gaps that had ended by then. */
  public int closeGaps(Session session, int trigger, long until) throws SQLException {
    String sql =
        """
        DELETE FROM afterword_gap WHERE trigger_id = ? AND ended_at <= ?
        AND EXISTS (SELECT 1 FROM afterword_trigger t WHERE t.id = ? AND t.capturing)
        """;
    return session.update(sql, trigger, until, trigger);
  }

  /** Lets go of the cluster's triggers that no live node has, so that another instance can. */
  public void releaseOrphans(Session session, String ownerGroup) throws SQLException {
    String select =
        """
        SELECT trigger_id, crew FROM afterword_owner t WHERE crew = ? AND NOT EXISTS (
          SELECT 1 FROM afterword_handler h JOIN afterword_node n ON n.id = h.node
          WHERE h.trigger_id = t.trigger_id AND n.crew = t.crew AND %s)
        """;
    session.updateEach(
        "UPDATE afterword_owner SET crew = NULL WHERE trigger_id = ? AND crew = ?",
        session.query(
            select.formatted(NodeStore.alive(dialect)),
            row -> List.of(row.getInt(1), row.getString(2)),
            ownerGroup));
  }
}
