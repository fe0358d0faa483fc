package io.afterword.core.internal.limit;

import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.util.Micros;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The concurrency and rate that this node may use of one service: all of them, until they are
 * shared with a cluster. The monitor of the {@link Calls} guards it.
 */
public final class Limits {
  /** Whoever makes the calls. */
  public interface Calls {
    long inFlight();

    /** How many changes could be called. */
    long queued();

    /** More may be allowed now. The caller holds the monitor. */
    void signal();
  }

  private final TriggerSettings settings;
  private LongSupplier nanoTime;
  private @Nullable RateWindow window;
  private @Nullable Share slots;
  private @Nullable Share rate;

  public Limits(TriggerSettings settings, Clock clock) {
    this.settings = settings;
    this.nanoTime = () -> Micros.now(clock) * 1000;
    TriggerSettings.Rate limit = settings.rate().orElse(null);
    if (limit != null) {
      window = new RateWindow(limit, limit.period().dividedBy(100), nanoTime.getAsLong());
    }
  }

  /** From now on, calls start only within what these shares are granted, and by real time. */
  public List<Share> share(String service, Calls calls, int nodeSlots) {
    Share ownSlots =
        new Share(
            calls,
            new Share.Terms(service + " concurrency", settings.concurrency(), Duration.ZERO),
            calls::inFlight,
            () -> Math.min(nodeSlots, calls.inFlight() + calls.queued()));
    slots = ownSlots;
    if (window == null) {
      return List.of(ownSlots);
    }
    // No slack, since it makes windows longer, and units would be slow to change hands.
    RateWindow real =
        new RateWindow(settings.rate().orElseThrow(), Duration.ZERO, System.nanoTime());
    window = real;
    nanoTime = System::nanoTime;
    // A node with no slot wants no rate, or one node could hold the slot and another the rate.
    rate =
        new Share(
            calls,
            new Share.Terms(service + " rate", real.units(), real.length()),
            () -> real.used(System.nanoTime()),
            () -> ownSlots.granted() == 0 ? 0 : real.used(System.nanoTime()) + calls.queued());
    return List.of(ownSlots, rate);
  }

  public boolean hasSlot(int inFlight) {
    return inFlight < (slots == null ? settings.concurrency() : slots.granted());
  }

  /** Microseconds until the rate allows a call. */
  public long waitForRate() {
    return window == null ? 0 : window.waitFor(granted(window), nanoTime.getAsLong());
  }

  /** Counts a call against the rate. */
  public void take() {
    if (window != null) {
      window.take(granted(window), nanoTime.getAsLong());
    }
  }

  private long granted(RateWindow of) {
    return rate == null ? of.units() : rate.granted();
  }
}
