package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.Delivery.Fate;
import io.afterword.core.internal.delivery.Schedule.Decision;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.WaitingCauses;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.trigger.Listeners;
import io.afterword.core.internal.writeback.Ending;
import io.afterword.core.internal.writeback.EndingReporter;
import io.afterword.core.internal.writeback.WriteBack;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Texts;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Routes one trigger's changes between its mailboxes, its handler and its committer. */
public final class Pipeline<T> {

  private final BoundTrigger<T> bound;
  private final Timing timing;
  private final Listeners listeners;
  private final Holdups holdups;
  private final Dispatcher dispatcher;
  private final Schedule schedule;
  private final Executor jdbc;
  private final ImageDecoder images;
  private final Caller<T> caller;
  private final Gate gate;
  private final CrashGuard crashGuard;
  private final ResultGuard guard;
  private final KeyOrder keyOrder;
  private final Screening screening;
  private final Loader loader;
  private final ForeignChanges foreign;
  private final Checkpoint orderCheck;
  private final Checkpoint screeningCheck;
  private final Checkpoint foreignCheck;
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
    this.timing = timing;
    this.listeners = listeners;
    this.holdups = holdups;
    this.jdbc = threads.statements();
    this.dispatcher = dispatcher;
    this.schedule = new Schedule(bound.settings());
    this.images =
        new ImageDecoder(bound.definition(), stores.layouts(), bound.trigger().type() != Row.class);
    this.caller =
        new Caller<>(
            this,
            bound,
            timing,
            listeners,
            holdups,
            threads.openWork(),
            dispatcher,
            images,
            accounts);
    this.crashGuard =
        new CrashGuard(
            this, stores, timing, holdups, accounts.suspects(), jdbc, bound.settings().timeout());
    this.gate = new Gate(this, bound, switches);
    this.guard = new ResultGuard(bound.definition(), bound.trigger().overwrittenColumns(), stores);
    this.keyOrder = new KeyOrder(this, bound.definition(), stores);
    this.screening = new Screening(this, bound.definition(), stores, guard);
    this.loader = new Loader(this, bound.definition(), stores, jdbc, guard, accounts.values());
    this.foreign = new ForeignChanges(this, bound.definition(), stores);
    Database database = stores.database();
    this.orderCheck =
        new Checkpoint(
            this, database, jdbc, keyOrder::putOff, this::proceed, "its turn cannot be told");
    this.screeningCheck =
        new Checkpoint(
            this, database, jdbc, screening::endings, this::loadOrOffer, "its row cannot be read");
    this.foreignCheck =
        new Checkpoint(
            this, database, jdbc, foreign::withheld, this::offer, "its when cannot be tested");
    this.committer =
        new Committer(
            this,
            bound,
            database,
            threads,
            timing,
            holdups,
            new WriteBack(bound, stores, timing.clock(), guard),
            new EndingReporter(bound.definition().name(), listeners, images),
            accounts.blocked());
    dispatcher.attach(gate);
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

  boolean isOpen() {
    return gate.isOpen();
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
        undecodable(delivery, e);
        continue;
      }
      // Even to end without a call it must wait for its turn, or its followers would overtake.
      if (keyOrder.concerns(delivery) && !(delivery.owner.sink instanceof Owner.DryRun)) {
        orderCheck.add(delivery);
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
        kind == Kind.DEAD_LETTERS
            && bound.definition().declaration().has(Declaration.Option.STRICT);
    holdups.report(
        topic(kind),
        topic(kind),
        cause + (holdsFollowers ? "; later changes of their rows wait behind them" : ""));
  }

  public Topic topic(Kind kind) {
    return new Topic(bound.definition().name(), kind);
  }

  Caller<T> caller() {
    return caller;
  }

  boolean hasLoadedValues() {
    return loader.holdsAny();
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

  void load(Delivery delivery) {
    loader.add(delivery);
  }

  /** Has a change wait at the gate without its values. */
  void unloaded(Delivery delivery) {
    delivery.unload();
    offer(List.of(delivery));
  }

  private @Nullable Runnable postponementOrEnd(Delivery delivery, long now) {
    if (delivery.owner.isRetiring()) {
      return () -> delivery.report(Fate.RETURNED);
    }
    Decision decision = schedule.beforeCall(delivery, now);
    return decision instanceof Schedule.Run ? null : () -> apply(delivery, decision);
  }

  /** Sends on changes whose turn has come. */
  private void proceed(List<Delivery> deliveries) {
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
        screeningCheck.add(delivery);
      } else {
        passed.add(delivery);
      }
    }
    loadOrOffer(passed);
  }

  /** Sends on changes that need no screening, or have had it. */
  private void loadOrOffer(List<Delivery> deliveries) {
    List<Delivery> ready = new ArrayList<>(deliveries.size());
    for (Delivery delivery : deliveries) {
      if (crashGuard.convicts(delivery)) {
        delivery.useAttempt();
        failedForGood(delivery, CrashGuard.VERDICT, null);
      } else if (delivery.values().areAwaited()
          && (delivery.isForeign || !CrashGuard.awaitsPlace(delivery))) {
        loader.add(delivery);
      } else if (delivery.isForeign) {
        foreignCheck.add(delivery);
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
      screeningCheck.add(delivery);
    } else {
      loadOrOffer(List.of(delivery));
    }
  }

  /** An attempt, already counted, has failed. */
  void failed(Delivery delivery, String error, @Nullable Throwable thrown) {
    noteFailure(delivery, error, thrown);
    if (!delivery.wasPassed && isInputOutput(thrown) && schedule.mayRetry(delivery)) {
      retryOrGiveUp(delivery, error);
    } else {
      unlessDated(delivery, error, () -> retryOrGiveUp(delivery, error));
    }
  }

  /** Such a failure may pass, whatever values the change lacks. */
  private static boolean isInputOutput(@Nullable Throwable error) {
    return error != null && Texts.causes(error).stream().anyMatch(IOException.class::isInstance);
  }

  /** The same for a call that may yet have done its work. */
  void timedOut(Delivery delivery, String error, @Nullable Throwable thrown) {
    noteFailure(delivery, error, thrown);
    retryOrGiveUp(delivery, error);
  }

  /** An attempt, already counted, has failed in a way that another would too. */
  void failedForGood(Delivery delivery, String error, @Nullable Throwable thrown) {
    noteFailure(delivery, error, thrown);
    unlessDated(delivery, error, () -> finish(delivery, RunStatus.DEAD, error));
  }

  void unavailable(Delivery delivery, Outcome.Unavailable outcome) {
    heldUp(delivery, Kind.UNAVAILABLE, outcome.summary());
    delivery.retry = delivery.retry.withDeferrals(delivery.retry.deferrals() + 1);
    apply(delivery, schedule.whileUnavailable(delivery, outcome, timing.now(), jitter()));
  }

  void pause(Delivery delivery, Outcome.RetryAfter outcome) {
    // It takes its turn among those that were put off, but no backoff grows by it.
    delivery.retry = delivery.retry.withDeferrals(Math.max(1, delivery.retry.deferrals()));
    apply(delivery, schedule.onRequest(delivery, outcome, timing.now()));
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

  /** Parks a change that stays due, to make room in memory. */
  void putBack(Delivery delivery) {
    apply(delivery, new Schedule.Park(timing.now(), delivery.retry.reason()));
  }

  void undecodable(Delivery delivery, RuntimeException cause) {
    String error =
        "The change cannot be decoded: " + requireNonNullElse(cause.getMessage(), cause.toString());
    unlessDated(delivery, error, () -> finish(delivery, RunStatus.DEAD, error));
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

  private void apply(Delivery delivery, Decision decision) {
    if (delivery.owner.isGone()) {
      delivery.release();
    } else if (decision instanceof Schedule.Park park) {
      delivery.retry = delivery.retry.until(park.until(), line(park.reason()));
      delivery.report(Fate.PARKED);
    } else if (decision instanceof Schedule.Finish finish) {
      finish(delivery, finish.status(), finish.summary());
    }
  }

  private void retryOrGiveUp(Delivery delivery, String error) {
    Decision decision =
        schedule.afterFailure(delivery, error, requireNonNull(delivery.failure).at(), jitter());
    if (decision instanceof Schedule.Park) {
      heldUp(delivery, Kind.FAILING, error);
    }
    apply(delivery, decision);
  }

  private void heldUp(Delivery delivery, Kind kind, String cause) {
    if (delivery.owner.isActiveMailbox()) {
      heldUp(kind, cause);
    }
  }

  private void unlessDated(Delivery delivery, String error, Runnable failure) {
    if (screening.isDated(delivery) && !delivery.owner.isGone()) {
      jdbc.execute(() -> screening.afterFailure(delivery, error, failure));
    } else {
      failure.run();
    }
  }

  private void noteFailure(Delivery delivery, String error, @Nullable Throwable thrown) {
    delivery.failure = new Delivery.Failure(timing.now(), thrown);
    if (thrown != null) {
      holdups.traces().log(topic(Kind.FAILING).label("an attempt failed"), thrown);
    }
    if (delivery.owner.isActiveMailbox()) {
      listeners.each(
          listener ->
              listener.attemptFailed(
                  bound.definition().name(), delivery.change.id(), delivery.attempts(), error));
    }
  }

  private static @Nullable String line(@Nullable String text) {
    return text == null ? null : Texts.line(text);
  }

  private double jitter() {
    return timing.jitter().getAsDouble();
  }
}
