package io.afterword.core.internal.mariadb;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.ColumnKind;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a type as the server spells it, such as {@code decimal(9,6) unsigned}. */
final class MariaDbTypes {
  private static final Pattern TYPE = Pattern.compile("(\\w+)(?:\\((\\d+)(?:,(\\d+))?\\))?");

  private static final Map<String, Trait> TRAITS =
      Map.of(
          "enum", Trait.LABELLED,
          "set", Trait.LABELLED,
          "year", Trait.YEAR,
          "bit", Trait.BITS,
          "timestamp", Trait.UNIX_TIME);

  private MariaDbTypes() {}

  static Column column(String name, String type, @Nullable String collation, Set<Trait> traits) {
    Matcher parts = TYPE.matcher(type);
    if (!parts.lookingAt()) {
      throw new IllegalArgumentException("Column " + name + " has the unknown type " + type);
    }
    String base = parts.group(1);
    ColumnKind kind = kind(base, collation);
    Set<Trait> all = new HashSet<>(traits);
    Stream.ofNullable(TRAITS.get(base)).forEach(all::add);
    if (base.equals("tinyint") || type.equals("bit(1)")) {
      all.add(Trait.FLAG);
    }
    return new Column(
        name,
        MariaDbDialect.quote(name),
        kind,
        type,
        base.endsWith("char") ? Long.parseLong(requireNonNullElse(parts.group(2), "0")) : 0,
        Integer.parseInt(requireNonNullElse(parts.group(3), "0")),
        kind == ColumnKind.TEXT ? collation : null,
        all);
  }

  private static ColumnKind kind(String base, @Nullable String collation) {
    return switch (base) {
      case "tinyint", "smallint", "mediumint", "int", "bigint", "bit", "year" -> ColumnKind.INTEGER;
      case "decimal" -> ColumnKind.DECIMAL;
      case "float" -> ColumnKind.FLOAT;
      case "double" -> ColumnKind.DOUBLE;
      case "date" -> ColumnKind.DATE;
      case "time" -> ColumnKind.TIME;
      case "datetime" -> ColumnKind.DATETIME;
      case "timestamp" -> ColumnKind.TIMESTAMP;
      case "vector" -> ColumnKind.VECTOR;
      case "enum", "set", "uuid", "inet4", "inet6" -> ColumnKind.TEXT;
      default ->
          collation == null || collation.equals("binary") ? ColumnKind.BINARY : ColumnKind.TEXT;
    };
  }
}
