package io.afterword.core.internal.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Ability;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.PrimaryGuard;
import io.afterword.core.internal.dialect.QueueTables;
import io.afterword.core.internal.dialect.StreamTables;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.spi.shared.Destinations;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** MariaDB 10.6 and later. */
public final class MariaDbDialect implements Dialect {
  /** The statement's start, as microseconds in a DOUBLE; free of the session's time zone. */
  static final String MICROS = "@@timestamp * 1000000";

  static final String NOW = "CAST(" + MICROS + " AS SIGNED)";
  private static final String DELETE_BY_IDS =
      """
      DELETE t FROM JSON_TABLE(?, '$[*]' COLUMNS (id BIGINT PATH '$')) x
      STRAIGHT_JOIN %s t FORCE INDEX (PRIMARY) ON t.lane = ? AND t.%s = x.id WHERE %s
      """;
  private static final Pattern INDEX = Pattern.compile("\\{index (\\w+)}");
  private static final String SCHEMA_LOCK = "CONCAT('afterword_', MD5(DATABASE()))";
  private static final Set<Integer> LOCKED = Set.of(1020, 1180, 1205, 1213, 1614);
  private static final Set<Integer> UNREACHABLE =
      Set.of(1021, 1040, 1047, 1053, 1114, 1290, 1317, 1792, 1836, 1927);
  private static final Set<Integer> SCHEMA = Set.of(1054, 1142, 1143, 1146, 1176, 1412, 1449);

  static String quote(String identifier) {
    return "`" + identifier.replace("`", "``") + "`";
  }

  @Override
  public String product() {
    return "MariaDB";
  }

  @Override
  public String releases() {
    return "MariaDB 10.6 or later";
  }

  @Override
  public boolean serves(DatabaseMetaData server) throws SQLException {
    if (!(server.getDatabaseProductName() + server.getDatabaseProductVersion())
        .contains("MariaDB")) {
      return false;
    } else if (server.getDriverName().startsWith("MySQL")) {
      throw new AfterwordException(
          "Expected MariaDB's JDBC driver, found %s; use the dependency org.mariadb.jdbc:mariadb-java-client, and a URL that starts with jdbc:mariadb:"
              .formatted(server.getDriverName()));
    }
    return server.getDatabaseMajorVersion() * 100 + server.getDatabaseMinorVersion() >= 1006;
  }

  @Override
  public boolean can(Ability ability) {
    return switch (ability) {
      case CLUSTERING, STREAMS, SHARED_COMMITS, RANGES_IN_LISTS -> true;
    };
  }

  @Override
  public String slickProfile() {
    return "slick.jdbc.MySQLProfile";
  }

  @Override
  public Catalog catalog() {
    return new MariaDbCatalog();
  }

  @Override
  public Capture capture() {
    return new MariaDbCapture();
  }

  @Override
  public WriteGuard guard() {
    return new PrimaryGuard(new MariaDbSigns());
  }

  @Override
  public QueueTables queues() {
    return new MariaDbQueues();
  }

  @Override
  public StreamTables streams() {
    return new MariaDbStreams();
  }

  @Override
  public TableRows rows(Definition definition) {
    return new MariaDbRows(definition);
  }

  @Override
  public Destinations destinations(Session session) {
    return new MariaDbDestinations(session);
  }

  @Override
  public Transaction begin(Session session, Mode mode) throws SQLException {
    return new MariaDbTransaction(session, mode);
  }

  /** By code, since the driver files many refusals under its connection exceptions. */
  @Override
  public Fault classify(SQLException error) {
    int code = error.getErrorCode();
    if (error instanceof TableRows.KeyAltered) {
      return Fault.SCHEMA;
    } else if (LOCKED.contains(code)) {
      return Fault.LOCKED;
    } else if (code <= 0
        || UNREACHABLE.contains(code)
        || String.valueOf(error.getSQLState()).startsWith("08")) {
      return Fault.UNREACHABLE;
    }
    return SCHEMA.contains(code) ? Fault.SCHEMA : Fault.REFUSED;
  }

  @Override
  public String translate(String template) {
    String primary = template.replace("{index PRIMARY}", "FORCE INDEX (PRIMARY)");
    return (primary.contains("{index")
            ? INDEX.matcher(primary).replaceAll("FORCE INDEX ($1)")
            : primary)
        .replace("{now}", NOW)
        .replace(" {no table}", " FROM DUAL")
        .replace("{upsert}", "REPLACE INTO")
        .replace("{share lock}", "LOCK IN SHARE MODE")
        .replace("{may wait}", "SET STATEMENT innodb_lock_wait_timeout = 10 FOR");
  }

  /** Plain if that is safe under any script runner's idea of quotes, otherwise hexadecimal. */
  @Override
  public String literal(String text) {
    return textLiteral(text);
  }

  static String textLiteral(String text) {
    return text.matches("[\\w\\[\\]\",.*<>= -]*")
        ? "'" + text + "'"
        : "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'";
  }

  @Override
  public String identifier(String name) {
    return quote(name);
  }

  @Override
  public long maxStatementBytes(Session session) throws SQLException {
    return session.number("SELECT @@max_allowed_packet");
  }

  /** An IN list may be turned into a scan, which waits for open writers; this join never is. */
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
        DELETE_BY_IDS.formatted(table, idColumn, condition), ids.toString(), mailboxId);
  }

  @Override
  public int deleteAlone(
      Session session, String table, long mailboxId, List<Long> ids, String condition)
      throws SQLException {
    return session.update(
        "SET STATEMENT innodb_lock_wait_timeout = 0, lock_wait_timeout = 0, sql_safe_updates = 0 FOR "
            + DELETE_BY_IDS.formatted(table, "id", condition),
        ids.toString(),
        mailboxId);
  }

  /** A range locks the row after its end as well, so it stops one short. */
  @Override
  public void deleteRunOfIds(
      Session session, String table, long mailboxId, List<Long> ids, String condition)
      throws SQLException {
    session.update(
        "DELETE t FROM %s t FORCE INDEX (PRIMARY) WHERE t.lane = ? AND t.id BETWEEN ? AND ? AND t.id + 0 IN %s AND %s"
            .formatted(table, Session.list(ids), condition),
        mailboxId,
        ids.get(0),
        ids.get(ids.size() - 2));
    deleteByIds(
        session, table, mailboxId, "id", ids.subList(ids.size() - 1, ids.size()), condition);
  }

  @Override
  public int deleteSome(
      Session session, String table, String condition, int limit, Object... values)
      throws SQLException {
    // Gap locks would stop the writers of a neighbouring mailbox.
    session.execute(MariaDbTransaction.READ_COMMITTED);
    return Dialect.super.deleteSome(session, table, condition, limit, values);
  }

  @Override
  public void lockSchema(Session session) throws SQLException {
    if (session.number("SELECT GET_LOCK(" + SCHEMA_LOCK + ", 120)") != 1) {
      throw new SQLException("Another instance has been changing Afterword's schema for 2 minutes");
    }
  }

  @Override
  public void unlockSchema(Session session) throws SQLException {
    session.number("SELECT RELEASE_LOCK(" + SCHEMA_LOCK + ")");
  }
}
