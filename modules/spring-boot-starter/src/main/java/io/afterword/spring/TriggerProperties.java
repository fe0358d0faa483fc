package io.afterword.spring;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.StartupException;
import io.afterword.core.TriggerSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * {@link TriggerSettings} as properties. One that is not set is null.
 *
 * @param concurrency Most calls in flight, over the whole cluster.
 * @param timeout How long one call may take.
 * @param service Triggers that name the same service share their limits and breaker.
 * @param breaker Whether calls stop, but for probes, while the service is unavailable.
 * @param latestOnly Whether to skip a change when a later one of its row is known.
 * @param delay Least time between a change's capture and its call.
 * @param expiry Time after its capture at which a change ends without a call.
 * @param priority SQL expression on NEW; changes with higher values go first.
 * @param orderBy SQL expression on NEW; changes with one value run one at a time, in order.
 * @param clearOnChange Whether changing a watched column also sets the written ones to NULL.
 * @param strict Whether a dead letter holds up its row's later changes.
 * @param manual Whether nothing is handled until the engine is drained.
 * @param maxDepth How many write-backs in a row are taken for a cycle.
 * @param mailboxes How many mailboxes share the rows. It is fixed once installed.
 */
public record TriggerProperties(
    @Nullable Integer concurrency,
    @Nullable Duration timeout,
    @Nullable Retry retry,
    @Nullable Rate rate,
    @Nullable String service,
    @Nullable Boolean breaker,
    @Nullable Boolean latestOnly,
    @Nullable Debounce debounce,
    @Nullable Duration delay,
    @Nullable Duration expiry,
    @Nullable String priority,
    @Nullable String orderBy,
    @Nullable Batch batch,
    @Nullable Boolean clearOnChange,
    @Nullable Boolean strict,
    @Nullable Boolean manual,
    @Nullable Integer maxDepth,
    @Nullable Integer mailboxes,
    @Nullable Retention retention) {
  /**
   * @param attempts How many failed calls make a dead letter.
   * @param minBackoff Shortest pause before a retry.
   * @param maxBackoff Longest pause before a retry.
   */
  public record Retry(
      @Nullable Integer attempts, @Nullable Duration minBackoff, @Nullable Duration maxBackoff) {
    TriggerSettings over(TriggerSettings base) {
      return new Overlay<>(base)
          .with(attempts, TriggerSettings::attempts)
          .with(minBackoff, TriggerSettings::minBackoff)
          .with(maxBackoff, TriggerSettings::maxBackoff)
          .result();
    }
  }

  /**
   * @param calls Most calls in any period.
   * @param period Length of the period.
   */
  public record Rate(@Nullable Long calls, @Nullable Duration period) {
    TriggerSettings over(TriggerSettings base, String path) {
      return base.rate(
          needed(calls, base.rate().map(TriggerSettings.Rate::calls), path + ".calls"),
          needed(period, base.rate().map(TriggerSettings.Rate::period), path + ".period"));
    }
  }

  /**
   * @param quiet How long a row must have been quiet before its last change is delivered.
   * @param maxWait Longest wait in all.
   */
  public record Debounce(@Nullable Duration quiet, @Nullable Duration maxWait) {
    TriggerSettings over(TriggerSettings base, String path) {
      return base.debounce(
          needed(quiet, base.debounce().map(TriggerSettings.Debounce::quiet), path + ".quiet"),
          needed(
              maxWait, base.debounce().map(TriggerSettings.Debounce::maxWait), path + ".max-wait"));
    }
  }

  /**
   * @param size Most changes in one call of a batch handler.
   * @param maxWait Longest wait for a batch to fill.
   */
  public record Batch(@Nullable Integer size, @Nullable Duration maxWait) {
    TriggerSettings over(TriggerSettings base) {
      TriggerSettings.Batch old = base.batch().orElse(TriggerSettings.Batch.DEFAULT);
      return base.batch(
          requireNonNullElse(size, old.size()), requireNonNullElse(maxWait, old.maxWait()));
    }
  }

  /**
   * @param age How long history is kept.
   * @param runs About how many runs are kept at most.
   * @param bytes The most captured values that history keeps. By default 4 GiB for a repeatable
   *     trigger, and 32 MiB for any other.
   */
  public record Retention(@Nullable Duration age, @Nullable Long runs, @Nullable DataSize bytes) {
    TriggerSettings over(TriggerSettings base) {
      TriggerSettings.Retention old = base.retention();
      TriggerSettings settings =
          base.retention(requireNonNullElse(age, old.age()), requireNonNullElse(runs, old.runs()));
      return bytes == null ? settings : settings.retentionBytes(bytes.toBytes());
    }
  }

  TriggerSettings over(TriggerSettings base, String path) {
    return new Overlay<>(base)
        .with(concurrency, TriggerSettings::concurrency)
        .with(timeout, TriggerSettings::timeout)
        .with(retry, (settings, given) -> given.over(settings))
        .with(rate, (settings, given) -> given.over(settings, path + ".rate"))
        .with(service, TriggerSettings::service)
        .with(breaker, TriggerSettings::breaker)
        .with(latestOnly, TriggerSettings::latestOnly)
        .with(debounce, (settings, given) -> given.over(settings, path + ".debounce"))
        .with(delay, TriggerSettings::delay)
        .with(expiry, TriggerSettings::expiry)
        .with(priority, TriggerSettings::priority)
        .with(orderBy, TriggerSettings::orderBy)
        .with(batch, (settings, given) -> given.over(settings))
        .with(clearOnChange, TriggerSettings::clearOnChange)
        .with(strict, TriggerSettings::strict)
        .with(manual, TriggerSettings::manual)
        .with(maxDepth, TriggerSettings::maxDepth)
        .with(mailboxes, TriggerSettings::mailboxes)
        .with(retention, (settings, given) -> given.over(settings))
        .result();
  }

  private static <V> V needed(@Nullable V own, Optional<V> inherited, String property) {
    return Optional.ofNullable(own)
        .or(() -> inherited)
        .orElseThrow(() -> new StartupException(List.of(property + " has no default; set it too")));
  }
}
