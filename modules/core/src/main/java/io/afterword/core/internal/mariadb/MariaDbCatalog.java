package io.afterword.core.internal.mariadb;

import static java.util.stream.Collectors.groupingBy;

import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.dialect.RestoreProgress;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads the schema, and finds out rights by statements that change nothing, so roles count too. */
final class MariaDbCatalog implements Catalog {
  private static final long MIN_PACKET = 4 << 20;

  private static final int NEEDS_SUPER = 1419;

  /** 2 on a Galera node. A server that was built without Galera lacks these variables. */
  private static final String GALERA_SIGNS =
      """
            SELECT COUNT(*) FROM information_schema.GLOBAL_VARIABLES
            WHERE (VARIABLE_NAME = 'WSREP_ON' AND VARIABLE_VALUE = 'ON')
              OR (VARIABLE_NAME = 'WSREP_PROVIDER' AND VARIABLE_VALUE <> 'none')
            """;

  private record Event(String table, String operation, boolean before) {}

  /** A database trigger, ours or the user's. */
  private record Listed(
      String name, Event event, int order, @Nullable String definer, String currentUser) {
    boolean isOurs() {
      return name.startsWith("afterword_");
    }
  }

  @Override
  public Optional<Table> table(Session session, String name) throws SQLException {
    return new MariaDbTables(session, name).describe();
  }

  @Override
  public boolean exists(Session session, String table) throws SQLException {
    String sql =
        "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?";
    return session.number(sql, table) == 1;
  }

  @Override
  public List<Hook> hooks(Session session) throws SQLException {
    return hooks(session, triggers(session, ""));
  }

  @Override
  public List<Hook> hooksOn(Session session, Collection<String> tables) throws SQLException {
    List<Listed> triggers = new ArrayList<>();
    for (String table : tables) {
      triggers.addAll(triggers(session, " AND EVENT_OBJECT_TABLE = ?", table));
    }
    return hooks(session, triggers);
  }

  @Override
  public Optional<String> checksum(Session session, Collection<String> tables) throws SQLException {
    String chosen =
        " WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME IN " + Session.marks(tables.size());
    String sql =
        """
        SELECT CONCAT_WS(',',
          (SELECT SUM(CRC32(CONCAT_WS(',', TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, EXTRA)))
           FROM information_schema.COLUMNS %1$s),
          (SELECT SUM(CRC32(CONCAT_WS(',', TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME)))
           FROM information_schema.KEY_COLUMN_USAGE %1$s),
          (SELECT SUM(CRC32(CONCAT_WS(',', CONSTRAINT_NAME, REFERENCED_TABLE_NAME, DELETE_RULE, UPDATE_RULE)))
           FROM information_schema.REFERENTIAL_CONSTRAINTS %2$s),
          (SELECT SUM(CRC32(CONCAT_WS(',', TABLE_NAME, ENGINE))) FROM information_schema.TABLES %1$s))
        """
            .formatted(chosen, chosen.replace("TABLE_SCHEMA", "CONSTRAINT_SCHEMA"));
    Object[] parameters =
        Collections.nCopies(4, tables).stream().flatMap(Collection::stream).toArray();
    return Optional.of(
        session.query(sql, row -> row.getString(1), parameters) + " " + hooks(session));
  }

  @Override
  public boolean hasOpenRestore(Session session) throws SQLException {
    return RestoreMarker.isOpen(session);
  }

  @Override
  public void openRestore(Session session) throws SQLException {
    RestoreMarker.open(session);
  }

  @Override
  public void closeRestore(Session session) throws SQLException {
    RestoreMarker.close(session);
  }

  @Override
  public RestoreProgress restoreProgress(Session session) throws SQLException {
    return RestoreProbe.look(session, this);
  }

  @Override
  public void checkServer(Session session, Consumer<String> problems) throws SQLException {
    if (session.number("SELECT DATABASE() IS NULL") == 1) {
      problems.accept(
          "the JDBC URL names no database; add it after the port, as in jdbc:mariadb://host:3306/shop");
      return;
    }
    if (session.number(GALERA_SIGNS) == 2) {
      problems.accept(
          "the server is a Galera node (wsrep_on), whose locks and XA transactions cannot keep Afterword's promises; use a primary with ordinary replicas");
    }
    if (session.number("SELECT @@log_bin AND @@binlog_format = 'STATEMENT'") == 1) {
      problems.accept(
          "binlog_format is STATEMENT, which cannot log these triggers safely; set it to MIXED or ROW");
    }
    if (session.number("SELECT @@max_allowed_packet") < MIN_PACKET) {
      problems.accept("max_allowed_packet is below 4M; raise it");
    }
    for (String probe :
        List.of(
            "SELECT id FROM afterword_outbox",
            "INSERT INTO afterword_outbox (lane) VALUES (0)",
            "UPDATE afterword_outbox SET lane = 0",
            "DELETE FROM afterword_outbox")) {
      needs(session, probe, "SELECT, INSERT, UPDATE, DELETE", "*", problems);
    }
  }

  @Override
  public void checkTable(Session session, Definition definition, Consumer<String> problems)
      throws SQLException {
    Table table = definition.table();
    if (table.engine() != null && !table.engine().equals("InnoDB")) {
      problems.accept(
          "table %s uses %s, which cannot roll back with the outbox; run ALTER TABLE %s ENGINE=InnoDB"
              .formatted(table.name(), table.engine(), table.sql()));
    }
    needs(session, "SELECT * FROM " + table.sql(), "SELECT", table.sql(), problems);
    for (Column column : definition.writes()) {
      String update = "UPDATE %s SET %s = DEFAULT".formatted(table.sql(), column.sql());
      needs(session, update, "UPDATE", table.sql(), problems);
    }
    MariaDbCapture.cascades(definition).check(session, problems);
  }

  @Override
  public void checkCanInstallOnParents(
      Session session, Definition definition, Consumer<String> problems) throws SQLException {
    MariaDbCapture.cascades(definition).checkCanInstall(session, problems);
  }

  @Override
  public void checkCanMigrate(Session session, Consumer<String> problems) throws SQLException {
    needs(session, "CREATE TABLE afterword_probe (id INT)", "CREATE", "*", problems);
  }

  /**
   * Rights are checked first; the statement then fails, as it follows a trigger that is not there.
   */
  @Override
  public void checkCanInstall(Session session, Table table, Consumer<String> problems)
      throws SQLException {
    try {
      session.execute(
          "SET STATEMENT lock_wait_timeout = 0 FOR CREATE TRIGGER afterword_probe AFTER INSERT ON "
              + table.sql()
              + " FOR EACH ROW FOLLOWS afterword_probe BEGIN END");
    } catch (SQLException e) {
      if (Errors.DENIED.contains(e.getErrorCode())) {
        problems.accept(grant(session, "TRIGGER", table.sql()));
      } else if (e.getErrorCode() == NEEDS_SUPER) {
        problems.accept(
            "the binary log is on, so creating triggers needs SUPER beside the TRIGGER right; run SET GLOBAL log_bin_trust_function_creators = 1, or have an administrator run the printed DDL");
      }
    }
  }

  /** Preparing a statement checks its rights without running it. */
  static void needs(
      Session session, String statement, String right, String object, Consumer<String> problems)
      throws SQLException {
    try {
      session.update("SET @afterword_probe = ?", statement);
      session.execute("PREPARE afterword_probe FROM @afterword_probe");
      session.execute("DEALLOCATE PREPARE afterword_probe");
    } catch (SQLException e) {
      if (Errors.DENIED.contains(e.getErrorCode())) {
        problems.accept(grant(session, right, object));
      }
    } finally {
      session.execute("SET @afterword_probe = NULL");
    }
  }

  /** The server opens every table for this, unless the condition names one. */
  private static List<Listed> triggers(Session session, String condition, Object... parameters)
      throws SQLException {
    return InformationSchema.query(
        session,
        """
        SELECT TRIGGER_NAME, EVENT_OBJECT_TABLE, EVENT_MANIPULATION, ACTION_TIMING = 'BEFORE', ACTION_ORDER, DEFINER, CURRENT_USER()
        FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = DATABASE()"""
            + condition,
        row ->
            new Listed(
                row.getString(1).toLowerCase(Locale.ROOT),
                new Event(row.getString(2), row.getString(3), row.getBoolean(4)),
                row.getInt(5),
                row.getString(6),
                row.getString(7)),
        parameters);
  }

  private static List<Hook> hooks(Session session, List<Listed> triggers) throws SQLException {
    Optional<List<String>> accounts = accounts(session);
    boolean stashGone =
        triggers.stream().anyMatch(each -> ParentHooks.includes(each.name))
            && !CascadeStash.exists(session);
    Map<Event, List<Listed>> theirs =
        triggers.stream().filter(each -> !each.isOurs()).collect(groupingBy(Listed::event));
    List<Hook> hooks = new ArrayList<>();
    for (Listed ours : triggers.stream().filter(Listed::isOurs).toList()) {
      boolean parted =
          theirs.getOrDefault(ours.event, List.of()).stream()
              .anyMatch(other -> (other.order > ours.order) == ours.event.before);
      Definer definer = definer(ours.definer, ours.currentUser, accounts);
      boolean disturbed = ParentHooks.includes(ours.name) && (stashGone || parted);
      hooks.add(new Hook(ours.name, ours.event.table, definer, disturbed));
    }
    return hooks;
  }

  private static String grant(Session session, String right, String object) throws SQLException {
    return session.one(
        "SELECT DATABASE(), CURRENT_USER()",
        row ->
            "the account lacks a right; run GRANT %s ON %s.%s TO '%s'"
                .formatted(
                    right,
                    MariaDbDialect.quote(row.getString(1)),
                    object,
                    row.getString(2).replaceFirst("@(?=[^@]*$)", "'@'")));
  }

  private static Definer definer(
      @Nullable String definer, String current, Optional<List<String>> accounts) {
    if (current.equals(definer)) {
      return Definer.PRESENT;
    } else if (definer == null || accounts.isEmpty()) {
      return Definer.UNKNOWN;
    }
    return accounts.get().contains(definer) || accounts.get().contains(definer + "@")
        ? Definer.PRESENT
        : Definer.MISSING;
  }

  /** Empty if the account may not look. */
  private static Optional<List<String>> accounts(Session session) throws SQLException {
    String sql = "SELECT CONCAT(User, '@', Host) FROM mysql.user";
    return Errors.unless(
        Errors.DENIED,
        () -> Optional.of(session.query(sql, row -> row.getString(1))),
        Optional.empty());
  }
}
