package io.afterword.core.internal.limit;

import io.afterword.core.internal.util.Micros;
import java.time.Duration;

/**
 * Holds back the calls to a service that says it is down. Only a change's first refusal counts, so
 * rows that are always refused cannot open it by repeating. Many such rows look like an outage all
 * the same, so each change gets one call of its own even while the breaker is open.
 */
public final class Breaker {
  private static final int THRESHOLD = 10;
  private static final long FIRST_PAUSE = Micros.of(Duration.ofMillis(500));
  private static final long MAX_PAUSE = Micros.of(Duration.ofSeconds(5));

  private static final long ROUND = Micros.of(Duration.ofSeconds(1));

  private int refusals;
  private long pause = FIRST_PAUSE;
  private long nextProbe;
  private long nextRound;
  private long probes;

  public boolean isOpen() {
    return refusals >= THRESHOLD;
  }

  /** True once a second while it is open: the time to let pass those that have waited long. */
  public boolean beginsRound(long now) {
    boolean begins = isOpen() && now >= nextRound;
    nextRound = begins ? now + ROUND : nextRound;
    return begins;
  }

  /** Microseconds until a probe may start. */
  public long waitForProbe(long now) {
    return Math.max(0, nextProbe - now);
  }

  /**
   * Counts a probe. They take the newest change, for which this is true, and the longest waiting in
   * turn.
   */
  public boolean probe(long now) {
    pause = Math.min(MAX_PAUSE, pause * 2);
    nextProbe = now + pause;
    return probes++ % 2 == 0;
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
