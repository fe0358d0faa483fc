package io.afterword.core.internal.delivery;

import io.afterword.Row;
import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.Delivery.Fate;
import io.afterword.core.internal.delivery.Schedule.Decision;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.WaitingCauses;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.trigger.Listeners;
import io.afterword.core.internal.writeback.Ending;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Texts;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Routes one trigger's changes between its mailboxes, its handler and its committer. The stages on
 * that way take what they use from here.
 */
public final class Pipeline<T> {
  final BoundTrigger<T> bound;
  final JdbcThreads threads;
  final Budgets.Accounts accounts;
  final Listeners listeners;
  final Dispatcher dispatcher;
  final Schedule schedule;
  final Gate gate;
  final Screening screening;
  final Loader loader;
  final StepWriter stepWriter;
  final LookupReader lookups;
  final Failures failures = new Failures(this);
  final Caller<T> caller = new Caller<>(this);
  private final CallbackWaits callbacks = new CallbackWaits(this);
  private final Stores stores;
  private final Timing timing;
  private final Holdups holdups;
  private final ImageDecoder images;
  private final ResultGuard guard;
  private final CrashGuard crashGuard;
  private final KeyOrder keyOrder;
  private final ForeignChanges foreign;
  private final Committer committer;

  public Pipeline(
      BoundTrigger<T> bound,
      Stores stores,
      Timing timing,
      JdbcThreads threads,
      Budgets.Accounts accounts,
      Dispatcher dispatcher,
      Gate.Switches switches,
      Listeners listeners,
      Holdups holdups) {
    this.bound = bound;
    this.stores = stores;
    this.timing = timing;
    this.threads = threads;
    this.accounts = accounts;
    this.dispatcher = dispatcher;
    this.listeners = listeners;
    this.holdups = holdups;
    schedule = new Schedule(bound.settings());
    images = new ImageDecoder(definition(), stores.layouts(), bound.trigger().type() != Row.class);
    guard = new ResultGuard(definition(), bound.trigger().overwrittenColumns(), stores);
    keyOrder = new KeyOrder(this);
    screening = new Screening(this);
    loader = new Loader(this, stores.dialect().rows(definition()));
    stepWriter = new StepWriter(this);
    lookups = new LookupReader(this);
    foreign = new ForeignChanges(this);
    crashGuard = new CrashGuard(this);
    gate = new Gate(this, switches);
    committer = new Committer(this);
    dispatcher.attach(gate);
  }

  public Definition definition() {
    return bound.definition();
  }

  public Stores stores() {
    return stores;
  }

  public Timing timing() {
    return timing;
  }

  public Holdups holdups() {
    return holdups;
  }

  /** Runs the trigger's statements. */
  public Executor jdbc() {
    return threads.statements();
  }

  /** How many changes can be in calls at once. */
  public long maxRunning() {
    return (long) bound.settings().concurrency() * bound.batchSize();
  }

  public ImageDecoder images() {
    return images;
  }

  public ForeignChanges foreign() {
    return foreign;
  }

  public CrashGuard crashGuard() {
    return crashGuard;
  }

  public CallbackWaits callbacks() {
    return callbacks;
  }

  public ResultGuard guard() {
    return guard;
  }

  /**
   * Takes changes that have become the first of their order groups. Each comes back to its owner
   * once.
   */
  public void submit(List<Delivery> deliveries) {
    List<Delivery> inTurn = new ArrayList<>(deliveries.size());
    for (Delivery delivery : deliveries) {
      try {
        delivery.open(images);
        delivery.isForeign = foreign.concerns(delivery.change);
      } catch (IllegalArgumentException e) {
        failures.undecodable(delivery, e);
        continue;
      }
      // Even to end without a call it must wait for its turn, or its followers would overtake.
      if (keyOrder.concerns(delivery) && !(delivery.owner.sink instanceof Owner.DryRun)) {
        keyOrder.add(delivery);
      } else {
        inTurn.add(delivery);
      }
    }
    proceed(inTurn);
  }

  /** A more urgent change waits behind this one, which therefore becomes as urgent. */
  public void raise(Delivery delivery, int priority) {
    dispatcher.raise(gate, delivery, priority);
  }

  /** Hands back the queued changes of mailboxes that are stopping. */
  public void recall() {
    dispatcher.recall(gate);
  }

  /** How many changes are in a call. */
  public int running() {
    return dispatcher.running(this);
  }

  /** How many changes wait for nothing but time or a switch. */
  public int stalled() {
    return dispatcher.stalled(gate);
  }

  public void close() {
    dispatcher.detach(gate);
  }

  /** Reports why changes are in the waiting table. It stands until that table has none of them. */
  public void heldUp(Kind kind, String cause) {
    boolean holdsFollowers =
        kind == Kind.DEAD_LETTERS && definition().declaration().has(Declaration.Option.STRICT);
    holdups.report(
        topic(kind),
        topic(kind),
        cause + (holdsFollowers ? "; later changes of their rows wait behind them" : ""));
  }

  public Topic topic(Kind kind) {
    return new Topic(bound.definition().name(), kind);
  }

  /** What to do with a change at the gate instead of calling its handler now; null if nothing. */
  @Nullable Runnable diversion(Delivery delivery, long now) {
    Runnable diversion = postponementOrEnd(delivery, now);
    return diversion == null && delivery.values().areAwaited() && !isHeldBack(delivery)
        ? () -> loader.add(delivery)
        : diversion;
  }

  /** Whether a shut gate or an open breaker keeps it from a call. It then holds no values. */
  boolean isHeldBack(Delivery delivery) {
    return !gate.isOpen() || (!delivery.isExempt && dispatcher.isBreakerOpen());
  }

  void offer(List<Delivery> ready) {
    dispatcher.offer(gate, ready);
  }

  private @Nullable Runnable postponementOrEnd(Delivery delivery, long now) {
    if (delivery.owner.isRetiring()) {
      return () -> delivery.report(Fate.RETURNED);
    }
    Decision decision = schedule.beforeCall(delivery, now);
    return decision instanceof Schedule.Run ? null : () -> apply(delivery, decision);
  }

  /** Sends on changes whose turn has come. */
  void proceed(List<Delivery> deliveries) {
    long now = timing.now();
    List<Delivery> passed = new ArrayList<>(deliveries.size());
    for (Delivery delivery : deliveries) {
      if (delivery.result != null && delivery.result.seen() == null) {
        delivery.values().fingerprint();
        delivery.result = delivery.seen() == null ? null : delivery.result;
      }
      Runnable diversion = postponementOrEnd(delivery, now);
      if (diversion != null) {
        diversion.run();
      } else if (delivery.result != null) {
        done(delivery, null, delivery.result.summary());
      } else if (screening.concerns(delivery)) {
        screening.add(delivery);
      } else {
        passed.add(delivery);
      }
    }
    loadOrOffer(passed);
  }

  /** Sends on changes that need no screening, or have had it. */
  void loadOrOffer(List<Delivery> deliveries) {
    List<Delivery> ready = new ArrayList<>(deliveries.size());
    for (Delivery delivery : deliveries) {
      if (crashGuard.convicts(delivery)) {
        delivery.useAttempt();
        failures.failedForGood(delivery, CrashGuard.VERDICT, null);
      } else if (delivery.values().areAwaited()
          && (delivery.isForeign || !CrashGuard.awaitsPlace(delivery))) {
        loader.add(delivery);
      } else if (delivery.isForeign) {
        foreign.add(delivery);
      } else {
        ready.add(delivery);
      }
    }
    offer(ready);
  }

  /** Its values are known now, and may spare its call after all. */
  void loaded(Delivery delivery) {
    delivery.values().markLoaded();
    delivery.isForeign |= foreign.isUnsure(delivery);
    if (screening.isJudged(delivery)) {
      screening.add(delivery);
    } else {
      loadOrOffer(List.of(delivery));
    }
  }

  /** Puts off a change whose row is locked, or cannot be read. */
  void blocked(Delivery delivery, String reason) {
    heldUp(delivery, Kind.BLOCKED, reason);
    putOff(delivery, WaitingCauses.BLOCKED + reason);
  }

  /** Parks a change briefly, using no attempt. */
  void putOff(Delivery delivery, String reason) {
    Decision decision = schedule.whileBlocked(delivery, reason, timing.now());
    delivery.retry = delivery.retry.withDeferrals(delivery.retry.deferrals() + 1);
    apply(delivery, decision);
  }

  /** Ends a change whose handler has answered, perhaps with SQL of its own. */
  void done(Delivery delivery, @Nullable SqlWork work, @Nullable String summary) {
    end(
        delivery,
        work == null
            ? new Ending.Done(delivery.result, line(summary))
            : new Ending.Transaction(work, delivery.result, line(summary)));
  }

  /** Ends a change in any other way. */
  void finish(Delivery delivery, RunStatus status, @Nullable String summary) {
    end(
        delivery,
        status == RunStatus.DEAD
            ? new Ending.Dead(null, line(summary))
            : new Ending.Skipped(status, line(summary)));
  }

  private void end(Delivery delivery, Ending ending) {
    if (delivery.owner.sink instanceof Owner.DryRun dryRun) {
      delivery.release();
      dryRun.endings().accept(delivery, ending);
    } else {
      committer.add(delivery, ending);
    }
  }

  void apply(Delivery delivery, Decision decision) {
    if (delivery.owner.isGone()) {
      delivery.release();
    } else if (decision instanceof Schedule.Park park) {
      delivery.retry = delivery.retry.until(park.until(), line(park.reason()));
      delivery.report(Fate.PARKED);
    } else if (decision instanceof Schedule.Finish finish) {
      finish(delivery, finish.status(), finish.summary());
    }
  }

  void heldUp(Delivery delivery, Kind kind, String cause) {
    if (delivery.owner.isActiveMailbox()) {
      heldUp(kind, cause);
    }
  }

  void trace(Kind kind, String what, Throwable error) {
    holdups.traces().log(topic(kind).label(what), error);
  }

  private static @Nullable String line(@Nullable String text) {
    return text == null ? null : Texts.line(text);
  }
}
