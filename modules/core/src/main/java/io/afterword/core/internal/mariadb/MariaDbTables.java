package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.MariaDbDialect.quote;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.ForeignKey;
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
record MariaDbTables(Session session, String name) {

  /** What a virtual column may use beside its row, as the server spells it back. */
  private static final Pattern VOLATILE =
      Pattern.compile(
          "@|\\b(?:current_\\w+|cur(?:date|time)|sysdate|utc_\\w+|rand|random_bytes|uuid\\w*|sys_guid|connection_id|\\w*user|database|from_unixtime)\\(|\\bunix_timestamp\\(\\)");

  Optional<Table> describe() throws SQLException {
    List<List<String>> found =
        InformationSchema.rows(
            session, select("TABLE_NAME, ENGINE, CREATE_OPTIONS", "TABLES"), name);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    List<String> constrained = constrained();
    Set<String> noPad = collationsWithoutPadding();
    List<Column> columns = new ArrayList<>();
    InformationSchema.query(
        session,
        select("*", "COLUMNS")
            + " AND NOT GENERATION_EXPRESSION <=> 'ROW END' ORDER BY ORDINAL_POSITION",
        row -> columns.add(column(row, constrained, noPad, columns)),
        name);
    List<Column> key =
        texts("COLUMN_NAME", "STATISTICS", "INDEX_NAME = 'PRIMARY' ORDER BY SEQ_IN_INDEX").stream()
            .flatMap(part -> columns.stream().filter(column -> column.name().equals(part)))
            .toList();
    String exact = found.get(0).get(0);
    String engine = found.get(0).get(1);
    boolean partitioned = String.valueOf(found.get(0).get(2)).contains("partitioned");
    List<ForeignKey> cascades = new ForeignKeys(session).above(exact);
    return Optional.of(new Table(exact, quote(exact), engine, partitioned, columns, key, cascades));
  }

  /** The primary key, or else a unique key of NOT NULL columns, which the database shows as one. */
  List<String> uniqueKey() throws SQLException {
    return texts("COLUMN_NAME", "COLUMNS", "COLUMN_KEY = 'PRI'");
  }

  private List<String> constrained() throws SQLException {
    String sql =
        select("COLUMN_NAME", "KEY_COLUMN_USAGE")
            + " UNION SELECT REFERENCED_COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = DATABASE() AND REFERENCED_TABLE_NAME = ?";
    return InformationSchema.query(
        session, sql, row -> row.getString(1).toLowerCase(Locale.ROOT), name, name);
  }

  private List<String> texts(String column, String view, String condition) throws SQLException {
    return InformationSchema.texts(session, select(column, view) + " AND " + condition, name);
  }

  private static String select(String columns, String view) {
    return "SELECT %s FROM information_schema.%s WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?"
        .formatted(columns, view);
  }

  /** Asks how the table's collations compare, since their names do not always tell. */
  private Set<String> collationsWithoutPadding() throws SQLException {
    Set<String> found = new HashSet<>();
    for (String collation :
        texts("DISTINCT COLLATION_NAME", "COLUMNS", "COLLATION_NAME IS NOT NULL")) {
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
    String type = row.getString("COLUMN_TYPE");
    String collation = row.getString("COLLATION_NAME");
    String extra = row.getString("EXTRA");
    String expression = row.getString("GENERATION_EXPRESSION");
    Map<Trait, Boolean> traits =
        Map.of(
            Trait.NULLABLE, row.getString("IS_NULLABLE").equals("YES"),
            Trait.UNSIGNED, row.getString("DATA_TYPE").equals("bit") || type.contains(" unsigned"),
            Trait.GENERATED, row.getString("IS_GENERATED").equals("ALWAYS"),
            Trait.INVISIBLE, extra.contains("INVISIBLE"),
            Trait.NO_PAD, noPad.contains(collation),
            Trait.VOLATILE, isVolatile(expression, earlier),
            Trait.AUTO_UPDATED, extra.contains("on update") || "ROW START".equals(expression),
            Trait.CONSTRAINED, constrained.contains(name.toLowerCase(Locale.ROOT)));
    return MariaDbTypes.column(name, type, collation, Trait.among(traits));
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
