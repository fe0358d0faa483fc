package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Makes our tables from the database's numbered scripts, and records which it has applied. */
public final class Migrations {
  private final Dialect dialect;
  private final List<List<String>> scripts = new ArrayList<>();

  Migrations(Dialect dialect) {
    this.dialect = dialect;
    for (String script = dialect.migration(1);
        script != null;
        script = dialect.migration(scripts.size() + 1)) {
      List<String> statements =
          new ArrayList<>(
              Pattern.compile(";\\s*\\n")
                  .splitAsStream(script.replaceAll("(?m)^--.*$", ""))
                  .map(String::strip)
                  .filter(sql -> !sql.isEmpty())
                  .toList());
      statements.add(
          dialect.upsert() + " afterword_migration VALUES (" + (scripts.size() + 1) + ")");
      scripts.add(statements);
    }
  }

  /** The version that this release makes. */
  public int latest() {
    return scripts.size();
  }

  /** The database's version; 0 if it has none of our tables. */
  public int current(Session session) throws SQLException {
    return dialect.catalog().exists(session, "afterword_migration")
        ? (int) session.number("SELECT MAX(version) FROM afterword_migration")
        : 0;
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
}
