package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Outcome;
import io.afterword.core.RunStatus;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.store.WaitingCauses;
import io.afterword.core.internal.util.Micros;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Decides what happens to a change next. A pure function of the change, the settings and the time.
 */
final class Schedule {
  static final Decision RUN = new Run();

  private static final long MAX_OUTAGE_PAUSE = Micros.of(Duration.ofSeconds(30));
  private static final long FIRST_SHORT_PAUSE = Micros.of(Duration.ofMillis(100));
  private static final long MAX_SHORT_PAUSE = Micros.of(Duration.ofSeconds(2));

  /** Run, park until, or finish. */
  sealed interface Decision {}

  record Run() implements Decision {}

  record Park(long until, @Nullable String reason) implements Decision {}

  record Finish(RunStatus status, @Nullable String summary) implements Decision {}

  private final TriggerSettings settings;
  private final long delay;
  private final long expiry;
  private final long quiet;
  private final long maxBurst;

  Schedule(TriggerSettings settings) {
    this.settings = settings;
    this.delay = Micros.of(settings.delay());
    this.expiry = settings.expiry().map(Micros::of).orElse(Micros.NEVER);
    this.quiet = settings.debounce().map(debounce -> Micros.of(debounce.quiet())).orElse(0L);
    this.maxBurst = settings.debounce().map(debounce -> Micros.of(debounce.maxWait())).orElse(0L);
  }

  /** Asked when a change becomes the first of its order group, and again just before its call. */
  Decision beforeCall(Delivery delivery, long now) {
    Captured change = delivery.change;
    boolean called = delivery.result != null;
    if (!delivery.isRetried() && !called && !delivery.hasBegun()) {
      if (change.kind().whenFailed() && !delivery.isForeign) {
        return new Finish(
            RunStatus.DEAD,
            "The trigger's when condition raised an error for this row; retry to call the handler anyway, or discard");
      } else if (change.depth() > settings.maxDepth()) {
        return new Finish(
            RunStatus.DEAD,
            "More than "
                + settings.maxDepth()
                + " write-backs in a row led to this change; look for triggers that feed each other or a database trigger that keeps changing a watched column, or raise maxDepth");
      } else if (delivery.hasSuccessor && settings.latestOnly() && change.isLive()) {
        return new Finish(RunStatus.COALESCED, null);
      } else if (now - delivery.arrivedAt >= expiry && change.isLive()) {
        return new Finish(RunStatus.EXPIRED, null);
      }
    }
    long notBefore = change.isLive() ? delivery.arrivedAt + delay : 0;
    long burstOver =
        change.isLive() ? Math.min(delivery.arrivedAt + quiet, delivery.burstAt + maxBurst) : 0;
    if (delivery.retry.dueAt() > Math.max(now, delivery.arrivedAt)) {
      return new Park(delivery.retry.dueAt(), delivery.retry.reason());
    } else if (delay > 0 && notBefore > now) {
      return new Park(notBefore, "delayed");
    }
    return quiet > 0 && burstOver > now ? new Park(burstOver, "debouncing") : RUN;
  }

  /**
   * After an attempt was used. The jitter, from 0 to 1, spreads retries over a backoff's upper
   * half. The least pause is what the service has asked for.
   */
  Decision afterFailure(Delivery delivery, String error, long now, double jitter, Duration least) {
    if (!mayRetry(delivery)) {
      return new Finish(RunStatus.DEAD, error);
    }
    return park(
        delivery, now, Math.max(backoff(delivery.attempts(), jitter), Micros.of(least)), error);
  }

  boolean mayRetry(Delivery delivery) {
    return delivery.attempts() < settings.attempts();
  }

  Decision whileUnavailable(
      Delivery delivery, Outcome.Unavailable outcome, long now, double jitter) {
    long longest = (long) (MAX_OUTAGE_PAUSE * (1 + jitter) / 2);
    long pause = Math.min(backoff(delivery.retry.deferrals(), jitter), longest);
    String reason = WaitingCauses.UNAVAILABLE + outcome.summary();
    return park(delivery, now, Math.max(pause, Micros.of(outcome.pause())), reason);
  }

  Decision onRequest(Delivery delivery, Outcome.RetryAfter outcome, long now) {
    String reason = requireNonNullElse(outcome.summary(), "the handler asked for a pause");
    return park(delivery, now, Micros.of(outcome.pause()), reason);
  }

  /** For something that should pass soon, such as a lock. */
  Decision whileBlocked(Delivery delivery, String reason, long now) {
    long pause = FIRST_SHORT_PAUSE << Math.min(delivery.retry.deferrals(), 10);
    return new Park(now + Math.min(MAX_SHORT_PAUSE, pause), reason);
  }

  /** No pause outlasts the expiry, so that a change ends when its time is up. */
  private Park park(Delivery delivery, long now, long pause, String reason) {
    boolean expires =
        expiry != Micros.NEVER
            && delivery.change.isLive()
            && !delivery.isRetried()
            && !delivery.hasBegun();
    return new Park(
        Math.min(now + pause, expires ? delivery.arrivedAt + expiry : Micros.NEVER), reason);
  }

  private long backoff(int count, double jitter) {
    double least = (double) Micros.of(settings.minBackoff());
    double ceiling =
        Math.min((double) Micros.of(settings.maxBackoff()), least * Math.pow(2, count));
    double floor = Math.max(least, ceiling / 2);
    return (long) (floor + (ceiling - floor) * jitter);
  }
}
