package io.afterword.dashboard;

import static io.afterword.dashboard.Shop.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.TestDatabase;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MetricsTest {
  @AutoClose private static final Shop SHOP = new Shop(TestDatabase.h2());
  @AutoClose private static final Dashboard DASHBOARD = SHOP.dashboard().start();
  private static String scrape;

  @BeforeAll
  static void handleOneRowAndFailAnother() {
    SHOP.handle(424_242_421, "good");
    SHOP.handle(424_242_422, "bad secret");
    soon()
        .untilAsserted(
            () -> {
              scrape = new Client(DASHBOARD).get("/metrics").body();
              assertThat(scrape)
                  .contains("afterword_runs_total{status=\"dead\",trigger=\"shout\"} 1.0");
            });
  }

  @Test
  void theScrapeCountsWhatHappened() {
    assertThat(scrape.lines())
        .contains(
            "afterword_database_up 1.0",
            "afterword_runs_total{status=\"done\",trigger=\"shout\"} 1.0",
            "afterword_failed_attempts_total{trigger=\"shout\"} 2.0",
            "afterword_dead_letters{trigger=\"shout\"} 1.0",
            "afterword_state{state=\"running\",trigger=\"shout\"} 1.0",
            "afterword_state{state=\"paused\",trigger=\"shout\"} 0.0",
            "afterword_call_seconds_count{trigger=\"shout\"} 3",
            "afterword_latency_seconds_bucket{trigger=\"shout\",le=\"+Inf\"} 2");
  }

  @Test
  void noLabelHoldsAKeyOrAnError() {
    assertThat(scrape).doesNotContain("\"42424242", "secret");
    assertThat(matches("\\w+(?==\")", scrape)).containsOnly("trigger", "status", "state", "le");
  }

  @Test
  void aRegistryThatIsBoundLaterGetsTheGaugesToo() {
    SimpleMeterRegistry registry = new SimpleMeterRegistry();

    SHOP.metrics.bindTo(registry);

    assertThat(registry.get("afterword.dead.letters").gauge().value()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"config/alerts.yml", "docs/monitoring.md"})
  void everyMetricThatIsMentionedExists(String file) throws IOException {
    String text = Files.readString(Path.of(System.getProperty("afterword.root"), file));

    assertThat(matches("afterword_\\w+", text))
        .isNotEmpty()
        .isSubsetOf(matches("afterword_\\w+", scrape));
  }

  private static List<String> matches(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(MatchResult::group).toList();
  }
}
