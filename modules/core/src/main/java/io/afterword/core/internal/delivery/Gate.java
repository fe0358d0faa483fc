package io.afterword.core.internal.delivery;

import io.afterword.Origin;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One trigger's changes that are ready for a call, and the switches that hold them back. */
public final class Gate {
  /**
   * Those that pass the breaker first, then urgent, then live before replayed, fresh before put
   * off, and old before new. Those that were put off go as they fell due, or old ones that are
   * refused again and again would keep the rest from their retry.
   */
  private static final Comparator<Delivery> ORDER =
      (a, b) -> {
        int order = Boolean.compare(b.isExempt, a.isExempt);
        order = order != 0 ? order : Integer.compare(b.priority, a.priority);
        order = order != 0 ? order : Integer.compare(a.standing, b.standing);
        order = order != 0 ? order : Long.compare(a.turn, b.turn);
        return order != 0 ? order : Long.compare(a.change.outboxId(), b.change.outboxId());
      };

  /**
   * A change that has failed this often is called alone, so that it takes no batch down with it.
   */
  private static final int FAILURES_BEFORE_ALONE = 2;

  /** The longest that a change waits for the refusals of others, while the breaker is open. */
  private static final long MAX_WAIT = Micros.of(Duration.ofSeconds(10));

  private static final int LONG_QUEUE = 100;
  private static final int FIRST_CALLS_PER_ROUND = 100;
  private static final int PUT_BACK_PER_ROUND = 500;

  private static final Comparator<Delivery> LONGEST_WAITING =
      Comparator.<Delivery>comparingLong(each -> each.queuedAt)
          .thenComparingLong(each -> each.change.outboxId());

  private static final Comparator<Delivery> NEWEST_UNREFUSED =
      Comparator.<Delivery, Boolean>comparing(each -> each.retry.wasRefused())
          .thenComparingLong(
              each -> each.retry.wasRefused() ? each.queuedAt : -each.change.outboxId());

  private final PriorityQueue<Delivery> ready = new PriorityQueue<>(ORDER);
  private final PriorityQueue<Delivery> suspects =
      new PriorityQueue<>(Comparator.comparingInt(CrashGuard::deaths));
  final Pipeline<?> pipeline;
  private final Switches switches;
  private final int batchSize;
  private final long batchWait;
  private final int aloneAfter;
  private volatile boolean hasQueue;

  /** What opens and shuts a gate from outside. */
  public interface Switches {
    /** False while the trigger is paused, manual or drifted, or this node's lease is in doubt. */
    boolean isOpen();

    /** True while someone waits for the trigger to be drained, so that batches need not fill. */
    boolean isDraining();
  }

  Gate(Pipeline<?> pipeline, Switches switches) {
    BoundTrigger<?> bound = pipeline.bound;
    this.pipeline = pipeline;
    this.switches = switches;
    this.batchSize = bound.batchSize();
    this.batchWait =
        Micros.of(bound.settings().batch().orElse(TriggerSettings.Batch.DEFAULT).maxWait());
    this.aloneAfter = Math.max(1, Math.min(FAILURES_BEFORE_ALONE, bound.settings().attempts() - 1));
  }

  int size() {
    return ready.size() + suspects.size();
  }

  /** Whether the latest call left many changes waiting. Any thread may ask. */
  boolean hasQueue() {
    return hasQueue;
  }

  boolean isOpen() {
    return switches.isOpen();
  }

  void add(Delivery delivery, long now) {
    boolean putOff = delivery.retry.wasPutOff();
    delivery.standing = (delivery.change.origin() == Origin.LIVE ? 0 : 2) + (putOff ? 1 : 0);
    delivery.turn = putOff ? delivery.retry.dueAt() : delivery.change.outboxId();
    delivery.queuedAt = now;
    (CrashGuard.awaitsPlace(delivery) ? suspects : ready).add(delivery);
  }

  void raise(Delivery delivery, int priority) {
    boolean queued = ready.remove(delivery);
    delivery.priority = priority;
    if (queued) {
      ready.add(delivery);
    }
  }

  /** Changes that cannot be called give up their loaded values, to make room for others. */
  void unloadHeldBack() {
    if (pipeline.loader.holdsAny()) {
      ready.stream()
          .filter(each -> each.values().isLoaded() && pipeline.isHeldBack(each))
          .forEach(Delivery::unload);
    }
  }

  /** Hands back the changes of mailboxes that are stopping. */
  void recall() {
    remove(Stream.concat(ready.stream(), suspects.stream()).filter(each -> each.owner.isRetiring()))
        .forEach(delivery -> delivery.report(Delivery.Fate.RETURNED));
  }

  /** Sees to the changes that have waited long at an open breaker. */
  void relieve(long now) {
    exempt(
        each -> each.isExempt || (!each.retry.wasRefused() && now - each.queuedAt >= MAX_WAIT),
        LONGEST_WAITING,
        FIRST_CALLS_PER_ROUND);
    // Refused changes must not fill a mailbox's memory while others wait to get in.
    Predicate<Delivery> inTheWay =
        each ->
            each.retry.wasRefused() && each.owner.isCrowded() && now - each.queuedAt >= MAX_WAIT;
    for (Delivery each : remove(ready.stream().filter(inTheWay).limit(PUT_BACK_PER_ROUND))) {
      pipeline.apply(each, new Schedule.Park(now, each.retry.reason()));
    }
  }

  /** Picks the change that is to probe an open breaker: the newest, or else the longest waiting. */
  void pickProbe(boolean newest, long now) {
    exempt(
        each -> pipeline.diversion(each, now) == null,
        newest ? NEWEST_UNREFUSED : LONGEST_WAITING,
        1);
  }

  /** Lets some changes pass an open breaker, ahead of the rest. */
  private void exempt(Predicate<Delivery> filter, Comparator<Delivery> order, int limit) {
    for (Delivery delivery : remove(ready.stream().filter(filter).sorted(order).limit(limit))) {
      delivery.isExempt = true;
      ready.add(delivery);
    }
  }

  boolean hasExempt() {
    Delivery first = ready.peek();
    return first != null && first.isExempt;
  }

  /** Microseconds until a call can be made up; {@code Micros#NEVER} if time alone will not do. */
  long waitFor(long now) {
    Delivery first = switches.isOpen() ? first(now) : null;
    if (first == null) {
      return Micros.NEVER;
    }
    return ready.size() >= batchSize || first.batchLimit < batchSize || switches.isDraining()
        ? 0
        : Math.max(0, first.queuedAt + batchWait - now);
  }

  /**
   * The changes of the next call, once {@link #waitFor} has returned 0. None if the first must have
   * its values loaded, as a probe may.
   */
  List<Delivery> take(long now) {
    if (ready.element().values().areAwaited()) {
      pipeline.loader.add(ready.remove());
      return List.of();
    }
    List<Delivery> batch = new ArrayList<>(1);
    batch.add(ready.remove());
    int limit = batch.get(0).batchLimit;
    while (batch.size() < Math.min(batchSize, limit) && !goesAlone(batch.get(0))) {
      Delivery next = first(now);
      if (next == null
          || goesAlone(next)
          || next.batchLimit != limit
          || next.values().areAwaited()) {
        break;
      }
      batch.add(ready.remove());
    }
    hasQueue = ready.size() >= LONG_QUEUE;
    return batch;
  }

  /**
   * The first change that should still be called: others have expired or been overtaken meanwhile.
   */
  private @Nullable Delivery first(long now) {
    while (!suspects.isEmpty() && pipeline.crashGuard().admits(suspects.element(), now)) {
      ready.add(suspects.remove());
    }
    for (Delivery first = ready.peek(); first != null; first = ready.peek()) {
      Runnable diversion = pipeline.diversion(first, now);
      if (diversion == null) {
        return first;
      }
      ready.remove();
      diversion.run();
    }
    return null;
  }

  private boolean goesAlone(Delivery delivery) {
    return delivery.attempts() >= aloneAfter || CrashGuard.deaths(delivery) > 0;
  }

  private List<Delivery> remove(Stream<Delivery> chosen) {
    List<Delivery> removed = chosen.toList();
    Set<Delivery> leaving = new HashSet<>(removed);
    ready.removeIf(leaving::contains);
    suspects.removeIf(leaving::contains);
    return removed;
  }
}
