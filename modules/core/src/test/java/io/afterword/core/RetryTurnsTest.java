package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class RetryTurnsTest extends EngineCase {
  @Test
  void olderRowsThatAreDueAgainAndAgainKeepNoOtherFromItsRetry() {
    Set<Long> asked = ConcurrentHashMap.newKeySet();
    start(
        sums()
            .handle(
                change -> {
                  Thread.sleep(50);
                  return asked.add(id(change)) || id(change) <= 50
                      ? Outcome.retryAfter(Duration.ofMillis(10))
                      : add(change);
                }),
        settings().mailboxes(1).concurrency(1));
    insertRange(1, 51);

    eventually(() -> assertThat(count("sums WHERE total IS NOT NULL")).isOne());
  }
}
