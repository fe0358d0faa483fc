package io.afterword.core.internal.admin;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.afterword.Row;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.FormerSpellings;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.schema.WireValues;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The row that an operator has named.
 *
 * @param spellings the texts that its runs may be stored under
 * @param current its captured and written columns; null if it does not exist
 */
record RowRef(RowKey key, long hash, Set<String> spellings, @Nullable Row current) {
  private static final Pattern PART = Pattern.compile("((?:[^,\\\\]++|\\\\.)*+),", Pattern.DOTALL);

  /** The key is given as {@link io.afterword.core.Operations} describes. */
  static RowRef find(InstalledTrigger trigger, List<Object> given) {
    Definition definition = trigger.fittingPart();
    RowKey wire = wire(definition.table(), given);
    return trigger
        .sessions()
        .transaction(session -> read(session, trigger.stores(), definition, wire));
  }

  private static RowRef read(Session session, Stores stores, Definition definition, RowKey wire)
      throws SQLException {
    Dialect dialect = stores.dialect();
    TableRows.Identity identity = dialect.rows(definition).identify(session, wire);
    RowKey named = identity.key();
    if (named.parts().contains(null)) {
      throw malformed(definition.table(), "a value that its column cannot hold");
    }
    Row current =
        dialect.rows(definition.capturingWrites()).read(session, named, null).orElse(null);
    // The table may spell the key in another letter case.
    List<Column> columns = definition.table().key();
    List<String> parts = new ArrayList<>(named.parts());
    for (int i = 0; current != null && i < parts.size(); i++) {
      if (columns.get(i).kind() == ColumnKind.TEXT) {
        parts.set(i, String.valueOf(current.get(columns.get(i).name())));
      }
    }
    RowKey key = new RowKey(parts);
    Set<String> spellings = new HashSet<>(List.of(key.text(), named.text()));
    if (stores.notes().hasBeenRehashed(session, definition.mailboxIds().trigger())) {
      spellings.addAll(FormerSpellings.of(key, columns));
    }
    return new RowRef(key, identity.hash(), Set.copyOf(spellings), current);
  }

  static RowKey wire(Table table, List<Object> given) {
    List<Column> columns = table.key();
    List<?> values =
        columns.size() > 1 && given.size() == 1 && given.get(0) instanceof String text
            ? PART.matcher(text + ",")
                .results()
                .map(part -> part.group(1).replaceAll("(?s)\\\\(.)", "$1"))
                .toList()
            : given;
    if (values.size() != columns.size()) {
      throw malformed(table, values.size() + " values");
    }
    try {
      return new RowKey(
          IntStream.range(0, columns.size())
              .mapToObj(i -> wire(columns.get(i), values.get(i)))
              .toList());
    } catch (IllegalArgumentException e) {
      throw malformed(table, "a value of another type. " + e.getMessage());
    }
  }

  private static String wire(Column column, Object given) {
    Object value = given;
    if (given instanceof String typed && column.kind() != ColumnKind.TEXT) {
      String text = typed.strip();
      if (column.kind() == ColumnKind.BINARY) {
        String digits = text.replaceFirst("^0[xX]", "").replace("-", "");
        if (!digits.matches("\\p{XDigit}*") || digits.length() % 2 != 0) {
          throw new IllegalArgumentException("Give " + column.name() + " in hexadecimal");
        }
        value = HexFormat.of().parseHex(digits);
      } else if (column.kind() == ColumnKind.TIMESTAMP && text.matches("\\d{1,12}(\\.\\d{1,9})?")) {
        value = requireNonNull(ColumnKind.TIMESTAMP.decode(text));
      } else {
        value = text;
      }
    }
    return WireValues.encodeKey(column, value);
  }

  private static IllegalArgumentException malformed(Table table, String found) {
    String key = table.key().stream().map(Column::name).collect(joining(", "));
    return new IllegalArgumentException(
        "Expected a key of table %s, which is (%s); found %s".formatted(table.name(), key, found));
  }
}
