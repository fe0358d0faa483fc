package io.afterword.core.internal.postgres;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.Table;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Describes users' tables. One outside the search path is named as schema.table. */
final class PostgresTables {
  /** SQL for the name of the table {@code c}, a row of pg_class. */
  static final String NAME =
      "CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text ELSE (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace) || '.' || c.relname END";

  private static final String COLUMNS =
      """
      WITH RECURSIVE typed (attnum, type, modifier) AS (
        SELECT attnum, atttypid, atttypmod FROM pg_attribute WHERE attrelid = ? AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attnum, typbasetype, typtypmod FROM typed JOIN pg_type ON oid = type AND typtype = 'd')
      SELECT a.attname, format_type(b.type, b.modifier),
        (SELECT oid::regcollation::text FROM pg_collation WHERE oid = a.attcollation AND NOT collisdeterministic),
        a.attnotnull, a.attgenerated <> '' OR a.attidentity = 'a'
      FROM typed b JOIN pg_type t ON t.oid = b.type AND t.typtype <> 'd'
      JOIN pg_attribute a ON a.attrelid = ? AND a.attnum = b.attnum ORDER BY a.attnum
      """;

  private static final String KEY =
      """
      SELECT a.attname FROM pg_constraint k, unnest(k.conkey) WITH ORDINALITY part (attnum, n), pg_attribute a
      WHERE k.conrelid = ? AND k.contype = 'p' AND a.attrelid = k.conrelid AND a.attnum = part.attnum ORDER BY part.n
      """;

  private PostgresTables() {}

  /** The table's oid. A name is taken as it is spelled or, as SQL would take it, in lower case. */
  static Optional<Long> find(Session session, String name) throws SQLException {
    int dot = name.indexOf('.');
    Optional<Long> whole = find(session, null, name);
    return whole.isPresent() || dot < 0
        ? whole
        : find(session, name.substring(0, dot), name.substring(dot + 1));
  }

  static Optional<Long> find(Session session, @Nullable String schema, String name)
      throws SQLException {
    String sql =
        """
        SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, (SELECT ?::name, ?::name) asked (s, t)
        WHERE c.relname IN (t, lower(t)::name) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
          AND COALESCE(n.nspname IN (s, lower(s)::name), pg_table_is_visible(c.oid))
        ORDER BY c.relname = t DESC, n.nspname = s DESC
        """;
    return session.first(sql, row -> row.getLong(1), schema, name);
  }

  static Optional<Table> describe(Session session, long oid) throws SQLException {
    List<Column> columns = columns(session, oid);
    List<Column> key =
        session.query(KEY, row -> row.getString(1), oid).stream()
            .flatMap(name -> columns.stream().filter(column -> column.name().equals(name)))
            .toList();
    return session.first(
        "SELECT "
            + NAME
            + ", c.relnamespace::regnamespace || '.' || quote_ident(c.relname), c.relkind FROM pg_class c WHERE c.oid = ?",
        row -> {
          String kind = row.getString(3);
          return new Table(
              row.getString(1),
              row.getString(2),
              kind.matches("[vm]") ? null : kind,
              kind.equals("p"),
              columns,
              key,
              List.of());
        },
        oid);
  }

  static List<Column> columns(Session session, long oid) throws SQLException {
    return session.query(
        COLUMNS,
        row ->
            PostgresTypes.column(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                Trait.among(
                    Map.of(
                        Trait.NULLABLE, !row.getBoolean(4), Trait.GENERATED, row.getBoolean(5)))),
        oid,
        oid);
  }
}
