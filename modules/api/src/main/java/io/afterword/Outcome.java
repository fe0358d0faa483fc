package io.afterword;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a handler returns: what to write back, or why not. */
public sealed interface Outcome {
  /** The line shown in the change's run, or the reason for a failure. */
  @Nullable String summary();

  /** The same outcome with a one-line summary. */
  Outcome withSummary(String summary);

  /** The change is handled and there is nothing to write. */
  static Outcome done() {
    return new Done(null);
  }

  /**
   * Sets a column of the changed row, provided that its watched columns still hold what the handler
   * saw, and nobody else has edited the column since. The column must be one of the trigger's
   * {@code writes}. Null is a value.
   */
  static Update update(String column, @Nullable Object value) {
    return new Update(Collections.singletonMap(column, value), null);
  }

  /** Runs any SQL, exactly once, whatever has become of the row during the call. */
  static Outcome transaction(SqlWork work) {
    return new Transaction(work, null);
  }

  /** Calls the handler again after a pause, without using an attempt. */
  static Outcome retryAfter(Duration pause) {
    return new RetryAfter(pause, null);
  }

  /** This attempt has failed. The next comes after the usual backoff, or the pause if longer. */
  static Outcome retry(String reason, Duration pause) {
    return new Retry(reason, pause);
  }

  /**
   * The service refused a batch as a whole. The change is called again at once in one of at most
   * half the size, using no attempt. If it was alone, it becomes a dead letter.
   */
  static Outcome splitBatch(String reason) {
    return new SplitBatch(reason);
  }

  /**
   * Calls the handler again when a callback has been delivered for {@link Change#callbackToken()},
   * or when the time is up. Waiting uses no attempt, and the row's later changes wait behind it.
   * The time counts from the first wait for this callback.
   */
  static AwaitCallback awaitCallback(Duration timeout) {
    return new AwaitCallback(AwaitCallback.DEFAULT_NAME, timeout, null, null);
  }

  /** The service is down. The change waits without using an attempt, and the breaker may open. */
  static Outcome unavailable(String reason) {
    return new Unavailable(reason, Duration.ZERO);
  }

  /** The service is down, and has asked not to be called for some time. */
  static Outcome unavailable(String reason, Duration pause) {
    return new Unavailable(reason, pause);
  }

  /** Trying again would not help: the change becomes a dead letter at once. */
  static Outcome fail(String reason) {
    return new Fail(reason);
  }

  /** See {@link Outcome#done()}. */
  record Done(@Nullable String summary) implements Outcome {
    @Override
    public Outcome withSummary(String summary) {
      return new Done(summary);
    }
  }

  /** See {@link Outcome#update}. */
  record Update(Map<String, @Nullable Object> values, @Nullable String summary) implements Outcome {
    public Update {
      values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
    }

    /** Sets one more column. */
    public Update and(String column, @Nullable Object value) {
      Map<String, @Nullable Object> more = new LinkedHashMap<>(values);
      more.put(column, value);
      return new Update(more, summary);
    }

    @Override
    public Update withSummary(String summary) {
      return new Update(values, summary);
    }
  }

  /**
   * See {@link Outcome#transaction}.
   *
   * @param values columns to set in the same commit, before the work, as {@link Outcome#update}
   *     would
   */
  record Transaction(SqlWork work, Map<String, @Nullable Object> values, @Nullable String summary)
      implements Outcome {
    public Transaction {
      requireNonNull(work, "work");
      values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
    }

    public Transaction(SqlWork work, @Nullable String summary) {
      this(work, Map.of(), summary);
    }

    @Override
    public Outcome withSummary(String summary) {
      return new Transaction(work, values, summary);
    }
  }

  /** See {@link Outcome#retryAfter}. */
  record RetryAfter(Duration pause, @Nullable String summary) implements Outcome {
    public RetryAfter {
      requireNonNull(pause, "pause");
    }

    @Override
    public Outcome withSummary(String summary) {
      return new RetryAfter(pause, summary);
    }
  }

  /** See {@link Outcome#retry}. */
  record Retry(String summary, Duration pause) implements Outcome {
    public Retry {
      requireNonNull(summary, "reason");
      requireNonNull(pause, "pause");
    }

    @Override
    public Outcome withSummary(String summary) {
      return new Retry(summary, pause);
    }
  }

  /** See {@link Outcome#splitBatch}. */
  record SplitBatch(String summary) implements Outcome {
    public SplitBatch {
      requireNonNull(summary, "reason");
    }

    @Override
    public Outcome withSummary(String summary) {
      return new SplitBatch(summary);
    }
  }

  /** See {@link Outcome#awaitCallback}. */
  record AwaitCallback(
      String name, Duration timeout, @Nullable String reference, @Nullable String summary)
      implements Outcome {
    public static final String DEFAULT_NAME = "callback";
    private static final Duration MAX_TIMEOUT = Duration.ofDays(3650);

    public AwaitCallback {
      StepNames.checked(name);
      if (timeout.isNegative() || timeout.isZero() || timeout.compareTo(MAX_TIMEOUT) > 0) {
        throw new IllegalArgumentException(
            "A callback's time-out must be positive and at most 3650 days, but is " + timeout);
      }
      if (reference != null && reference.isBlank()) {
        throw new IllegalArgumentException("A callback's reference is empty");
      }
    }

    /** Awaits the callback for {@link Change#callbackToken(String)}. */
    public AwaitCallback named(String name) {
      return new AwaitCallback(name, timeout, reference, summary);
    }

    /** Lets the callback also be delivered by the service's own id for the work. */
    public AwaitCallback reference(String reference) {
      return new AwaitCallback(name, timeout, requireNonNull(reference, "reference"), summary);
    }

    @Override
    public AwaitCallback withSummary(String summary) {
      return new AwaitCallback(name, timeout, reference, summary);
    }
  }

  /** See {@link Outcome#unavailable(String, Duration)}. */
  record Unavailable(String summary, Duration pause) implements Outcome {
    public Unavailable {
      requireNonNull(summary, "reason");
      requireNonNull(pause, "pause");
    }

    @Override
    public Outcome withSummary(String summary) {
      return new Unavailable(summary, pause);
    }
  }

  /** See {@link Outcome#fail}. */
  record Fail(String summary) implements Outcome {
    public Fail {
      requireNonNull(summary, "reason");
    }

    @Override
    public Outcome withSummary(String summary) {
      return new Fail(summary);
    }
  }
}
