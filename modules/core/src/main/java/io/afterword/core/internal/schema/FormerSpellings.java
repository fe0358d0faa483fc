package io.afterword.core.internal.schema;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** The texts that a key may have had before the type of one of its columns was altered. */
public final class FormerSpellings {
  private static final int MAX_SCALE = 18;
  private static final int MAX_TIME_SCALE = 6;
  private static final String MIDNIGHT = " 00:00:00";

  private FormerSpellings() {}

  /** Its present text is among them. */
  public static Set<String> of(RowKey key, List<Column> columns) {
    Set<String> texts = new HashSet<>(Set.of(key.text()));
    for (int i = 0; i < key.parts().size(); i++) {
      for (String former : of(key.parts().get(i), columns.get(i))) {
        List<String> parts = new ArrayList<>(key.parts());
        parts.set(i, former);
        texts.add(new RowKey(parts).text());
      }
    }
    return texts;
  }

  private static List<String> of(String part, Column column) {
    return switch (column.kind()) {
      case INTEGER, DECIMAL, TIMESTAMP -> withZeros(part, MAX_SCALE);
      case TIME -> withZeros(part, MAX_TIME_SCALE);
      case DATE -> withZeros(part + MIDNIGHT, MAX_TIME_SCALE);
      case DATETIME ->
          withZeros(part, MAX_TIME_SCALE).stream()
              .flatMap(time -> Stream.of(time, time.replaceFirst(MIDNIGHT + "$", "")))
              .toList();

      case TEXT ->
          column.type().equalsIgnoreCase("uuid")
              ? List.of(part.toUpperCase(Locale.ROOT))
              : List.of();
      default -> List.of();
    };
  }

  /** The value with each number of decimal places that loses no digit. */
  private static List<String> withZeros(String value, int maxScale) {
    String shortest = value.contains(".") ? value.replaceFirst("\\.?0*$", "") : value;
    List<String> texts = new ArrayList<>(List.of(shortest));
    StringBuilder longer = new StringBuilder(shortest.contains(".") ? shortest : shortest + ".");
    while (longer.length() - longer.indexOf(".") <= maxScale) {
      texts.add(longer.append('0').toString());
    }
    return texts;
  }
}
