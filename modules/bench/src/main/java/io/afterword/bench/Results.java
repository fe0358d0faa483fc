package io.afterword.bench;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/** The figures of every run of one comparison. */
final class Results {
  private static final String RUNS = "runs";
  private static final int MOST_COLUMNS = 10;

  private final String title;
  private final Map<String, List<Map<String, Double>>> runs = new LinkedHashMap<>();

  Results(String title) {
    this.title = title;
  }

  String title() {
    return title;
  }

  Set<String> contenders() {
    return runs.keySet();
  }

  /** NaN if the contender was left out or failed. */
  double median(String contender, String figure) {
    double[] values = sorted(contender, figure);
    int count = values.length;
    return count == 0 ? Double.NaN : (values[(count - 1) / 2] + values[count / 2]) / 2;
  }

  double highest(String contender, String figure) {
    return Arrays.stream(sorted(contender, figure)).max().orElse(Double.NaN);
  }

  /** One contender's median divided by another's. */
  double ratio(String contender, String other, String figure) {
    return median(contender, figure) / median(other, figure);
  }

  void add(String contender, Map<String, Double> figures) {
    runs.computeIfAbsent(contender, name -> new ArrayList<>()).add(figures);
  }

  void remove(String contender) {
    runs.remove(contender);
  }

  boolean isEmpty() {
    return runs.isEmpty();
  }

  String markdown() {
    Set<String> figures = new LinkedHashSet<>();
    runs.values().forEach(all -> all.forEach(run -> figures.addAll(run.keySet())));
    List<String> columns = Stream.concat(Stream.of(RUNS), figures.stream()).toList();
    List<String> contenders = List.copyOf(runs.keySet());
    return "### "
        + title
        + "\n\n"
        + (columns.size() <= MOST_COLUMNS
            ? table(contenders, columns, this::cell)
            : table(columns, contenders, (figure, contender) -> cell(contender, figure)));
  }

  private static String table(
      List<String> rows, List<String> columns, BinaryOperator<String> cell) {
    StringBuilder table = new StringBuilder("| | " + String.join(" | ", columns) + " |\n");
    table.append("|---|" + "--:|".repeat(columns.size()) + "\n");
    for (String row : rows) {
      String cells =
          columns.stream().map(column -> cell.apply(row, column)).collect(joining(" | "));
      table.append("| " + row + " | " + cells + " |\n");
    }
    return table.toString();
  }

  static String inOneLine(Map<String, Double> figures) {
    return figures.entrySet().stream()
        .map(figure -> figure.getKey() + " " + format(figure.getValue()))
        .collect(joining("; "));
  }

  /** Whole numbers from 100 up, and about three digits below. */
  static String format(double value) {
    boolean whole = value >= 100 || value == Math.rint(value);
    return String.format(Locale.ROOT, whole ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f", value);
  }

  private String cell(String contender, String figure) {
    if (figure.equals(RUNS)) {
      return String.valueOf(runs.getOrDefault(contender, List.of()).size());
    }
    double[] values = sorted(contender, figure);
    if (values.length < 2) {
      return values.length == 0 ? "" : format(values[0]);
    }
    return "%s (%s–%s)"
        .formatted(
            format(median(contender, figure)),
            format(values[0]),
            format(values[values.length - 1]));
  }

  private double[] sorted(String contender, String figure) {
    return runs.getOrDefault(contender, List.of()).stream()
        .map(run -> run.get(figure))
        .filter(Objects::nonNull)
        .mapToDouble(Double::doubleValue)
        .sorted()
        .toArray();
  }
}
