package io.afterword.core.internal.postgres;

import static io.afterword.core.internal.jdbc.SqlText.commas;

import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.RestoreProgress;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads the schema and the role's rights. */
final class PostgresCatalog implements Catalog {
  /** A hook that is disabled anywhere, or whose trigger is gone, is on no table. */
  private static final String HOOKS =
      """
      SELECT p.proname, COALESCE((
        SELECT %s FROM pg_trigger g JOIN pg_class c ON c.oid = g.tgrelid
        WHERE g.tgfoid = p.oid AND g.tgparentid = 0
          AND NOT EXISTS (SELECT 1 FROM pg_trigger WHERE tgfoid = p.oid AND tgenabled NOT IN ('O', 'A'))
        ORDER BY g.oid LIMIT 1), '')
      FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
      WHERE n.nspname = current_schema() AND p.proname ~ '^afterword_' AND p.prorettype = 'trigger'::regtype ORDER BY 1
      """
          .formatted(PostgresTables.NAME);

  private static final String GRANT = "the role lacks a right; run GRANT %s ON %s TO %s";

  @Override
  public Optional<Table> table(Session session, String name) throws SQLException {
    Optional<Long> oid = PostgresTables.find(session, name);
    return oid.isEmpty() ? Optional.empty() : PostgresTables.describe(session, oid.get());
  }

  @Override
  public boolean exists(Session session, String table) throws SQLException {
    return holds(session, "to_regclass(quote_ident(?)) IS NOT NULL", table);
  }

  @Override
  public List<Hook> hooks(Session session) throws SQLException {
    return session.query(
        HOOKS, row -> new Hook(row.getString(1), row.getString(2), Definer.PRESENT, false));
  }

  @Override
  public Optional<String> checksum(Session session, Collection<String> tables) throws SQLException {
    List<Object> facts = new ArrayList<>(hooks(session));
    for (String name : tables) {
      for (Table table : table(session, name).stream().toList()) {
        facts.add(
            commas(
                table.columns(),
                column ->
                    "%s %s %s %s"
                        .formatted(
                            column.name(),
                            column.type(),
                            column.collation(),
                            column.isNullable())));
        facts.add(commas(table.key(), Column::name) + obstacles(session, table));
      }
    }
    return Optional.of(facts.toString());
  }

  @Override
  public boolean hasOpenRestore(Session session) throws SQLException {
    return PostgresSigns.isUnfilled(session);
  }

  @Override
  public void openRestore(Session session) throws SQLException {
    PostgresSigns.renew(session);
  }

  @Override
  public void closeRestore(Session session) throws SQLException {
    PostgresSigns.fill(session);
  }

  @Override
  public RestoreProgress restoreProgress(Session session) throws SQLException {
    return PostgresSigns.progress(session);
  }

  @Override
  public void checkServer(Session session, Consumer<String> problems) throws SQLException {
    if (holds(session, "current_schema() IS NULL")) {
      problems.accept(
          "the search path has no schema that the role can use; create one, or name it in the URL with currentSchema");
      return;
    }
    for (String open :
        session.query(
            "SELECT quote_ident(s) FROM unnest(current_schemas(FALSE)) s WHERE s !~ '^pg_temp' AND has_schema_privilege('public', s, 'CREATE')",
            row -> row.getString(1))) {
      problems.accept(
          "every role may create functions in schema %1$s, and the hooks would run them with this role's rights; run REVOKE CREATE ON SCHEMA %1$s FROM PUBLIC"
              .formatted(open));
    }
    if (!holds(session, "current_setting('server_encoding') = 'UTF8'")) {
      problems.accept(
          "the database's encoding is not UTF8, so it could not store every result and error; use one that is");
    }
    if (holds(session, "current_setting('session_replication_role') = 'replica'")) {
      problems.accept(
          "session_replication_role is replica, under which no database trigger fires; set it to origin");
    }
    if (holds(
        session,
        "to_regclass('afterword_outbox') IS NOT NULL AND NOT has_table_privilege(to_regclass('afterword_outbox'), 'DELETE')")) {
      problems.accept(
          grant(
              session,
              "SELECT, INSERT, UPDATE, DELETE",
              "ALL TABLES IN SCHEMA " + schema(session)));
    }
  }

  @Override
  public void checkTable(Session session, Definition definition, Consumer<String> problems)
      throws SQLException {
    Table table = definition.table();
    String closed =
        "SELECT quote_ident(s) FROM (SELECT (parse_ident(?))[1]) n (s) WHERE NOT has_schema_privilege(s, 'USAGE')";
    Optional<String> schema = session.first(closed, row -> row.getString(1), table.sql());
    if (schema.isPresent()) {
      problems.accept(grant(session, "USAGE", "SCHEMA " + schema.get()));
      return;
    }
    obstacles(session, table).forEach(problems);
    if (definition.declaration().has(Declaration.Option.CLEAR_ON_CHANGE)
        && definition.watch().stream().anyMatch(column -> column.is(Trait.GENERATED))) {
      problems.accept(
          "clearOnChange cannot see a generated column's new value; watch the columns that it is made of");
    }
    if (!holds(session, "has_table_privilege(?::text, 'SELECT')", table.sql())) {
      problems.accept(grant(session, "SELECT", table.sql()));
    }
    for (Column column : definition.writes()) {
      if (!holds(
          session,
          "has_column_privilege(?::text, ?::text, 'UPDATE')",
          table.sql(),
          column.name())) {
        problems.accept(grant(session, "UPDATE", table.sql()));
      }
    }
  }

  @Override
  public void checkCanMigrate(Session session, Consumer<String> problems) throws SQLException {
    if (holds(session, "NOT has_schema_privilege(current_schema(), 'CREATE')")) {
      problems.accept(grant(session, "CREATE", "SCHEMA " + schema(session)));
    }
  }

  @Override
  public void checkCanInstall(Session session, Table table, Consumer<String> problems)
      throws SQLException {
    checkCanMigrate(session, problems);
    String sql =
        """
        SELECT t::text FROM (SELECT ?::oid) given (id),
          LATERAL (SELECT id::regclass UNION SELECT relid FROM pg_partition_tree(id)) tree (t)
        WHERE NOT has_table_privilege(t, 'TRIGGER') LIMIT 20
        """;
    List<String> closed =
        session.query(
            sql, row -> row.getString(1), PostgresTables.find(session, table.name()).orElse(0L));
    if (!closed.isEmpty()) {
      problems.accept(grant(session, "TRIGGER", String.join(", ", closed)));
    }
  }

  /** What would make the hooks miss rows, or a write-back take them for deleted. */
  private static List<String> obstacles(Session session, Table table) throws SQLException {
    List<String> found = new ArrayList<>();
    if (holds(session, "row_security_active(?::text)", table.sql())) {
      found.add(
          "row-level security on table %s may hide rows from this role; use a role with BYPASSRLS"
              .formatted(table.name()));
    }
    if (!table.partitioned()
        && holds(
            session,
            "EXISTS (SELECT 1 FROM pg_inherits WHERE inhparent = ?::regclass)",
            table.sql())) {
      found.add(
          "other tables inherit from %s, and their rows would fire nothing; put a trigger on each of them instead"
              .formatted(table.name()));
    }
    if (holds(
        session,
        "EXISTS (SELECT 1 FROM pg_constraint WHERE conrelid = ?::regclass AND contype = 'p' AND condeferrable)",
        table.sql())) {
      found.add(
          "the primary key of %s is DEFERRABLE, so two rows can have one key for a while; make it NOT DEFERRABLE"
              .formatted(table.name()));
    }
    return found;
  }

  private static boolean holds(Session session, String condition, Object... parameters)
      throws SQLException {
    return session.one("SELECT " + condition, row -> row.getBoolean(1), parameters);
  }

  private static String schema(Session session) throws SQLException {
    return session.one("SELECT quote_ident(current_schema())", row -> row.getString(1));
  }

  private static String grant(Session session, String right, String object) throws SQLException {
    return session.one(
        "SELECT quote_ident(current_user)",
        row -> GRANT.formatted(right, object, row.getString(1)));
  }
}
