package io.afterword.internal;

import static java.time.ZoneOffset.UTC;

import io.afterword.Outcome;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What a reply that is no success means by default, to a webhook and to a Java handler alike. */
public final class HttpReplies {
  private static final long LONGEST_PAUSE_MILLIS = Duration.ofDays(1).toMillis();

  /** The three forms of an HTTP date, without the day's name. A short year is from 1990 to 2089. */
  private static final List<DateTimeFormatter> DATES =
      List.of(
          DateTimeFormatter.RFC_1123_DATE_TIME,
          new DateTimeFormatterBuilder()
              .appendPattern("dd-MMM-")
              .appendValueReduced(ChronoField.YEAR, 2, 4, 1990)
              .appendPattern(" HH:mm:ss 'GMT'")
              .toFormatter(Locale.US)
              .withZone(UTC),
          DateTimeFormatter.ofPattern("MMM d HH:mm:ss uuuu", Locale.US).withZone(UTC));

  private HttpReplies() {}

  /** The pause counts unless the outcome is a failure for good. */
  public static Outcome outcome(int status, String reason, Duration pause) {
    if (meansUnavailable(status)) {
      return Outcome.unavailable(reason, pause);
    }
    return usesAnAttempt(status) ? Outcome.retry(reason, pause) : Outcome.fail(reason);
  }

  public static boolean usesAnAttempt(int status) {
    return status == 408
        || status == 409
        || status == 425
        || (status / 100 == 5 && !meansUnavailable(status));
  }

  public static boolean meansUnavailable(int status) {
    return status == 401 || status == 429 || status == 503;
  }

  /** How long a {@code Retry-After} header asks us to wait; zero if it does not say. */
  public static Duration pause(@Nullable String retryAfter) {
    String asked = retryAfter == null ? "0" : retryAfter.strip();
    long millis =
        asked.matches("\\d+(\\.\\d+)?")
            ? (long) (Double.parseDouble(asked) * 1000)
            : millisUntil(asked.replaceFirst("^\\p{Alpha}+,? +", "").replaceAll(" +", " "));
    return Duration.ofMillis(Math.max(0, Math.min(millis, LONGEST_PAUSE_MILLIS)));
  }

  private static long millisUntil(String date) {
    for (DateTimeFormatter form : DATES) {
      try {
        return Duration.between(Instant.now(), form.parse(date, Instant::from)).toMillis();
      } catch (DateTimeException inAnotherForm) {
        // The next may fit.
      }
    }
    return 0;
  }
}
