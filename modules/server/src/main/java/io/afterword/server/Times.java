package io.afterword.server;

import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;

/** Times as operators type and read them. */
final class Times {
  private static final Pattern SPAN = Pattern.compile("([0-9]{1,9}) ?(ms|s|m|h|d)");
  private static final Map<String, ChronoUnit> UNITS =
      Map.of(
          "ms",
          ChronoUnit.MILLIS,
          "s",
          ChronoUnit.SECONDS,
          "m",
          ChronoUnit.MINUTES,
          "h",
          ChronoUnit.HOURS,
          "d",
          ChronoUnit.DAYS);

  private Times() {}

  static Duration duration(String text) {
    Matcher span = SPAN.matcher(text.strip());
    if (!span.matches()) {
      throw new CommandLine.TypeConversionException(
          "expected a time with its unit, such as 500ms, 30s, 10m, 2h or 7d, found '" + text + "'");
    }
    return Duration.of(Long.parseLong(span.group(1)), UNITS.get(span.group(2)));
  }

  /** A time of day needs its zone: a guess could discard or repeat the wrong hour's work. */
  static Instant instant(String text) {
    String given = text.strip();
    if (SPAN.matcher(given).matches()) {
      return Instant.now().minus(duration(given));
    }
    try {
      return OffsetDateTime.parse(
              given.length() == 10 ? given + "T00:00Z" : given.replace(' ', 'T'))
          .toInstant();
    } catch (DateTimeParseException e) {
      throw new CommandLine.TypeConversionException(
          "expected a time with its zone (2025-03-01T14:00Z, 2025-03-01T15:00+01:00), a date in UTC (2025-03-01) or an age (2h), found '"
              + text
              + "'");
    }
  }

  static String show(Instant time) {
    return time.truncatedTo(ChronoUnit.SECONDS).toString();
  }

  static String show(Duration span) {
    if (span.toSeconds() < 10) {
      return span.toMillis() + "ms";
    } else if (span.toMinutes() < 2) {
      return span.toSeconds() + "s";
    } else if (span.toHours() < 2) {
      return span.toMinutes() + "m";
    }
    return span.toDays() < 2 ? span.toHours() + "h" : span.toDays() + "d";
  }
}
