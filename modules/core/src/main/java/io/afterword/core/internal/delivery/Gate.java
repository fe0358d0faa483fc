package io.afterword.core.internal.delivery;

import io.afterword.Origin;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.model.Micros;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One trigger's changes that are ready for a call, and the switches that hold them back. */
public final class Gate {
  /** Urgent first, then live before replayed, fresh before put off, and old before new. */
  private static final Comparator<Delivery> ORDER =
      (a, b) -> {
        int order = Integer.compare(b.priority, a.priority);
        order = order != 0 ? order : Integer.compare(standing(a), standing(b));
        return order != 0 ? order : Long.compare(a.change.outboxId(), b.change.outboxId());
      };

  /**
   * A change that has failed this often is called alone, so that it takes no batch down with it.
   */
  private static final int FAILURES_BEFORE_ALONE = 2;

  private final PriorityQueue<Delivery> ready = new PriorityQueue<>(ORDER);
  private final Courier<?> courier;
  private final Switches switches;
  private final int batchSize;
  private final long batchWait;
  private final int aloneAfter;

  /** What opens and shuts a gate from outside. */
  public interface Switches {
    /** False while the trigger is paused, manual or drifted, or this node's lease is in doubt. */
    boolean isOpen();

    /** True while someone waits for the trigger to be drained, so that batches need not fill. */
    boolean isDraining();
  }

  Gate(Courier<?> courier, Binding<?> binding, Switches switches) {
    this.courier = courier;
    this.switches = switches;
    this.batchSize = binding.batchSize();
    this.batchWait =
        Micros.of(binding.settings().batch().orElse(TriggerSettings.Batch.DEFAULT).maxWait());
    this.aloneAfter =
        Math.max(1, Math.min(FAILURES_BEFORE_ALONE, binding.settings().attempts() - 1));
  }

  Courier<?> courier() {
    return courier;
  }

  int size() {
    return ready.size();
  }

  void add(Delivery delivery, long now) {
    delivery.queuedAt = now;
    ready.add(delivery);
  }

  void raise(Delivery delivery, int priority) {
    boolean queued = ready.remove(delivery);
    delivery.priority = priority;
    if (queued) {
      ready.add(delivery);
    }
  }

  /** Changes that cannot be called give up their loaded values, which other triggers may need. */
  void unloadIfShut() {
    if (!switches.isOpen() && courier.hasLoadedValues()) {
      ready.forEach(Delivery::unload);
    }
  }

  /** Hands back the changes of mailboxes that are stopping. */
  void recall() {
    List<Delivery> recalled =
        ready.stream().filter(delivery -> delivery.owner.isRetiring()).toList();
    Set<Delivery> leaving = new HashSet<>(recalled);
    ready.removeIf(leaving::contains);
    recalled.forEach(delivery -> delivery.report(Delivery.Fate.RETURNED));
  }

  /** Microseconds until a call can be made up; {@link Micros#NEVER} if time alone will not do. */
  long waitFor(long now) {
    Delivery first = switches.isOpen() ? first(now) : null;
    if (first == null) {
      return Micros.NEVER;
    }
    return ready.size() >= batchSize || switches.isDraining()
        ? 0
        : Math.max(0, first.queuedAt + batchWait - now);
  }

  /** The changes of the next call, once {@link #waitFor} has returned 0. */
  List<Delivery> take(long now) {
    List<Delivery> batch = new ArrayList<>(1);
    batch.add(ready.remove());
    while (batch.size() < batchSize && batch.get(0).attempts < aloneAfter) {
      Delivery next = first(now);
      if (next == null || next.attempts >= aloneAfter) {
        break;
      }
      batch.add(ready.remove());
    }
    return batch;
  }

  /**
   * The first change that should still be called: others have expired or been overtaken meanwhile.
   */
  private @Nullable Delivery first(long now) {
    for (Delivery first = ready.peek(); first != null; first = ready.peek()) {
      Runnable diversion = courier.diversion(first, now);
      if (diversion == null) {
        return first;
      }
      ready.remove();
      diversion.run();
    }
    return null;
  }

  /** The latest change that has never been put off, alone; without one, as {@link #take}. */
  List<Delivery> takeNewest(long now) {
    Delivery newest =
        ready.stream()
            .filter(delivery -> delivery.deferrals == 0 && courier.diversion(delivery, now) == null)
            .max(Comparator.comparingLong(delivery -> delivery.change.outboxId()))
            .orElse(null);
    return newest != null && ready.remove(newest) ? List.of(newest) : take(now);
  }

  private static int standing(Delivery delivery) {
    return (delivery.change.origin() == Origin.LIVE ? 0 : 2)
        + (delivery.deferrals + delivery.attempts == 0 ? 0 : 1);
  }
}
