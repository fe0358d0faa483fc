package io.afterword.core;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * How one trigger's changes are delivered. It is immutable: each method with an argument returns a
 * changed copy. Start-up refuses senseless values and combinations by name.
 */
public final class TriggerSettings extends Copyable<TriggerSettings> {
  private static final TriggerSettings DEFAULTS = new TriggerSettings();

  /** At most this many calls in any period. */
  public record Rate(long calls, Duration period) {}

  /** Wait until a row has been quiet this long, but no longer than {@code maxWait} in all. */
  public record Debounce(Duration quiet, Duration maxWait) {}

  /** Up to this many changes in one call, waiting no longer than {@code maxWait} for them. */
  public record Batch(int size, Duration maxWait) {
    public static final Batch DEFAULT = new Batch(100, Duration.ofMillis(50));
  }

  /** History is kept for this long, and for at most about this many runs. */
  public record Retention(Duration age, long runs) {}

  private int concurrency = 100;
  private Duration timeout = Duration.ofSeconds(30);
  private int attempts = 10;
  private Duration minBackoff = Duration.ofSeconds(1);
  private Duration maxBackoff = Duration.ofMinutes(10);
  private @Nullable Rate rate;
  private @Nullable String service;
  private boolean breaker = true;
  private boolean latestOnly;
  private @Nullable Debounce debounce;
  private Duration delay = Duration.ZERO;
  private @Nullable Duration expiry;
  private @Nullable String priority;
  private @Nullable String orderBy;
  private @Nullable Batch batch;
  private boolean clearOnChange;
  private boolean strict;
  private boolean manual;
  private int maxDepth = 32;
  private int mailboxes = 12;
  private Retention retention = new Retention(Duration.ofDays(7), 10_000_000);
  private OptionalLong retentionBytes = OptionalLong.empty();

  private TriggerSettings() {}

  public static TriggerSettings defaults() {
    return DEFAULTS;
  }

  /** The most calls in flight, over the whole cluster; 100 by default. */
  public TriggerSettings concurrency(int concurrency) {
    return with(copy -> copy.concurrency = concurrency);
  }

  public int concurrency() {
    return concurrency;
  }

  /** How long one call may take; 30 s by default. Time in the queue does not count. */
  public TriggerSettings timeout(Duration timeout) {
    return with(copy -> copy.timeout = requireNonNull(timeout));
  }

  public Duration timeout() {
    return timeout;
  }

  /** How many failed calls make a dead letter; 10 by default. */
  public TriggerSettings attempts(int attempts) {
    return with(copy -> copy.attempts = attempts);
  }

  public int attempts() {
    return attempts;
  }

  /** The shortest pause before a retry; 1 s by default. Pauses double, with jitter. */
  public TriggerSettings minBackoff(Duration minBackoff) {
    return with(copy -> copy.minBackoff = requireNonNull(minBackoff));
  }

  public Duration minBackoff() {
    return minBackoff;
  }

  /** The longest pause before a retry; 10 min by default. */
  public TriggerSettings maxBackoff(Duration maxBackoff) {
    return with(copy -> copy.maxBackoff = requireNonNull(maxBackoff));
  }

  public Duration maxBackoff() {
    return maxBackoff;
  }

  /** Limits calls to this many in any period, over the whole cluster. */
  public TriggerSettings rate(long calls, Duration period) {
    return with(copy -> copy.rate = new Rate(calls, requireNonNull(period)));
  }

  public Optional<Rate> rate() {
    return Optional.ofNullable(rate);
  }

  /** Triggers that name the same service share one concurrency limit, rate limit and breaker. */
  public TriggerSettings service(String service) {
    return with(copy -> copy.service = requireNonNull(service));
  }

  public Optional<String> service() {
    return Optional.ofNullable(service);
  }

  /** Whether calls stop, but for probes, while the service is unavailable; true by default. */
  public TriggerSettings breaker(boolean breaker) {
    return with(copy -> copy.breaker = breaker);
  }

  public boolean breaker() {
    return breaker;
  }

  /** Whether to skip a change when a later one of its row is known. */
  public TriggerSettings latestOnly(boolean latestOnly) {
    return with(copy -> copy.latestOnly = latestOnly);
  }

  public boolean latestOnly() {
    return latestOnly || debounce != null;
  }

  /** Delivers only the last change of a burst. Implies {@link #latestOnly}. */
  public TriggerSettings debounce(Duration quiet, Duration maxWait) {
    return with(
        copy -> copy.debounce = new Debounce(requireNonNull(quiet), requireNonNull(maxWait)));
  }

  public Optional<Debounce> debounce() {
    return Optional.ofNullable(debounce);
  }

  /** Handles no change sooner than this after its capture. */
  public TriggerSettings delay(Duration delay) {
    return with(copy -> copy.delay = requireNonNull(delay));
  }

  public Duration delay() {
    return delay;
  }

  /** Ends a change without a call once this long has passed since its capture. */
  public TriggerSettings expiry(Duration expiry) {
    return with(copy -> copy.expiry = requireNonNull(expiry));
  }

  public Optional<Duration> expiry() {
    return Optional.ofNullable(expiry);
  }

  /** A SQL expression on {@code NEW}; changes with higher values go first. */
  public TriggerSettings priority(String priority) {
    return with(copy -> copy.priority = requireNonNull(priority));
  }

  public Optional<String> priority() {
    return Optional.ofNullable(priority);
  }

  /** A SQL expression on {@code NEW}; changes with one value run one at a time, in order. */
  public TriggerSettings orderBy(String orderBy) {
    return with(copy -> copy.orderBy = requireNonNull(orderBy));
  }

  public Optional<String> orderBy() {
    return Optional.ofNullable(orderBy);
  }

  /** The size of a batch handler's calls; {@link Batch#DEFAULT} if not given. */
  public TriggerSettings batch(int size, Duration maxWait) {
    return with(copy -> copy.batch = new Batch(size, requireNonNull(maxWait)));
  }

  public Optional<Batch> batch() {
    return Optional.ofNullable(batch);
  }

  /** Whether a writer that changes a watched column also sets the written ones to NULL. */
  public TriggerSettings clearOnChange(boolean clearOnChange) {
    return with(copy -> copy.clearOnChange = clearOnChange);
  }

  public boolean clearOnChange() {
    return clearOnChange;
  }

  /** Whether a dead letter holds up its row's later changes. */
  public TriggerSettings strict(boolean strict) {
    return with(copy -> copy.strict = strict);
  }

  public boolean strict() {
    return strict;
  }

  /** Whether nothing is handled until {@link Afterword#drain} is called. */
  public TriggerSettings manual(boolean manual) {
    return with(copy -> copy.manual = manual);
  }

  public boolean manual() {
    return manual;
  }

  /**
   * How many write-backs in a row may lead to a change before it is taken for a cycle; 32 by
   * default.
   */
  public TriggerSettings maxDepth(int maxDepth) {
    return with(copy -> copy.maxDepth = maxDepth);
  }

  public int maxDepth() {
    return maxDepth;
  }

  /** How many mailboxes share the rows; 12 by default. It is fixed once installed. */
  public TriggerSettings mailboxes(int mailboxes) {
    return with(copy -> copy.mailboxes = mailboxes);
  }

  public int mailboxes() {
    return mailboxes;
  }

  /** How much history to keep; 7 days and 10,000,000 runs by default. */
  public TriggerSettings retention(Duration age, long runs) {
    return with(copy -> copy.retention = new Retention(requireNonNull(age), runs));
  }

  public Retention retention() {
    return retention;
  }

  /**
   * The most bytes of captured values that history keeps. By default 4 GiB for a repeatable
   * trigger, and 32 MiB for any other, which needs them only for timelines.
   */
  public TriggerSettings retentionBytes(long bytes) {
    return with(copy -> copy.retentionBytes = OptionalLong.of(bytes));
  }

  public OptionalLong retentionBytes() {
    return retentionBytes;
  }
}
