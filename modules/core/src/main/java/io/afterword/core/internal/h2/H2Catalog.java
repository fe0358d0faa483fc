package io.afterword.core.internal.h2;

import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Reads H2's schema. Its one user has every right, and drift is not watched. */
final class H2Catalog implements Catalog {
  private static final String THIS_TABLE =
      " WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND TABLE_NAME = ?";

  @Override
  public Optional<Table> table(Session session, String name) throws SQLException {
    Optional<String[]> found =
        session.first(
            "SELECT TABLE_NAME, NULLIF(TABLE_TYPE, 'VIEW') FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND UPPER(TABLE_NAME) = UPPER(?) ORDER BY TABLE_NAME = ? DESC",
            row -> new String[] {row.getString(1), row.getString(2)},
            name,
            name);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    String stored = found.get()[0];
    List<Column> columns =
        session.query(
            "SELECT * FROM INFORMATION_SCHEMA.COLUMNS" + THIS_TABLE + " ORDER BY ORDINAL_POSITION",
            H2Catalog::column,
            stored);
    List<String> keyNames =
        session.query(
            """
            SELECT COLUMN_NAME FROM INFORMATION_SCHEMA.KEY_COLUMN_USAGE %1$s AND CONSTRAINT_NAME IN (
              SELECT CONSTRAINT_NAME FROM INFORMATION_SCHEMA.TABLE_CONSTRAINTS %1$s AND CONSTRAINT_TYPE = 'PRIMARY KEY')
            ORDER BY ORDINAL_POSITION
            """
                .formatted(THIS_TABLE),
            row -> H2Dialect.quote(row.getString(1)),
            stored,
            stored);
    List<Column> key =
        keyNames.stream()
            .flatMap(part -> columns.stream().filter(column -> column.sql().equals(part)))
            .toList();
    return Optional.of(
        new Table(
            shown(stored),
            H2Dialect.quote(stored),
            found.get()[1],
            false,
            columns,
            key,
            List.of()));
  }

  @Override
  public List<Hook> hooks(Session session) throws SQLException {
    return session.query(
        "SELECT TRIGGER_NAME, EVENT_OBJECT_TABLE FROM INFORMATION_SCHEMA.TRIGGERS WHERE TRIGGER_SCHEMA = CURRENT_SCHEMA AND LEFT(TRIGGER_NAME, 10) = 'afterword_'",
        row -> new Hook(row.getString(1), shown(row.getString(2)), Definer.PRESENT, false));
  }

  @Override
  public void checkTable(Session session, Definition definition, Consumer<String> problems) {
    for (Column column : definition.captured()) {
      if (Set.of("ARRAY", "ROW", "JAVA_OBJECT").contains(column.type())) {
        problems.accept(
            "column %s is of type %s, which cannot be captured; leave it out"
                .formatted(column.name(), column.type()));
      }
    }
  }

  /** A name that H2 folded to upper case is shown in lower case, as MariaDB would show it. */
  private static String shown(String stored) {
    return stored.equals(stored.toUpperCase(Locale.ROOT))
        ? stored.toLowerCase(Locale.ROOT)
        : stored;
  }

  private static Column column(ResultSet row) throws SQLException {
    String name = row.getString("COLUMN_NAME");
    String type = row.getString("DATA_TYPE").toUpperCase(Locale.ROOT);
    Map<Trait, Boolean> traits =
        Map.of(
            Trait.NULLABLE,
            row.getString("IS_NULLABLE").equals("YES"),
            Trait.GENERATED,
            row.getString("IS_GENERATED").equals("ALWAYS"),
            Trait.AUTO_UPDATED,
            row.getString("COLUMN_ON_UPDATE") != null,
            Trait.FLAG,
            type.equals("BOOLEAN") || type.equals("TINYINT"));
    int scale = type.equals("DECFLOAT") ? 100 : row.getInt("NUMERIC_SCALE");
    return new Column(
        shown(name),
        H2Dialect.quote(name),
        H2Types.kind(type),
        type,
        row.getLong("CHARACTER_MAXIMUM_LENGTH"),
        scale,
        null,
        Trait.among(traits));
  }
}
