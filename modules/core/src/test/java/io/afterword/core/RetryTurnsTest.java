package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class RetryTurnsTest extends EngineCase {
  @Test
  void olderRowsThatAreRefusedAgainAndAgainKeepNoOtherFromItsRetry() {
    Set<Long> asked = ConcurrentHashMap.newKeySet();
    start(
        sums()
            .handle(
                change -> {
                  Thread.sleep(50);
                  clock.advance(Duration.ofMinutes(1));
                  return asked.add(id(change)) || id(change) <= 50
                      ? Outcome.unavailable("HTTP 429")
                      : add(change);
                }),
        settings().mailboxes(1).concurrency(1).breaker(false));
    insertRange(1, 51);

    eventually(() -> assertThat(count("sums WHERE total IS NOT NULL")).isOne());
  }
}
