package io.afterword.core.internal.schema;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The part of {@link WireValues} that is about dates and times. It takes no ambiguous form. */
final class WireTimes {
  private static final String CLOCK = "\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,9})?)?";
  private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
  private static final Pattern TIME = Pattern.compile("-?\\d{1,3}:\\d\\d(:\\d\\d(\\.\\d{1,9})?)?");
  private static final Pattern LOCAL = Pattern.compile(DATE + "([ T]" + CLOCK + ")?");
  private static final Pattern WITH_OFFSET =
      Pattern.compile(
          "(?i)(%s)[ T](%s) ?(?:Z|UTC|GMT|([+-]\\d\\d(?::?\\d\\d){0,2}))(?:\\[[^]]+])?"
              .formatted(DATE, CLOCK));
  private static final DateTimeFormatter HTTP_DATE =
      DateTimeFormatter.RFC_1123_DATE_TIME.withResolverStyle(ResolverStyle.STRICT);

  /** In 2106. A server older than 11.5 refuses what is past 2038 itself. */
  private static final long LAST_TIMESTAMP = 0xFFFF_FFFFL;

  private WireTimes() {}

  static String date(Object value) {
    return inForm(value, DATE);
  }

  static String time(Object value) {
    if (!(value instanceof Duration duration)) {
      return inForm(value, TIME);
    }
    Duration size = duration.abs();
    return String.format(
        Locale.ROOT,
        "%s%02d:%02d:%02d.%09d",
        duration.isNegative() ? "-" : "",
        size.toHours(),
        size.toMinutesPart(),
        size.toSecondsPart(),
        size.toNanosPart());
  }

  /** A DATETIME has no zone, so a point in time is stored as UTC. */
  static String dateTime(Object value) {
    return inForm(
        isLocal(value) ? value : LocalDateTime.ofInstant(instant(value), ZoneOffset.UTC), LOCAL);
  }

  static String timestamp(Column column, Object value) {
    if (value.toString().startsWith(ColumnKind.ZERO_TIMESTAMP)) {
      return "0";
    } else if (isLocal(value)) {
      throw new Unfit("it has no time zone; give an Instant, or ISO text with an offset");
    }
    Instant instant = instant(value);
    if (column.is(Column.Trait.UNIX_TIME)) {
      instant = instant.truncatedTo(ChronoUnit.MICROS); // MariaDB would round the rest.
      if (instant.equals(Instant.EPOCH)) {
        throw new Unfit("MariaDB takes the first instant of 1970 for its zero timestamp");
      } else if (instant.getEpochSecond() < 0 || instant.getEpochSecond() > LAST_TIMESTAMP) {
        throw new Unfit("it is out of range");
      }
    }
    return BigDecimal.valueOf(instant.getEpochSecond())
        .add(BigDecimal.valueOf(instant.getNano(), 9))
        .toPlainString();
  }

  private static boolean isLocal(Object value) {
    return LOCAL.matcher(value.toString().strip()).matches();
  }

  private static String inForm(Object value, Pattern form) {
    String text = value.toString().strip();
    if (!form.matcher(text).matches()) {
      throw new Unfit("it is not in the column's ISO form");
    }
    return text.replace('T', ' ');
  }

  private static Instant instant(Object value) {
    if (value instanceof Instant instant) {
      return instant;
    }
    String text = value.toString().strip();
    Matcher iso = WITH_OFFSET.matcher(text);
    if (!iso.matches()) {
      return HTTP_DATE.parse(text, Instant::from);
    }
    return LocalDateTime.parse(iso.group(1) + "T" + iso.group(2))
        .toInstant(iso.group(3) == null ? ZoneOffset.UTC : ZoneOffset.of(iso.group(3)));
  }
}
