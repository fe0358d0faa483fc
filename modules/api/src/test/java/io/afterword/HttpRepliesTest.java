package io.afterword;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.internal.HttpReplies;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpRepliesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "EEE, dd MMM uuuu HH:mm:ss 'GMT'",
        "EEEE, dd-MMM-uu HH:mm:ss 'GMT'",
        "EEE MMM ppd HH:mm:ss uuuu"
      })
  void retryAfterIsReadInEachFormOfADate(String form) {
    String date =
        DateTimeFormatter.ofPattern(form, Locale.US)
            .format(ZonedDateTime.now(ZoneOffset.UTC).plusHours(2));
    assertThat(HttpReplies.pause(date)).isBetween(Duration.ofHours(1), Duration.ofHours(2));
  }

  @ParameterizedTest
  @CsvSource({"1.5, PT1.5S", "99999999999999999999, P1D", "soon, PT0S", "-3, PT0S", ", PT0S"})
  void aPauseIsFromNothingToADay(String header, Duration pause) {
    assertThat(HttpReplies.pause(header)).isEqualTo(pause);
  }
}
