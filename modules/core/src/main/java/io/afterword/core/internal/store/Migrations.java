package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Makes our tables from the database's numbered scripts, and records which it has applied. */
public final class Migrations {
  private final Dialect dialect;
  private final String table;
  private final List<List<String>> scripts = new ArrayList<>();

  /** Of the engine's tables. */
  Migrations(Dialect dialect) {
    this(dialect, "afterword_migration", "");
  }

  private Migrations(Dialect dialect, String table, String prefix) {
    this.dialect = dialect;
    this.table = table;
    for (String script = dialect.migration(prefix + "1.sql");
        script != null;
        script = dialect.migration(prefix + (scripts.size() + 1) + ".sql")) {
      // An indented line goes on with its statement, as in a function's body.
      List<String> statements =
          new ArrayList<>(
              Pattern.compile(";\\s*\\n(?!\\s)")
                  .splitAsStream(script.replaceAll("(?m)^--.*$", ""))
                  .map(String::strip)
                  .filter(sql -> !sql.isEmpty())
                  .toList());
      statements.add(
          dialect.statement("{upsert} %s (version) VALUES (%s)", table, scripts.size() + 1));
      scripts.add(statements);
    }
  }

  /** Of the tables of queues and streams, which have versions of their own. */
  public static Migrations ofMessaging(Dialect dialect) {
    return new Migrations(dialect, "afterword_messaging", "messaging-");
  }

  /** The version that this release makes. */
  public int latest() {
    return scripts.size();
  }

  /** The database's version; 0 if it has none of our tables. */
  public int current(Session session) throws SQLException {
    return dialect.catalog().exists(session, table)
        ? (int) session.number("SELECT MAX(version) FROM " + table)
        : 0;
  }

  /** Why tables of this version are not for this release; empty unless they are newer. */
  public Optional<String> refusal(int version) {
    return version > latest()
        ? Optional.of(
            "Afterword's tables are at version %s, and this release knows %s; upgrade Afterword"
                .formatted(version, latest()))
        : Optional.empty();
  }

  public List<String> statementsAfter(int version) {
    return scripts.stream().skip(version).flatMap(List::stream).toList();
  }

  /** The tables that the migrations make, starting with their own. */
  public List<String> tables() {
    return Pattern.compile("CREATE TABLE IF NOT EXISTS (\\w+)")
        .matcher(String.join(" ", statementsAfter(0)))
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  /** The caller holds the schema lock. */
  public void apply(Session session) throws SQLException {
    for (String statement : statementsAfter(current(session))) {
      session.execute(statement);
    }
  }

  /**
   * Once the first table is gone, a start would make them all again, and a repeat has nothing to
   * check.
   */
  public void dropTables(Session session) throws SQLException {
    for (String each : tables()) {
      session.execute("DROP TABLE IF EXISTS " + each);
    }
  }
}
