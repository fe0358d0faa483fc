package io.afterword.core.internal.dialect;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Makes the hooks: the database triggers that fill the outbox. */
public interface Capture {
  /** The hook that clears results, beside those named for an operation. */
  String CLEAR = "clear";

  /** How long DDL that someone has asked for waits for a busy table. */
  Duration PATIENCE = Duration.ofSeconds(30);

  static String hookName(String trigger, String kind) {
    return ("afterword_" + trigger + "_" + kind).toLowerCase(Locale.ROOT);
  }

  /**
   * Every name that a trigger's hooks on its own table can have, in the order in which to drop
   * them.
   */
  static List<String> hookNames(String trigger) {
    return Stream.of(CLEAR, "insert", "update", "delete")
        .map(kind -> hookName(trigger, kind))
        .toList();
  }

  /** The statements that create or replace each hook, by its name, in the order to run them. */
  Map<String, List<String>> create(Definition definition);

  String drop(String hook);

  /** Removes the values that hooks on parent tables have left behind. */
  default void tidy(Session session) throws SQLException {}

  /** A parent table whose installed hooks do not follow all that its foreign keys do now. */
  default Optional<String> outgrown(Session session, Definition definition) throws SQLException {
    return Optional.empty();
  }

  /** Has a gap recorded if the trigger's hooks on parent tables could not follow a cascade. */
  default void takeMisses(Session session, String trigger, GapRecorder gap) throws SQLException {}

  /** Records a gap from a time, in microseconds, until now. */
  interface GapRecorder {
    void record(long since) throws SQLException;
  }

  /** Drops the table that hooks on parent tables share, if none is left. */
  default void removeUnused(Session session) throws SQLException {}

  /** Drops what the migrations made for the hooks besides tables, once no hook is left. */
  default void removeHelpers(Session session) throws SQLException {}

  /** Runs DDL on a table that may be busy, without making its writers queue. */
  void alter(Session session, String table, String statement, Duration patience)
      throws SQLException;

  /** The same, as patiently as suits someone who has asked for the change. */
  default void alter(Session session, String table, String statement) throws SQLException {
    alter(session, table, statement, PATIENCE);
  }

  /** The statements as a script for the database's command-line client or Flyway. */
  String script(List<String> statements);
}
