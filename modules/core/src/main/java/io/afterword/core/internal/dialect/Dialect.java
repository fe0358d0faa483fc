package io.afterword.core.internal.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.spi.shared.Destinations;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is particular to one database. An implementation is listed in {@code META-INF/services},
 * has no state, and must load without its driver. {@code DialectContractTest} checks each.
 */
public interface Dialect {
  /** As a message names it. */
  String product();

  /** The product with the releases that will do, as a message names them. */
  default String releases() {
    return product();
  }

  /** Whether this is the server's dialect. It throws if it is, but the driver will not do. */
  boolean serves(DatabaseMetaData server) throws SQLException;

  boolean can(Ability ability);

  /** The name of the Slick profile by which Akka Persistence JDBC speaks to it. */
  String slickProfile();

  /**
   * A script that takes our tables to a version, such as {@code 1.sql}; null if there is none. It
   * is a resource of the database's own package.
   */
  default @Nullable String migration(String file) {
    try (InputStream script = getClass().getResourceAsStream(file)) {
      return script == null ? null : new String(script.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Catalog catalog();

  Capture capture();

  QueueTables queues();

  /** Only for a database with {@link Ability#STREAMS}. */
  default StreamTables streams() {
    throw new UnsupportedOperationException(product() + " has no streams");
  }

  default WriteGuard guard() {
    return WriteGuard.NONE;
  }

  TableRows rows(Definition definition);

  Destinations destinations(Session session);

  Transaction begin(Session session, Mode mode) throws SQLException;

  Fault classify(SQLException error);

  /** Whether the server or the connection raised the error, and not a handler's own code. */
  default boolean raised(SQLException error) {
    return error.getErrorCode() != 0 || String.valueOf(error.getSQLState()).startsWith("08");
  }

  /**
   * A statement in this database's SQL. The template may hold these marks:
   *
   * <ul>
   *   <li>{@code {now}}: the database's time, in microseconds since 1970
   *   <li>{@code {upsert}}, at the start: as INSERT INTO, but replaces a row with the same primary
   *       key. It must list its columns
   *   <li>{@code {no table}}: in place of a FROM
   *   <li>{@code {index NAME}}, after a table: read it through this index, or PRIMARY
   *   <li>{@code {share lock}}, at the end: the rows cannot change until the transaction ends
   *   <li>{@code {may wait}}, at the start: wait a few seconds for locks; use it before holding any
   * </ul>
   *
   * @param parts formatted in afterwards, so that no mark in them is replaced. A collection becomes
   *     an IN list, and an enum constant its stored code.
   */
  default String statement(String template, Object... parts) {
    return translate(template).formatted(Arrays.stream(parts).map(Dialect::part).toArray());
  }

  /** Replaces the marks of a whole template, for {@link #statement}. */
  String translate(String template);

  private static Object part(Object value) {
    if (value instanceof Collection<?> items) {
      return items.stream().map(each -> part(each).toString()).collect(joining(",", "(", ")"));
    }
    return value instanceof Enum<?> constant ? Codes.of(constant) : value;
  }

  /** Text as a literal, for scripts. Statements bind their values instead. */
  String literal(String text);

  /** Bytes as a literal. */
  default String literal(byte[] bytes) {
    return "X'" + HexFormat.of().formatHex(bytes) + "'";
  }

  /** SQL for the first bytes of a binary value, as text in which ASCII digits are themselves. */
  default String textStart(String value, int bytes) {
    return "LEFT(" + value + ", " + bytes + ")";
  }

  /** A name in quotes, which keep it exactly as it is spelled. */
  String identifier(String name);

  /** The largest statement that the server takes, in bytes. */
  long maxStatementBytes(Session session) throws SQLException;

  /**
   * Deletes one mailbox's rows by id, touching no other row, which an open writer might hold.
   * Returns how many.
   *
   * @param condition on the alias {@code t}
   */
  int deleteByIds(
      Session session,
      String table,
      long mailboxId,
      String idColumn,
      Collection<Long> ids,
      String condition)
      throws SQLException;

  /**
   * As {@link #deleteByIds} for two or more ascending ids. It is quicker, but fails if it meets a
   * locked row.
   */
  default void deleteRunOfIds(
      Session session, String table, long mailboxId, List<Long> ids, String condition)
      throws SQLException {
    deleteByIds(session, table, mailboxId, "id", ids, condition);
  }

  /**
   * As {@link #deleteByIds} on the column {@code id}, outside any transaction and waiting for no
   * lock. Returns how many rows it has deleted, which is none if the database gains nothing by it.
   */
  default int deleteAlone(
      Session session, String table, long mailboxId, List<Long> ids, String condition)
      throws SQLException {
    return 0;
  }

  /** Deletes up to so many rows, in a session whose statements each commit. Returns how many. */
  default int deleteSome(
      Session session, String table, String condition, int limit, Object... values)
      throws SQLException {
    return session.update(
        "DELETE FROM %s WHERE %s LIMIT %s".formatted(table, condition, limit), values);
  }

  /** Runs work whose failure the caller's transaction is to outlive. */
  default <T> T recoverably(Session session, Database.Work<T> work) throws SQLException {
    return work.run(session);
  }

  /** Null if the outbox's ids are consecutive numbers. */
  default @Nullable IdClock idClock() {
    return null;
  }

  /**
   * Where the outbox's ids come from, if they are readings of something that only advances.
   *
   * @param latest SQL for a number that no id is above yet, and all later ones will be
   * @param step about how far the ids of two changes are apart at least
   */
  record IdClock(String latest, long step) {}

  /** Waits until no other instance changes our schema, and keeps the others waiting. */
  void lockSchema(Session session) throws SQLException;

  void unlockSchema(Session session) throws SQLException;

  /** How a session is set up. */
  enum Mode {
    /** One READ COMMITTED transaction under the engine's settings, in which no lock is awaited. */
    OWN,
    /**
     * As {@link #OWN} for a handler's SQL, which keeps the pool's modes and cannot commit early.
     */
    SEALED,
    /** The engine's settings, with each statement committing and waiting briefly for locks. */
    ADMINISTRATIVE
  }

  /** An open transaction. Closing it rolls back what is not committed and restores the session. */
  interface Transaction extends AutoCloseable {
    void commit() throws SQLException;

    @Override
    void close() throws SQLException;
  }
}
