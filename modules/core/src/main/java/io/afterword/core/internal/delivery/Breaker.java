package io.afterword.core.internal.delivery;

import io.afterword.core.internal.model.Micros;
import java.time.Duration;

/**
 * Stops calls to a service that says it is down, but for one probe at a time. Only a change's first
 * refusal counts, so rows that are always refused cannot open it by repeating.
 */
final class Breaker {
  static final int THRESHOLD = 10;

  private static final long FIRST_PAUSE = Micros.of(Duration.ofMillis(500));
  private static final long MAX_PAUSE = Micros.of(Duration.ofSeconds(5));

  private int refusals;
  private long pause = FIRST_PAUSE;
  private long nextProbe;
  private long probes;

  boolean isOpen() {
    return refusals >= THRESHOLD;
  }

  /** Microseconds until a call may start. */
  long waitFor(long now) {
    return isOpen() ? Math.max(0, nextProbe - now) : 0;
  }

  /**
   * Every other probe is the newest change, since the oldest may all be refused for their own sake.
   */
  boolean probesWithNewest() {
    return isOpen() && probes % 2 == 0;
  }

  void started(long now) {
    if (isOpen()) {
      probes++;
      pause = Math.min(MAX_PAUSE, pause * 2);
      nextProbe = now + pause;
    }
  }

  void answered() {
    refusals = 0;
    probes = 0;
    pause = FIRST_PAUSE;
    nextProbe = 0;
  }

  /** A pause that the service asks for holds for the refused change alone. */
  void refused(boolean firstTime, long now) {
    if (firstTime && !isOpen() && ++refusals == THRESHOLD) {
      nextProbe = now + pause;
    }
  }
}
