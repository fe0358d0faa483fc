package io.afterword.core.internal.delivery;

import io.afterword.Outcome;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.limit.Breaker;
import io.afterword.core.internal.limit.Budget;
import io.afterword.core.internal.limit.Limits;
import io.afterword.core.internal.limit.Share;
import io.afterword.core.internal.trigger.Listeners;
import io.afterword.core.internal.util.Micros;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Starts the calls to one service, taking turns among the gates of the triggers that share it. Its
 * monitor guards the gates, the limits and the breaker.
 */
public final class Dispatcher implements Limits.Calls {
  /** So many calls may hang before they take the place of others, as one bad row's attempts do. */
  private static final int HUNG_BESIDE_CONCURRENCY = 100;

  private final String service;
  private final Timing timing;
  final Executor handlers;
  private final Listeners listeners;

  private final Budget.Account slots;
  private final boolean breakerOn;
  private final Breaker breaker = new Breaker();
  private final List<Gate> gates = new ArrayList<>();
  private final Set<Call> calls = new LinkedHashSet<>();
  private final HungCalls hung;

  private final Limits limits;
  private int turn;
  private String refusal = "";
  private long wakeAt = Micros.NEVER;

  /** Workers that are not inside a handler. A new one starts only when there is none. */
  private int freeWorkers;

  public Dispatcher(
      String service,
      TriggerSettings settings,
      Timing timing,
      Executor handlers,
      Listeners listeners,
      Budget.Account slots,
      HungCalls hung) {
    this.hung = hung;
    hung.occupy(slots);
    this.slots = slots;
    this.service = service;

    this.timing = timing;
    this.handlers = handlers;
    this.listeners = listeners;
    this.limits = new Limits(settings, timing.clock());
    this.breakerOn = settings.breaker();
  }

  /** Ends overdue calls and starts what time has made possible. Called several times a second. */
  public void sweep() {
    List<Call> overdue;
    long nanoTime = System.nanoTime();
    synchronized (this) {
      overdue =
          calls.stream().filter(call -> call.isOverdue(nanoTime) || call.isAbandoned()).toList();
      gates.forEach(Gate::unloadHeldBack);
      signal();
    }
    overdue.forEach(call -> call.caller.timeOut(call));
  }

  /** The engine has stopped, so no call that is still under way will be waited for. */
  public void close() {
    sweep();
    synchronized (this) {
      calls.forEach(hung::add);
      calls.clear();
    }
  }

  public synchronized boolean isBreakerOpen() {
    return breaker.isOpen();
  }

  /** The service's latest refusal while the breaker is open; otherwise null. */
  public synchronized @Nullable String breakerCause() {
    return breaker.isOpen() ? refusal : null;
  }

  /** Says how many calls hang; null if none does. */
  public synchronized @Nullable String hangCause() {
    return hung.size() == 0
        ? null
        : "%s of them; each beyond %s takes the place of another call"
            .formatted(hung.size(), HUNG_BESIDE_CONCURRENCY);
  }

  /** The stacks of the threads that are inside a handler. */
  public synchronized List<StackTraceElement[]> stacks() {
    return calls.stream()
        .map(Call::whereItHangs)
        .filter(Objects::nonNull)
        .map(Throwable::getStackTrace)
        .toList();
  }

  /** From now on, calls start only within what these shares are granted. */
  public synchronized List<Share> shareLimits() {
    return limits.share(service, this, (int) slots.capacity());
  }

  boolean isStarved() {
    return slots.isStarved();
  }

  @Override
  public synchronized long inFlight() {
    return calls.size();
  }

  /** How many changes wait at open gates. */
  @Override
  public synchronized long queued() {
    long now = timing.now();
    return gates.stream()
        .filter(gate -> gate.waitFor(now) != Micros.NEVER)
        .mapToLong(Gate::size)
        .sum();
  }

  synchronized void attach(Gate gate) {
    gates.add(gate);
  }

  synchronized void detach(Gate gate) {
    gate.recall();
    gates.remove(gate);
  }

  synchronized void offer(Gate gate, List<Delivery> deliveries) {
    long now = timing.now();
    for (Delivery delivery : deliveries) {
      if (delivery.owner.isRetiring()) {
        delivery.report(Delivery.Fate.RETURNED);
      } else {
        gate.add(delivery, now);
      }
    }
    signal();
  }

  synchronized void raise(Gate gate, Delivery delivery, int priority) {
    gate.raise(delivery, priority);
  }

  synchronized void recall(Gate gate) {
    gate.recall();
  }

  synchronized int running(Pipeline<?> pipeline) {
    return calls.stream()
        .filter(call -> call.caller.pipeline().equals(pipeline))
        .mapToInt(call -> call.deliveries.size())
        .sum();
  }

  /** How many of the gate's changes wait for nothing but time or a switch. */
  synchronized int stalled(Gate gate) {
    long now = timing.now();
    review(now);
    boolean stalled =
        gate.waitFor(now) > 0
            || (calls.isEmpty() && (waitForBreaker(gate, now) > 0 || limits.waitForRate() > 0));
    signal();
    return stalled ? gate.size() : 0;
  }

  /** Frees a call's slot. No outcomes means that it failed, which says nothing of the service. */
  void ended(Call call, List<Outcome> outcomes) {
    boolean wasOpen;
    boolean isOpen;
    synchronized (this) {
      if (calls.remove(call)) {
        if (call.returned.isDone()) {
          call.slot.release();
        } else {
          hung.add(call);
        }
      }
      wasOpen = breaker.isOpen();
      if (breakerOn && !outcomes.isEmpty()) {
        tellBreaker(call, outcomes);
      }
      isOpen = breaker.isOpen();
      signal();
    }
    if (wasOpen != isOpen) {
      listeners.each(listener -> listener.breakerChanged(service, isOpen));
    }
  }

  private void tellBreaker(Call call, List<Outcome> outcomes) {
    if (outcomes.stream().allMatch(Outcome.Unavailable.class::isInstance)) {
      refusal = String.valueOf(outcomes.get(0).summary());
      breaker.refused(!call.deliveries.get(0).retry.wasRefused(), timing.now());
    } else if (!outcomes.stream().allMatch(Outcome.Retry.class::isInstance)) {
      breaker.answered();
    }
  }

  @Override
  public void signal() {
    if (freeWorkers == 0 && gateWithWork(timing.now()) != null) {
      freeWorkers++;
      awaitSlot();
    }
  }

  private void awaitSlot() {
    slots.claim(1, slot -> handlers.execute(() -> work(slot)));
  }

  private void work(Budget.Claim first) {
    for (Budget.Claim slot = first; slot != null; slot = slots.tryClaim(1)) {
      Call call = next(slot);
      if (call == null) {
        slot.release();
        return;
      }
      try {
        call.caller.call(call, () -> returned(call));
      } finally {
        call.returned.complete(true);
      }
    }
    awaitSlot();
  }

  private synchronized void returned(Call call) {
    freeWorkers++;
    call.returned.complete(true);
  }

  /** The next call, for a free worker. Either way that worker is free no longer. */
  private synchronized @Nullable Call next(Budget.Claim slot) {
    freeWorkers--;
    long now = timing.now();
    Gate gate = gateWithWork(now);
    if (gate == null) {
      return null;
    }
    if (needsProbe(gate)) {
      gate.pickProbe(breaker.probe(now), now);
    }
    List<Delivery> changes = gate.take(now);
    if (changes.isEmpty()) {
      signal();
      return null;
    }
    limits.take();
    turn++;
    changes.forEach(change -> change.calledAt = now);
    Call call = new Call(gate.pipeline.caller, changes, slot);
    calls.add(call);
    signal();
    return call;
  }

  private @Nullable Gate gateWithWork(long now) {
    if (!limits.hasSlot(calls.size() + Math.max(0, hung.size() - HUNG_BESIDE_CONCURRENCY))) {
      return null;
    }
    review(now);
    long soonest = Micros.NEVER;
    for (int i = 0; i < gates.size(); i++) {
      Gate gate = gates.get(Math.floorMod(turn + i, gates.size()));
      long wait = gate.waitFor(now);
      if (wait == 0) {
        wait = Math.max(waitForBreaker(gate, now), limits.waitForRate());
      }
      if (wait == 0) {
        turn += i;
        return gate;
      }
      soonest = Math.min(soonest, wait);
    }
    wakeIn(soonest, now);
    return null;
  }

  private void review(long now) {
    if (breaker.beginsRound(now)) {
      gates.forEach(gate -> gate.relieve(now));
    }
  }

  private boolean needsProbe(Gate gate) {
    return breaker.isOpen() && !gate.hasExempt();
  }

  private long waitForBreaker(Gate gate, long now) {
    return needsProbe(gate) ? breaker.waitForProbe(now) : 0;
  }

  private void wakeIn(long wait, long now) {
    if (wait != Micros.NEVER && now + wait < wakeAt - 100) {
      wakeAt = now + wait;
      timing.after(wait, this::wake);
    }
  }

  private synchronized void wake() {
    wakeAt = Micros.NEVER;
    signal();
  }
}
