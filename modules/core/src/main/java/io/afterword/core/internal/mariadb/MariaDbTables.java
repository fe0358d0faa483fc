package io.afterword.core.internal.mariadb;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Describes a table from information_schema. */
final class MariaDbTables {
  private static final String THIS_TABLE = " WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?";

  /** What a virtual column may use beside its row, as the server spells it back. */
  private static final Pattern VOLATILE =
      Pattern.compile(
          "@|\\b(?:current_\\w+|cur(?:date|time)|sysdate|utc_\\w+|rand|random_bytes|uuid\\w*|sys_guid|connection_id|\\w*user|database|from_unixtime)\\(|\\bunix_timestamp\\(\\)");

  private MariaDbTables() {}

  static Optional<Table> describe(Session session, String name) throws SQLException {
    Optional<String[]> found =
        InformationSchema.first(
            session,
            "SELECT TABLE_NAME, ENGINE, CREATE_OPTIONS FROM information_schema.TABLES" + THIS_TABLE,
            row -> new String[] {row.getString(1), row.getString(2), row.getString(3)},
            name);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    List<String> constrained =
        InformationSchema.query(
            session,
            """
            SELECT COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE %s
            UNION SELECT REFERENCED_COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE
            WHERE TABLE_SCHEMA = DATABASE() AND REFERENCED_TABLE_NAME = ?
            """
                .formatted(THIS_TABLE),
            row -> row.getString(1).toLowerCase(Locale.ROOT),
            name,
            name);
    Set<String> noPad = collationsWithoutPadding(session, name);
    List<Column> columns = new ArrayList<>();
    InformationSchema.query(
        session,
        "SELECT * FROM information_schema.COLUMNS"
            + THIS_TABLE
            + " AND NOT GENERATION_EXPRESSION <=> 'ROW END' ORDER BY ORDINAL_POSITION",
        row -> columns.add(column(row, constrained, noPad, columns)),
        name);
    List<Column> key =
        InformationSchema.query(
                session,
                "SELECT COLUMN_NAME FROM information_schema.STATISTICS"
                    + THIS_TABLE
                    + " AND INDEX_NAME = 'PRIMARY' ORDER BY SEQ_IN_INDEX",
                row -> row.getString(1),
                name)
            .stream()
            .flatMap(part -> columns.stream().filter(column -> column.name().equals(part)))
            .toList();
    String exactName = found.get()[0];
    return Optional.of(
        new Table(
            exactName,
            MariaDbDialect.quote(exactName),
            found.get()[1],
            String.valueOf(found.get()[2]).contains("partitioned"),
            columns,
            key,
            new ForeignKeys(session).above(exactName)));
  }

  /** The primary key, or else a unique key of NOT NULL columns, which the database shows as one. */
  static List<Column> uniqueKey(Session session, Table table) throws SQLException {
    List<String> names =
        InformationSchema.query(
            session,
            "SELECT COLUMN_NAME FROM information_schema.COLUMNS"
                + THIS_TABLE
                + " AND COLUMN_KEY = 'PRI'",
            row -> row.getString(1),
            table.name());
    return table.columns().stream().filter(column -> names.contains(column.name())).toList();
  }

  /** Asks how the table's collations compare, since their names do not always tell. */
  private static Set<String> collationsWithoutPadding(Session session, String table)
      throws SQLException {
    Set<String> found = new HashSet<>();
    for (String collation :
        InformationSchema.query(
            session,
            "SELECT DISTINCT COLLATION_NAME FROM information_schema.COLUMNS"
                + THIS_TABLE
                + " AND COLLATION_NAME IS NOT NULL",
            row -> row.getString(1),
            table)) {
      String same =
          ColumnSql.collated("'a'", collation) + " = " + ColumnSql.collated("'a '", collation);
      if (session.number("SELECT " + same) == 0) {
        found.add(collation);
      }
    }
    return found;
  }

  private static Column column(
      ResultSet row, List<String> constrained, Set<String> noPad, List<Column> earlier)
      throws SQLException {
    String name = row.getString("COLUMN_NAME");
    String type = row.getString("DATA_TYPE");
    String collation = row.getString("COLLATION_NAME");
    Map<Trait, Boolean> traits =
        Map.of(
            Trait.NULLABLE,
            row.getString("IS_NULLABLE").equals("YES"),
            Trait.UNSIGNED,
            type.equals("bit") || row.getString("COLUMN_TYPE").contains(" unsigned"),
            Trait.GENERATED,
            row.getString("IS_GENERATED").equals("ALWAYS"),
            Trait.INVISIBLE,
            row.getString("EXTRA").contains("INVISIBLE"),
            Trait.NO_PAD,
            noPad.contains(collation),
            Trait.VOLATILE,
            isVolatile(row.getString("GENERATION_EXPRESSION"), earlier),
            Trait.AUTO_UPDATED,
            row.getString("EXTRA").contains("on update")
                || "ROW START".equals(row.getString("GENERATION_EXPRESSION")),
            Trait.CONSTRAINED,
            constrained.contains(name.toLowerCase(Locale.ROOT)));
    return MariaDbTypes.column(
        name,
        row.getString("COLUMN_TYPE"),
        collation,
        traits.keySet().stream()
            .filter(trait -> traits.getOrDefault(trait, false))
            .collect(toSet()));
  }

  /** A generated column can name only earlier ones. */
  private static boolean isVolatile(@Nullable String expression, List<Column> earlier) {
    return expression != null
        && (VOLATILE.matcher(expression.replaceAll("'(?:[^'\\\\]|\\\\.)*+'|`[^`]*+`", "")).find()
            || earlier.stream()
                .anyMatch(
                    column -> column.is(Trait.VOLATILE) && expression.contains(column.sql())));
  }
}
