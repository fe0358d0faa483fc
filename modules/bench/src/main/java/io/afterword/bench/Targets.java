package io.afterword.bench;

import java.util.ArrayList;
import java.util.List;

/** Measured figures beside what they must reach and what they aim for. */
final class Targets {
  enum Bound {
    AT_LEAST,
    AT_MOST
  }

  private final List<String> rows = new ArrayList<>();

  void add(String what, double measured, Bound bound, double must, double aim) {
    if (!Double.isNaN(measured)) {
      rows.add(
          "| %s | %s | %s | %s |"
              .formatted(
                  what,
                  Results.format(measured),
                  verdict(measured, bound, must),
                  verdict(measured, bound, aim)));
    }
  }

  boolean isEmpty() {
    return rows.isEmpty();
  }

  /** The table of the targets added since the last call. */
  String takeTable() {
    String table =
        "| Target | Measured | Must | Aim |\n|---|--:|---|---|\n" + String.join("\n", rows);
    rows.clear();
    return table;
  }

  private static String verdict(double measured, Bound bound, double limit) {
    if (Double.isNaN(limit)) {
      return "";
    }
    boolean floor = bound == Bound.AT_LEAST;
    boolean met = floor ? measured >= limit : measured <= limit;
    return (floor ? "≥ " : "≤ ") + Results.format(limit) + (met ? ": met" : ": **missed**");
  }
}
