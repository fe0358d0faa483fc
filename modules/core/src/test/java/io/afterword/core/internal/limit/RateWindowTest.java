package io.afterword.core.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.TriggerSettings.Rate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RateWindowTest {
  @ParameterizedTest
  @CsvSource({"1,1", "20,1", "1000,1", "7,2", "100,60", "997,60", "10,3600", "1000,86400"})
  void twoNodesThatTradeUnitsNeverExceedTheRateAndComeCloseToIt(int calls, long seconds) {
    Rate rate = new Rate(calls, Duration.ofSeconds(seconds));
    long period = rate.period().toNanos();
    RateWindow[] nodes = {
      new RateWindow(rate, Duration.ZERO, 0), new RateWindow(rate, Duration.ZERO, 0)
    };
    long units = nodes[0].units();
    long step = period / calls / 50;
    Random random = new Random(calls);
    long[] target = {units, 0};
    long[] granted = new long[2];
    List<Long> starts = new ArrayList<>();
    for (long now = 0; now < 20 * period; now += step) {
      if (random.nextLong(5 * nodes[0].length().toNanos()) < step) {
        target[0] = random.nextLong(units + 1);
        target[1] = units - target[0];
      }
      for (int node = 0; node < 2; node++) {
        long held = Math.max(granted[1 - node], nodes[1 - node].used(now));
        granted[node] = Math.min(target[node], units - held);
        if (nodes[node].waitFor(granted[node], now) == 0) {
          nodes[node].take(granted[node], now);
          starts.add(now);
        }
      }
    }
    for (int i = calls; i < starts.size(); i++) {
      assertThat(starts.get(i) - starts.get(i - calls)).isGreaterThanOrEqualTo(period);
    }
    assertThat(starts.size()).isGreaterThan(20 * calls * 3 / 4);
  }
}
