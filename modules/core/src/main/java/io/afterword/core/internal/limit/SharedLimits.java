package io.afterword.core.internal.limit;

import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.delivery.Dispatcher;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The limits of a clustered node: its shares of the service's concurrency and rate. */
public final class SharedLimits implements Limits {
  private final Share slots;
  private final @Nullable Rate rate;

  private record Rate(RateWindow window, Share share) {}

  public SharedLimits(
      String service, TriggerSettings settings, Dispatcher dispatcher, int nodeSlots) {
    slots =
        new Share(
            dispatcher,
            new Share.Terms(service + " concurrency", settings.concurrency(), Duration.ZERO),
            dispatcher::inFlight,
            () -> Math.min(nodeSlots, dispatcher.inFlight() + dispatcher.queued()));
    rate = settings.rate().map(each -> rate(service, each, dispatcher)).orElse(null);
  }

  public List<Share> shares() {
    return rate == null ? List.of(slots) : List.of(slots, rate.share());
  }

  @Override
  public boolean hasSlot(int inFlight) {
    return inFlight < slots.granted();
  }

  @Override
  public long waitForToken() {
    return rate == null ? 0 : rate.window().waitFor(rate.share().granted(), System.nanoTime());
  }

  @Override
  public void take() {
    if (rate != null) {
      rate.window().take(rate.share().granted(), System.nanoTime());
    }
  }

  /** A node with no slot wants no rate, or one node could hold the slot and another the rate. */
  private Rate rate(String service, TriggerSettings.Rate limit, Dispatcher dispatcher) {
    RateWindow window = new RateWindow(limit, System.nanoTime());
    return new Rate(
        window,
        new Share(
            dispatcher,
            new Share.Terms(service + " rate", window.units(), window.length()),
            () -> window.used(System.nanoTime()),
            () -> slots.granted() == 0 ? 0 : window.used(System.nanoTime()) + dispatcher.queued()));
  }
}
