package io.afterword.acceptance;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Counts breaches, and keeps the first few of each to investigate. */
public final class Findings {
  private static final int EXAMPLES = 10;

  private final Map<Breach, Long> counts = new EnumMap<>(Breach.class);
  private final List<String> examples = new ArrayList<>();

  void add(Breach breach, String example) {
    if (counts.merge(breach, 1L, Long::sum) <= EXAMPLES) {
      examples.add(label(breach) + ": " + example);
    }
  }

  void addAll(Findings other) {
    other.counts.forEach((breach, count) -> counts.merge(breach, count, Long::sum));
    examples.addAll(other.examples);
  }

  long count(Breach breach) {
    return counts.getOrDefault(breach, 0L);
  }

  boolean isEmpty() {
    return counts.isEmpty();
  }

  @Override
  public String toString() {
    return Arrays.stream(Breach.values())
            .map(breach -> "%,d %s".formatted(count(breach), label(breach)))
            .collect(joining(", "))
        + examples.stream().map(example -> "\n  " + example).collect(joining());
  }

  private static String label(Breach breach) {
    return breach.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
