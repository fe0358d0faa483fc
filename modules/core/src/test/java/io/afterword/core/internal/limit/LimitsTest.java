package io.afterword.core.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.TriggerSettings;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitsTest {
  private Instant now = Instant.parse("2026-01-01T00:00:00Z");

  private final Clock clock =
      new Clock() {
        @Override
        public Instant instant() {
          return now;
        }

        @Override
        public ZoneId getZone() {
          return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
          return this;
        }
      };

  @ParameterizedTest
  @CsvSource({"1000,1", "997,60", "6000,60", "3600,3600", "10007,86400"})
  void anUnsharedRateIsNearlyUsedUpAndNeverExceededThoughTheClockMovesInSteps(
      int calls, long seconds) {
    Duration period = Duration.ofSeconds(seconds);
    Limits limits = new Limits(TriggerSettings.defaults().rate(calls, period), clock);
    List<Instant> starts = new ArrayList<>();

    for (int step = 0; step < 5000; step++) {
      while (limits.waitForRate() == 0) {
        limits.take();
        starts.add(now);
      }
      now = now.plus(period.dividedBy(1000));
    }

    assertThat(starts).hasSizeGreaterThan(5 * calls * 9 / 10);
    for (int i = calls; i < starts.size(); i++) {
      assertThat(Duration.between(starts.get(i - calls), starts.get(i))).isGreaterThan(period);
    }
  }
}
