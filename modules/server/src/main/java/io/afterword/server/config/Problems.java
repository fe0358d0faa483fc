package io.afterword.server.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** What is wrong with one file. A key keeps its first problem: later ones follow from it. */
final class Problems {
  private record Problem(Place place, String text) {}

  private final Map<String, Problem> byKey = new LinkedHashMap<>();

  void add(Place place, String key, String problem) {
    byKey.putIfAbsent(key, new Problem(place, key + ": " + problem));
  }

  void throwAny() {
    if (!byKey.isEmpty()) {
      throw new BadFileException(
          byKey.values().stream()
              .sorted(Comparator.comparing(Problem::place, Place.ORDER))
              .map(problem -> problem.place() + ": " + problem.text())
              .toList());
    }
  }

  /** The nearest valid word if one is near, or else all of them. */
  static String suggestion(String found, Collection<String> valid) {
    String word = found.toLowerCase(Locale.ROOT);
    ToIntFunction<String> distance =
        candidate -> LevenshteinDistance.getDefaultInstance().apply(word, candidate);
    return valid.stream()
        .min(Comparator.comparingInt(distance))
        .filter(nearest -> distance.applyAsInt(nearest) <= Math.max(2, word.length() / 3))
        .map(nearest -> "did you mean " + nearest + "?")
        .orElse("expected one of " + String.join(", ", valid));
  }
}
