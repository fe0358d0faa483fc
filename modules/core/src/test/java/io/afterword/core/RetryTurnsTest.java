package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RetryTurnsTest extends EngineCase {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void olderRowsThatAreRefusedAgainAndAgainKeepNoOtherFromItsRetry(boolean byRequest) {
    Set<Long> asked = ConcurrentHashMap.newKeySet();
    Outcome refusal =
        byRequest ? Outcome.retryAfter(Duration.ofSeconds(1)) : Outcome.unavailable("HTTP 429");
    start(
        sums()
            .handle(
                change -> {
                  Thread.sleep(50);
                  clock.advance(Duration.ofMinutes(1));
                  return asked.add(id(change)) || id(change) <= 50 ? refusal : add(change);
                }),
        settings().mailboxes(1).concurrency(1).breaker(false));
    insertRange(1, 51);

    eventually(() -> assertThat(count("sums WHERE total IS NOT NULL")).isOne());
  }
}
