package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.delivery.Delivery.Fate;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.store.Commits;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.internal.writeback.Ending;
import io.afterword.core.internal.writeback.EndingReporter;
import io.afterword.core.internal.writeback.FinishedChange;
import io.afterword.core.internal.writeback.Verdict;
import io.afterword.core.internal.writeback.WriteBack;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gets write-backs committed, many at a time, and finds out who is to blame when one fails. */
final class Committer {

  private static final long FIRST_PAUSE = Micros.of(Duration.ofMillis(2));
  private static final long MAX_PAUSE = Micros.of(Duration.ofMillis(500));

  /** Most locks pass in moments; a result is parked only after this many tries. */
  private static final int TRIES_IN_MEMORY = 6;

  /** An outcome that cannot be parked gets at least this many tries, about 2 s. */
  private static final int TRIES_BEFORE_GIVING_UP = 12;

  /** A handler's SQL that loses its connection this often is taken to be the cause. */
  private static final int MAX_LOST_CONNECTIONS = 3;

  /** One ending, until it is committed or given up. */
  private static final class Item {
    final Delivery delivery;
    Ending ending;
    int tries;
    int lostConnections;
    boolean isReported;

    Item(Delivery delivery, Ending ending) {
      this.delivery = delivery;
      this.ending = ending;
    }
  }

  private final Pipeline<?> pipeline;
  private final BoundTrigger<?> bound;
  private final Database database;

  private final Timing timing;
  private final Holdups holdups;
  private final WriteBack writeBack;
  private final EndingReporter reporter;

  private final Batcher<Item> batcher;

  Committer(Pipeline<?> pipeline) {
    this.pipeline = pipeline;
    this.bound = pipeline.bound;
    this.database = pipeline.stores().database();
    this.timing = pipeline.timing();
    this.holdups = pipeline.holdups();
    this.writeBack = new WriteBack(bound, pipeline.stores(), timing.clock(), pipeline.guard());
    this.reporter =
        new EndingReporter(bound.definition().name(), pipeline.listeners, pipeline.images());
    this.batcher =
        new Batcher<>(pipeline.jdbc(), item -> item.delivery.resultBytes(), this::commit);
  }

  void add(Delivery delivery, Ending ending) {
    Item item = new Item(delivery, ending);
    if (ending instanceof Ending.Dead) {
      item.ending =
          new Ending.Dead(mark(delivery, String.valueOf(ending.summary())), ending.summary());
      // Dead letters are listed by their due time.
      delivery.retry = delivery.retry.until(timing.now(), ending.summary());
    }
    queue(item);
  }

  private void queue(Item item) {
    Result update = item.ending.update();
    if (item.delivery.owner.isGone()) {
      item.delivery.release();
    } else if (item.ending instanceof Ending.Transaction) {
      pipeline.threads.transactions().execute(() -> commit(List.of(item)));
    } else if (item.ending instanceof Ending.Done
        && update != null
        && writeBack.isTooLarge(update)) {
      pipeline.failures.failedForGood(
          item.delivery, "The result is larger than max_allowed_packet allows; raise it", null);
    } else {
      batcher.add(item);
    }
  }

  private void commit(List<Item> batch) {
    if (batch.stream().allMatch(item -> item.delivery.owner.isGone())) {
      batch.forEach(item -> item.delivery.release());
      return;
    }
    List<FinishedChange> changes = new ArrayList<>(batch.size());
    Database.Work<List<Verdict>> work = session -> writeBack.apply(session, changes);
    Duration timeout = bound.settings().timeout();
    Instant began = Instant.now();
    long beganNanos = System.nanoTime();
    List<Verdict> verdicts;
    holdups.report(
        work,
        pipeline.topic(Kind.WRITE_BACK),
        "its transaction has outlasted the time-out",
        timeout);
    try {
      batch.forEach(item -> changes.add(finished(item)));
      verdicts =
          batch.get(0).ending instanceof Ending.Transaction
              ? database.sealedTransaction(timeout, work)
              : database.transaction(work);
    } catch (WriteBack.FencedOut e) {
      batch.forEach(item -> item.delivery.release());
      return;
    } catch (WriteBack.WorkFailed e) {
      workFailed(batch.get(0), requireNonNull(e.getCause()));
      return;
    } catch (SQLException e) {
      failed(batch, database.dialect().classify(e), e);
      return;
    } catch (RuntimeException e) {
      failed(batch, Fault.REFUSED, e);
      return;
    } finally {
      holdups.withdraw(work);
    }
    remember(changes, verdicts, beganNanos);
    reporter.report(changes, verdicts, began);
    Map<Owner, List<Delivery>> ended = new LinkedHashMap<>();
    for (int i = 0; i < batch.size(); i++) {
      Delivery delivery = batch.get(i).delivery;
      Verdict verdict = verdicts.get(i);
      if (verdict instanceof Verdict.Ended run) {
        delivery.fate =
            switch (run.status()) {
              case DEAD -> Fate.DEAD;
              case COALESCED -> Fate.COALESCED;
              default -> Fate.ENDED;
            };
        if (delivery.fate == Fate.DEAD) {
          pipeline.heldUp(Kind.DEAD_LETTERS, String.valueOf(run.summary()));
        }
        ended.computeIfAbsent(delivery.owner, owner -> new ArrayList<>()).add(delivery);
      } else if (verdict instanceof Verdict.Blocked blocked) {
        blocked(batch.get(i), blocked.reason());
      } else if (verdict instanceof Verdict.Withheld withheld) {
        pipeline.finish(delivery, RunStatus.DEAD, withheld.reason());
      } else {
        delivery.release();
      }
    }
    ended.forEach(Owner::report);
  }

  private FinishedChange finished(Item item) {
    Delivery delivery = item.delivery;
    boolean dead = item.ending instanceof Ending.Dead;
    return new FinishedChange(
        delivery.owner,
        delivery.seq,
        delivery.event,
        delivery.stored,
        delivery.attempts(),
        delivery.mayHaveRun,
        dead || delivery.leavesRun(),
        delivery.steps,
        delivery,
        delivery.ruling,
        item.ending,
        dead ? delivery.entry(Parked.State.DEAD, pipeline.images()) : null);
  }

  /** One change's run proves the whole commit. */
  private void remember(List<FinishedChange> batch, List<Verdict> verdicts, long began) {
    for (int i = 0; i < batch.size(); i++) {
      FinishedChange change = batch.get(i);
      if (verdicts.get(i) instanceof Verdict.Ended run && change.leavesRun()) {
        long mailboxId = change.owner().mailboxId();
        database.committed(
            run.status() == RunStatus.DEAD
                ? Commits.death(mailboxId, change.seq(), began)
                : Commits.ending(mailboxId, change.seq(), began));
        return;
      }
    }
  }

  /** Halves a batch until the change that fails is alone. */
  private void failed(List<Item> batch, Fault fault, Exception error) {
    Item first = batch.get(0);
    boolean runRuledOut = first.delivery.mayHaveRun;
    batch.forEach(item -> item.delivery.mayHaveRun = true);
    if (fault == Fault.UNREACHABLE) {
      batch.forEach(item -> repeating(item, Texts.describe(error)));
      timing.after(MAX_PAUSE, () -> batch.forEach(this::queue));
    } else if (batch.size() > 1) {
      commit(batch.subList(0, batch.size() / 2));
      commit(batch.subList(batch.size() / 2, batch.size()));
    } else if (fault != Fault.REFUSED) {
      blocked(first, String.valueOf(error.getMessage()));
    } else if (!runRuledOut) {
      commit(batch);
    } else if (first.ending instanceof Ending.Transaction) {
      pipeline.failures.failed(
          first.delivery, "The transaction failed: " + Texts.describe(error), null);
    } else if (first.ending.update() == null) {
      pipeline.trace(Kind.WRITE_BACK, "the end of a change cannot be recorded", error);
      later(first, Texts.describe(error));
    } else if (first.ending instanceof Ending.Dead) {
      pipeline.trace(Kind.WRITE_BACK, "a dead letter's row cannot be marked", error);
      first.ending = new Ending.Dead(null, first.ending.summary());
      later(first, Texts.describe(error));
    } else {
      pipeline.failures.failedForGood(
          first.delivery, "The result cannot be stored: " + error.getMessage(), null);
    }
  }

  private void workFailed(Item item, Throwable error) {
    String failure = "The transaction failed: " + Texts.describe(error);
    List<Throwable> causes = Texts.causes(error);
    Set<Fault> faults = EnumSet.noneOf(Fault.class);
    for (Throwable cause : causes) {
      if (cause instanceof SQLException sql && database.dialect().raised(sql)) {
        faults.add(database.dialect().classify(sql));
      }
    }
    if (faults.contains(Fault.LOCKED)
        || (faults.contains(Fault.UNREACHABLE) && ++item.lostConnections < MAX_LOST_CONNECTIONS)) {
      later(item, Texts.describe(error));
    } else if (causes.stream().anyMatch(SQLDataException.class::isInstance)) {
      pipeline.failures.failedForGood(item.delivery, failure, error);
    } else {
      pipeline.failures.failed(item.delivery, failure, error);
    }
  }

  private void blocked(Item item, String reason) {
    boolean parkable = item.ending instanceof Ending.Done && item.delivery.canParkResult();
    if (parkable && (item.delivery.stored || item.tries >= TRIES_IN_MEMORY)) {
      pipeline.blocked(item.delivery, reason);
    } else {
      later(item, reason);
    }
  }

  /** Reports a write-back that is tried again from memory, until its change has left. */
  private void repeating(Item item, String reason) {
    Delivery delivery = item.delivery;
    pipeline.crashGuard().clear(delivery);
    holdups.report(delivery, pipeline.topic(Kind.WRITE_BACK), reason);
    if (!item.isReported) {
      item.isReported = true;
      delivery.claims.onRelease(() -> holdups.withdraw(delivery));
    }
  }

  private void later(Item item, String reason) {
    Delivery delivery = item.delivery;
    boolean isOutOfTheWay = delivery.claims.moveTo(pipeline.accounts.blocked(), delivery);
    boolean hasLasted = item.tries >= TRIES_BEFORE_GIVING_UP;
    if (hasLasted && delivery.owner.isRetiring()) {
      // The trigger's other rows wait for this mailbox to stop. Its successor calls again.
      delivery.report(Fate.RETURNED);
    } else if (hasLasted
        && !isOutOfTheWay
        && item.ending.status() == RunStatus.DONE
        && timing.now() - delivery.calledAt >= Micros.of(bound.settings().timeout())) {
      // Other rows need its memory. It is parked without its outcome, and called again.
      delivery.retry = delivery.retry.withAttempts(delivery.attempts() - 1);
      pipeline.blocked(delivery, reason);
    } else {
      repeating(item, reason);
      long pause = Math.min(MAX_PAUSE, FIRST_PAUSE << Math.min(item.tries++, 10));
      timing.after(
          (long) ((double) pause * (1 + timing.jitter().getAsDouble()) / 2), () -> queue(item));
    }
  }

  /** The update that shows on the row itself that its change has failed for good. */
  private @Nullable Result mark(Delivery delivery, String error) {
    Fingerprint seen = delivery.seen();
    try {
      var marker = bound.trigger().onDeadLetter().orElse(null);
      return seen == null || marker == null ? null : bound.mark(marker.apply(error), seen);
    } catch (RuntimeException | Error e) {
      pipeline.trace(Kind.DEAD_LETTERS, "a dead letter's row cannot be marked", e);
      return null;
    }
  }
}
