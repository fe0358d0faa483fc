package io.afterword.core.internal.postgres;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.ColumnKind;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a type as the server spells it, such as {@code numeric(9,6)}. A domain's is its base. */
final class PostgresTypes {
  private static final Pattern MODIFIER = Pattern.compile("\\((\\d+)(?:,(-?\\d+))?\\)");
  private static final Set<String> STRINGS = Set.of("text", "character varying", "bpchar");
  private static final Set<ColumnKind> UNBOUNDED =
      Set.of(
          ColumnKind.DECIMAL,
          ColumnKind.FLOAT,
          ColumnKind.DOUBLE,
          ColumnKind.DATE,
          ColumnKind.DATETIME,
          ColumnKind.TIMESTAMP);

  /** The last two would cut a longer value short in silence. */
  private static final Map<String, Long> LENGTHS = Map.of("uuid", 36L, "name", 63L, "\"char\"", 1L);

  /** The server has no year 0, and no sign before a year. */
  private static final DateTimeFormatter INSTANT =
      new DateTimeFormatterBuilder()
          .appendValue(ChronoField.YEAR_OF_ERA, 4, 9, SignStyle.NORMAL)
          .appendPattern("-MM-dd HH:mm:ss.SSSSSS'+00' ")
          .appendText(ChronoField.ERA, Map.of(0L, "BC", 1L, "AD"))
          .toFormatter(Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private PostgresTypes() {}

  /**
   * @param collation its quoted name, if it takes different strings as equal
   */
  static Column column(String name, String type, @Nullable String collation, Set<Trait> traits) {
    String base = unbounded(type);
    Matcher modifier = MODIFIER.matcher(type);
    boolean bounded = modifier.find();
    ColumnKind kind = kind(base);
    Set<Trait> all = new HashSet<>(traits);
    all.add(Trait.TYPED_NULL);
    if (kind == ColumnKind.DECIMAL && !bounded) {
      all.add(Trait.ANY_SCALE);
    } else if (kind == ColumnKind.BOOLEAN) {
      all.add(Trait.FLAG);
    }
    if (UNBOUNDED.contains(kind)) {
      all.add(Trait.UNBOUNDED);
    }
    long length = bounded && STRINGS.contains(base) ? Long.parseLong(modifier.group(1)) : 0;
    return new Column(
        name,
        PostgresDialect.quote(name),
        kind,
        type,
        LENGTHS.getOrDefault(base, length),
        bounded && kind == ColumnKind.DECIMAL
            ? Integer.parseInt(requireNonNullElse(modifier.group(2), "0"))
            : 0,
        collation,
        all);
  }

  /** The type with no limit. A cast to one with a limit would cut a value short in silence. */
  static String unbounded(String type) {
    return MODIFIER
        .matcher(type)
        .replaceFirst("")
        .replaceFirst("^character(?=$|\\[)", "bpchar")
        .replaceFirst("^bit(?=$|\\[)", "varbit");
  }

  /** Whether a plain cast gives the value's text, whatever the session's settings. */
  static boolean hasOneText(Column column) {
    String base = unbounded(column.type());
    return STRINGS.contains(base) || Set.of("uuid", "json", "jsonb").contains(base);
  }

  /** The text that the type's own input takes for a wire value. */
  static @Nullable String input(Column column, @Nullable String wire) {
    if (wire == null) {
      return null;
    } else if (column.kind() == ColumnKind.BINARY) {
      return "\\x" + wire;
    } else if (column.kind() == ColumnKind.TIMESTAMP
        && column.kind().decode(wire) instanceof Instant time) {
      return INSTANT.format(time.truncatedTo(ChronoUnit.MICROS));
    }
    return wire;
  }

  private static ColumnKind kind(String base) {
    return switch (base) {
      case "smallint", "integer", "bigint" -> ColumnKind.INTEGER;
      case "numeric" -> ColumnKind.DECIMAL;
      case "real" -> ColumnKind.FLOAT;
      case "double precision" -> ColumnKind.DOUBLE;
      case "boolean" -> ColumnKind.BOOLEAN;
      case "bytea" -> ColumnKind.BINARY;
      case "date" -> ColumnKind.DATE;
      case "time without time zone" -> ColumnKind.TIME;
      case "timestamp without time zone" -> ColumnKind.DATETIME;
      case "timestamp with time zone" -> ColumnKind.TIMESTAMP;
      default -> ColumnKind.TEXT;
    };
  }
}
