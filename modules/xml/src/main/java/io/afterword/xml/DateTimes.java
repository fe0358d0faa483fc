package io.afterword.xml;

import static java.time.temporal.ChronoField.DAY_OF_MONTH;
import static java.time.temporal.ChronoField.HOUR_OF_DAY;
import static java.time.temporal.ChronoField.OFFSET_SECONDS;
import static java.time.temporal.ChronoField.YEAR;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a date and time in ISO 8601, or in RFC 822 as an RSS feed has it. */
final class DateTimes {
  /** RFC 822 fixes these. Other abbreviations mean different zones in different countries. */
  private static final Map<String, String> ZONES =
      Map.ofEntries(
          Map.entry("UT", "Z"),
          Map.entry("UTC", "Z"),
          Map.entry("GMT", "Z"),
          Map.entry("EST", "-05"),
          Map.entry("EDT", "-04"),
          Map.entry("CST", "-06"),
          Map.entry("CDT", "-05"),
          Map.entry("MST", "-07"),
          Map.entry("MDT", "-06"),
          Map.entry("PST", "-08"),
          Map.entry("PDT", "-07"));

  private static final Pattern ZONE_NAME = Pattern.compile("\\p{Alpha}{2,3}$");
  private static final String OFFSET = "[ ][XXX][XX][X]";
  private static final int MAX_LENGTH = 100;

  private static final DateTimeFormatter ISO =
      strict(
          builder()
              .append(DateTimeFormatter.ISO_LOCAL_DATE)
              .appendPattern("[['T'][ ]")
              .append(DateTimeFormatter.ISO_LOCAL_TIME)
              .appendPattern(OFFSET + "]")
              .parseDefaulting(HOUR_OF_DAY, 0));

  /** RFC 2822 reads a year of two digits as 1950 to 2049. */
  private static final DateTimeFormatter RFC_822 =
      strict(
          builder()
              .appendPattern("[[EEEE][EEE],[ ]]")
              .appendValue(DAY_OF_MONTH)
              .appendPattern(" [MMMM][MMM] ")
              .appendValueReduced(YEAR, 2, 4, 1950)
              .appendPattern(" H:mm[:ss]" + OFFSET));

  private DateTimes() {}

  /** An {@link Instant} if the text has an offset, and otherwise a {@link LocalDateTime}. */
  static Object parse(String text) {
    TemporalAccessor parsed;
    try {
      parsed = DateTimeFormatter.ISO_DATE_TIME.parse(text.replace(' ', 'T'));
    } catch (DateTimeParseException e) {
      if (text.length() > MAX_LENGTH) {
        throw e;
      }
      parsed = (text.indexOf('-') == "yyyy".length() ? ISO : RFC_822).parse(tidy(text));
    }
    return parsed.isSupported(OFFSET_SECONDS) ? Instant.from(parsed) : LocalDateTime.from(parsed);
  }

  /**
   * An {@link Instant} as the local time in UTC, and any other value as it is. Times are checked
   * and bound in this form, so that they depend on neither the JVM's zone nor the session's.
   */
  static @Nullable Object inUtc(@Nullable Object value) {
    return value instanceof Instant time ? LocalDateTime.ofInstant(time, ZoneOffset.UTC) : value;
  }

  /** With single spaces, no comment at the end, and an offset in place of a zone's name. */
  private static String tidy(String text) {
    String plain = text.replaceAll("\\s+", " ").replaceFirst("(?<=[+-]\\d{4}) ?\\([^()]*\\)$", "");
    return ZONE_NAME
        .matcher(plain)
        .replaceFirst(
            name -> ZONES.getOrDefault(name.group().toUpperCase(Locale.ROOT), name.group()));
  }

  private static DateTimeFormatterBuilder builder() {
    return new DateTimeFormatterBuilder().parseCaseInsensitive();
  }

  private static DateTimeFormatter strict(DateTimeFormatterBuilder form) {
    return form.toFormatter(Locale.US).withResolverStyle(ResolverStyle.STRICT);
  }
}
