package io.afterword.core.internal.limit;

import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.util.Micros;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.TimeMeter;
import java.time.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The limits of a node that is not clustered: the whole of the service's. */
public final class LocalLimits implements Limits {
  private final TimeMeter time;
  private final int concurrency;
  private final @Nullable Bucket bucket;

  public LocalLimits(TriggerSettings settings, Clock clock) {
    this.time =
        new TimeMeter() {
          @Override
          public long currentTimeNanos() {
            return Micros.now(clock) * 1000;
          }

          @Override
          public boolean isWallClockBased() {
            return true;
          }
        };
    this.concurrency = settings.concurrency();
    this.bucket = settings.rate().map(this::bucket).orElse(null);
  }

  @Override
  public boolean hasSlot(int inFlight) {
    return inFlight < concurrency;
  }

  @Override
  public long waitForToken() {
    long nanos = bucket == null ? 0 : bucket.estimateAbilityToConsume(1).getNanosToWaitForRefill();
    return nanos == 0 ? 0 : nanos / 1000 + 1;
  }

  @Override
  public void take() {
    if (bucket != null) {
      bucket.consumeIgnoringRateLimits(1);
    }
  }

  /**
   * Calls are spread evenly. The small burst, which makes up for late timers, comes out of the
   * refill, and the period is 1% longer, so that no window at the service holds more than the
   * limit.
   */
  private Bucket bucket(TriggerSettings.Rate rate) {
    long burst = Math.max(1, rate.calls() / 100);
    Duration period = rate.period().plus(rate.period().dividedBy(100));
    return Bucket.builder()
        .withCustomTimePrecision(time)
        .addLimit(limit -> limit.capacity(burst).refillGreedy(rate.calls() - burst + 1, period))
        .build();
  }
}
