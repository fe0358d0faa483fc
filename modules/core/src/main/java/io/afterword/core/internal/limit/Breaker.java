package io.afterword.core.internal.limit;

import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Gate;
import io.afterword.core.internal.util.Micros;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;

/**
 * Holds back the calls to a service that says it is down. Only a change's first refusal counts, so
 * rows that are always refused cannot open it by repeating. Many such rows look like an outage all
 * the same, so each change gets one call of its own even while the breaker is open.
 */
public final class Breaker {
  static final int THRESHOLD = 10;
  private static final long FIRST_PAUSE = Micros.of(Duration.ofMillis(500));
  private static final long MAX_PAUSE = Micros.of(Duration.ofSeconds(5));

  /** The longest that a change waits for the refusals of others. */
  private static final long MAX_WAIT = Micros.of(Duration.ofSeconds(10));

  private static final long ROUND = Micros.of(Duration.ofSeconds(1));
  private static final int FIRST_CALLS_PER_ROUND = 100;
  private static final int PUT_BACK_PER_ROUND = 500;

  private static final Comparator<Delivery> LONGEST_WAITING =
      Comparator.<Delivery>comparingLong(delivery -> delivery.queuedAt)
          .thenComparingLong(delivery -> delivery.change.outboxId());
  private static final Comparator<Delivery> NEWEST_UNREFUSED =
      Comparator.comparing(Delivery::wasRefused)
          .thenComparingLong(
              delivery -> delivery.wasRefused() ? delivery.queuedAt : -delivery.change.outboxId());

  private int refusals;
  private long pause = FIRST_PAUSE;
  private long nextProbe;
  private long nextRound;
  private long probes;

  public boolean isOpen() {
    return refusals >= THRESHOLD;
  }

  /** Chooses, once a second, the changes that have waited long enough. */
  public void review(List<Gate> gates, long now) {
    if (isOpen() && now >= nextRound) {
      nextRound = now + ROUND;
      for (Gate gate : gates) {
        gate.exempt(
            each -> each.isExempt || (!each.wasRefused() && now - each.queuedAt >= MAX_WAIT),
            LONGEST_WAITING,
            FIRST_CALLS_PER_ROUND);
        // Refused changes must not fill a mailbox's memory while others wait to get in.
        gate.putBack(
            each -> each.wasRefused() && each.owner.isCrowded() && now - each.queuedAt >= MAX_WAIT,
            PUT_BACK_PER_ROUND);
      }
    }
  }

  /** Microseconds until a call from this gate may start. */
  public long waitFor(Gate gate, long now) {
    return isOpen() && !gate.hasExempt() ? Math.max(0, nextProbe - now) : 0;
  }

  /** The changes of the next call. Probes take the newest and the longest waiting in turn. */
  public List<Delivery> take(Gate gate, long now) {
    if (isOpen() && !gate.hasExempt()) {
      gate.exempt(
          each -> gate.pipeline().diversion(each, now) == null,
          probes++ % 2 == 0 ? NEWEST_UNREFUSED : LONGEST_WAITING,
          1);
      pause = Math.min(MAX_PAUSE, pause * 2);
      nextProbe = now + pause;
    }
    return gate.take(now);
  }

  public void answered() {
    refusals = 0;
    probes = 0;
    pause = FIRST_PAUSE;
    nextProbe = 0;
  }

  /** A pause that the service asks for holds for the refused change alone. */
  public void refused(boolean firstTime, long now) {
    if (firstTime && !isOpen() && ++refusals == THRESHOLD) {
      nextProbe = now + pause;
    }
  }
}
