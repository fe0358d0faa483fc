package io.afterword.core.internal.postgres;

import io.afterword.core.internal.dialect.Ability;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.PrimaryGuard;
import io.afterword.core.internal.dialect.QueueTables;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.spi.shared.Destinations;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Duration;
import java.util.Collection;
import java.util.HexFormat;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** PostgreSQL 15 and later. Our tables are in the first schema of the connection's search path. */
public final class PostgresDialect implements Dialect {
  /** The statement's start, in microseconds. */
  static final String NOW = "CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000000 AS BIGINT)";

  /** See migration 1. A change takes about this much of the log, times 64. */
  private static final IdClock IDS = new IdClock("(afterword_position() - 1)", 1 << 15);

  private static final String SCHEMA_LOCK = "1634105202, hashtext(current_schema())";
  private static final Duration SCHEMA_PATIENCE = Duration.ofMinutes(2);
  private static final Pattern INDEX = Pattern.compile(" \\{index \\w+}");
  private static final Pattern UPSERT = Pattern.compile("INSERT INTO \"?(\\w+)\"? \\(([^)]+)\\)");
  private static final String MAY_WAIT = "{may wait} ";

  /**
   * The statistics of a table that fills and empties are seldom right, and by them the server may
   * sort a whole backlog to find its first rows.
   */
  private static final String IN_INDEX_ORDER =
      Session.PREAMBLE
          + "set_config('enable_sort', 'off', TRUE), set_config('jit', 'off', TRUE); %s; SELECT set_config('enable_sort', NULL, TRUE)";

  static String quote(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  /** It means the same whatever standard_conforming_strings is. */
  static String text(String text) {
    return (text.contains("\\") ? "E'" : "'") + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  @Override
  public String product() {
    return "PostgreSQL";
  }

  @Override
  public String releases() {
    return "PostgreSQL 15 or later";
  }

  @Override
  public boolean serves(DatabaseMetaData server) throws SQLException {
    return server.getDatabaseProductName().equals("PostgreSQL")
        && server.getDatabaseMajorVersion() >= 15;
  }

  @Override
  public boolean can(Ability ability) {
    return switch (ability) {
      case CLUSTERING, RANGES_IN_LISTS -> true;
      case STREAMS, SHARED_COMMITS -> false;
    };
  }

  @Override
  public String slickProfile() {
    return "slick.jdbc.PostgresProfile";
  }

  @Override
  public Catalog catalog() {
    return new PostgresCatalog();
  }

  @Override
  public Capture capture() {
    return new PostgresCapture();
  }

  @Override
  public WriteGuard guard() {
    return new PrimaryGuard(new PostgresSigns());
  }

  @Override
  public QueueTables queues() {
    return new PostgresQueues();
  }

  @Override
  public TableRows rows(Definition definition) {
    return new PostgresRows(definition);
  }

  @Override
  public Destinations destinations(Session session) {
    return new PostgresDestinations(session);
  }

  @Override
  public Transaction begin(Session session, Mode mode) throws SQLException {
    return PostgresTransaction.begin(session, mode);
  }

  @Override
  public Fault classify(SQLException error) {
    String state = error.getSQLState();
    if (error instanceof TableRows.KeyAltered) {
      return Fault.SCHEMA;
    } else if (state == null || state.matches("(08|53|57|58)...|25006|25P03")) {
      // A statement that was cancelled may be too slow every time.
      return "57014".equals(state) ? Fault.REFUSED : Fault.UNREACHABLE;
    } else if (state.equals("25P02") && error.getCause() instanceof SQLException first) {
      return classify(first); // That one has aborted the transaction.
    } else if (state.matches("55P03|40001|40P01")) {
      return Fault.LOCKED;
    }
    return state.matches("42P01|42703|42501|42704|42883|42804|3F000|55000")
        ? Fault.SCHEMA
        : Fault.REFUSED;
  }

  /** Its errors have no vendor codes. */
  @Override
  public boolean raised(SQLException error) {
    return error.getClass().getName().startsWith("org.postgresql.")
        || (error instanceof BatchUpdateException && error.getSQLState() != null)
        || Dialect.super.raised(error);
  }

  @Override
  public String statement(String template, Object... parts) {
    String sql = Dialect.super.statement(template, parts);
    if (template.startsWith("{upsert}")) {
      return sql + onConflict(sql);
    } else if (template.startsWith(MAY_WAIT)) {
      return PostgresTransaction.waiting(sql);
    }
    boolean readsFront =
        template.startsWith("SELECT")
            && template.contains("{index")
            && template.contains("ORDER BY lane")
            && template.contains(" LIMIT ");
    return readsFront ? IN_INDEX_ORDER.formatted(sql) : sql;
  }

  @Override
  public String translate(String template) {
    return INDEX
        .matcher(template)
        .replaceAll("")
        .replace("{now}", NOW)
        .replace("{upsert}", "INSERT INTO")
        .replace("{share lock}", "FOR SHARE")
        .replace(" {no table}", "")
        .replace(MAY_WAIT, "");
  }

  @Override
  public String literal(String text) {
    return text(text);
  }

  @Override
  public String literal(byte[] bytes) {
    return "decode('" + HexFormat.of().formatHex(bytes) + "', 'hex')";
  }

  @Override
  public String textStart(String value, int bytes) {
    return "encode(substr(%s, 1, %s), 'escape')".formatted(value, bytes);
  }

  @Override
  public String identifier(String name) {
    return quote(name);
  }

  /** A message has at most 1 GiB, and binary values go as twice as many digits. */
  @Override
  public long maxStatementBytes(Session session) {
    return 500_000_000;
  }

  @Override
  public int deleteByIds(
      Session session,
      String table,
      long mailboxId,
      String idColumn,
      Collection<Long> ids,
      String condition)
      throws SQLException {
    return session.update(
        "DELETE FROM %s t WHERE t.lane = ? AND t.%s = ANY (?) AND %s"
            .formatted(table, idColumn, condition),
        mailboxId,
        ids.stream().mapToLong(Long::longValue).toArray());
  }

  @Override
  public int deleteSome(
      Session session, String table, String condition, int limit, Object... values)
      throws SQLException {
    return session.update(
        "DELETE FROM %1$s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE %2$s LIMIT %3$s))"
            .formatted(table, condition, limit),
        values);
  }

  /** Any error aborts a transaction, back to its latest savepoint. */
  @Override
  public <T> T recoverably(Session session, Database.Work<T> work) throws SQLException {
    Connection connection = session.connection();
    if (connection.getAutoCommit()) {
      return work.run(session);
    }
    Savepoint before = connection.setSavepoint();
    try {
      T result = work.run(session);
      connection.releaseSavepoint(before);
      return result;
    } catch (SQLException e) {
      connection.rollback(before);
      throw e;
    }
  }

  @Override
  public IdClock idClock() {
    return IDS;
  }

  @Override
  public void lockSchema(Session session) throws SQLException {
    long deadline = System.nanoTime() + SCHEMA_PATIENCE.toNanos();
    while (!session.one(
        "SELECT pg_try_advisory_lock(" + SCHEMA_LOCK + ")", row -> row.getBoolean(1))) {
      if (System.nanoTime() - deadline > 0) {
        throw new SQLException(
            "Another instance has been changing Afterword's schema for 2 minutes");
      }
      LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
    }
  }

  @Override
  public void unlockSchema(Session session) throws SQLException {
    session.execute("SELECT pg_advisory_unlock(" + SCHEMA_LOCK + ")");
  }

  private static String onConflict(String insert) {
    Matcher head = UPSERT.matcher(insert);
    if (!head.lookingAt()) {
      throw new IllegalArgumentException("An upsert must list its columns");
    }
    return " ON CONFLICT ON CONSTRAINT %s DO UPDATE SET (%s) = ROW(%s)"
        .formatted(
            quote(head.group(1) + "_pkey"),
            head.group(2),
            head.group(2).replaceAll("\\w+", "EXCLUDED.$0"));
  }
}
