package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.delivery.Delivery.Fate;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.limit.Budget;
import io.afterword.core.internal.store.Commits;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.internal.writeback.Effects;
import io.afterword.core.internal.writeback.EndingReporter;
import io.afterword.core.internal.writeback.WriteBack;
import io.afterword.core.internal.writeback.WriteBack.Verdict;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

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

  private final Pipeline<?> pipeline;
  private final Stores stores;
  private final JdbcThreads threads;
  private final Timing timing;
  private final Holdups holdups;
  private final WriteBack writeBack;
  private final Effects effects;
  private final EndingReporter announcer;
  private final Batcher batcher;
  private final Budget.Account blockedMemory;
  private final long timeout;

  Committer(
      Pipeline<?> pipeline,
      Stores stores,
      JdbcThreads threads,
      Timing timing,
      Holdups holdups,
      WriteBack writeBack,
      Effects effects,
      EndingReporter announcer,
      Budget.Account blockedMemory,
      Duration timeout) {
    this.blockedMemory = blockedMemory;
    this.timeout = Micros.of(timeout);
    this.effects = effects;
    this.pipeline = pipeline;
    this.stores = stores;
    this.threads = threads;
    this.timing = timing;
    this.holdups = holdups;
    this.writeBack = writeBack;
    this.announcer = announcer;
    this.batcher = new Batcher(threads.statements(), this::commit);
  }

  void add(Delivery delivery) {
    if (delivery.owner.isGone()) {
      delivery.release();
    } else if (delivery.work != null) {
      threads.transactions().execute(() -> commit(List.of(delivery)));
    } else if (delivery.status == RunStatus.DONE
        && delivery.result != null
        && isTooLarge(delivery.result)) {
      pipeline.failedForGood(
          delivery, "The result is larger than max_allowed_packet allows; raise it");
    } else {
      batcher.add(delivery);
    }
  }

  private void commit(List<Delivery> batch) {
    if (batch.stream().allMatch(delivery -> delivery.owner.isGone())) {
      batch.forEach(Delivery::release);
      return;
    }
    Database database = stores.database();
    Database.Work<Map<Delivery, Verdict>> work = session -> writeBack.apply(session, batch);
    Instant began = Instant.now();
    long beganNanos = System.nanoTime();
    Map<Delivery, Verdict> verdicts;
    holdups.report(
        work,
        pipeline.topic(Kind.WRITE_BACK),
        "its transaction has outlasted the time-out",
        writeBack.longestStatement());
    try {
      verdicts =
          batch.get(0).work == null
              ? database.transaction(work)
              : database.sealedTransaction(writeBack.longestStatement(), work);
    } catch (WriteBack.FencedOut e) {
      batch.forEach(Delivery::release);
      return;
    } catch (Effects.WorkFailed e) {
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
    remember(batch, verdicts, beganNanos);
    List<Delivery> ended = new ArrayList<>(batch.size());
    for (Delivery delivery : batch) {
      Verdict verdict = verdicts.get(delivery);
      if (verdict instanceof WriteBack.Ended ending) {
        delivery.status = ending.status();
        delivery.summary = ending.summary();
        delivery.fate = ending.status() == RunStatus.DEAD ? Fate.DEAD : Fate.ENDED;
        ended.add(delivery);
      } else if (verdict instanceof WriteBack.Blocked blocked) {
        blocked(delivery, blocked.reason());
      } else if (verdict instanceof WriteBack.Withheld withheld) {
        pipeline.finish(delivery, RunStatus.DEAD, withheld.reason());
      } else {
        delivery.release();
      }
    }
    announcer.announce(ended, began);
    ended.stream()
        .filter(delivery -> delivery.status == RunStatus.DEAD)
        .forEach(dead -> pipeline.heldUp(Kind.DEAD_LETTERS, String.valueOf(dead.summary)));
    ended.stream()
        .collect(groupingBy(delivery -> delivery.owner, LinkedHashMap::new, Collectors.toList()))
        .forEach(Owner::report);
  }

  /** One change's run proves the whole commit. */
  private void remember(List<Delivery> batch, Map<Delivery, Verdict> verdicts, long began) {
    for (Delivery delivery : batch) {
      if (verdicts.get(delivery) instanceof WriteBack.Ended ending && delivery.leavesRun()) {
        long mailboxId = delivery.owner.mailboxId();
        stores
            .database()
            .committed(
                ending.status() == RunStatus.DEAD
                    ? Commits.death(mailboxId, delivery.seq, began)
                    : Commits.ending(mailboxId, delivery.seq, began));
        return;
      }
    }
  }

  /** Halves a batch until the change that fails is alone. */
  private void failed(List<Delivery> batch, Fault fault, Exception error) {
    Delivery first = batch.get(0);
    boolean runRuledOut = first.mayHaveRun;
    batch.forEach(delivery -> delivery.mayHaveRun = true);
    if (fault == Fault.UNREACHABLE) {
      batch.forEach(delivery -> repeating(delivery, Texts.describe(error)));
      timing.after(MAX_PAUSE, () -> batch.forEach(this::add));
    } else if (batch.size() > 1) {
      commit(batch.subList(0, batch.size() / 2));
      commit(batch.subList(batch.size() / 2, batch.size()));
    } else if (fault != Fault.REFUSED) {
      batch.forEach(delivery -> blocked(delivery, String.valueOf(error.getMessage())));
    } else if (!runRuledOut) {
      commit(batch);
    } else if (first.work != null) {
      pipeline.failed(first, "The transaction failed: " + Texts.describe(error));
    } else if (first.status == RunStatus.DONE && first.result != null) {
      pipeline.failedForGood(first, "The result cannot be stored: " + error.getMessage());
    } else {
      String what =
          first.mark == null
              ? "the end of a change cannot be recorded"
              : "a dead letter's row cannot be marked";
      holdups.traces().log(pipeline.topic(Kind.WRITE_BACK).label(what), error);
      first.mark = null;
      later(first, Texts.describe(error));
    }
  }

  private void workFailed(Delivery delivery, Throwable error) {
    List<Throwable> causes = Texts.causes(error);
    Set<Fault> faults =
        causes.stream()
            .filter(SQLException.class::isInstance)
            .map(SQLException.class::cast)
            .filter(
                cause ->
                    cause.getErrorCode() != 0
                        || String.valueOf(cause.getSQLState()).startsWith("08"))
            .map(stores.database().dialect()::classify)
            .collect(toSet());
    if (faults.contains(Fault.LOCKED)
        || (faults.contains(Fault.UNREACHABLE)
            && ++delivery.lostConnections < MAX_LOST_CONNECTIONS)) {
      later(delivery, Texts.describe(error));
      return;
    }
    pipeline.threw(delivery, error);
    if (causes.stream().anyMatch(SQLDataException.class::isInstance)) {
      pipeline.failedForGood(delivery, "The transaction failed: " + Texts.describe(error));
    } else {
      pipeline.failed(delivery, "The transaction failed: " + Texts.describe(error));
    }
  }

  private void blocked(Delivery delivery, String reason) {
    boolean parkable = delivery.status == RunStatus.DONE && Images.canPark(delivery);
    if (parkable && (delivery.stored || delivery.commitTries >= TRIES_IN_MEMORY)) {
      pipeline.blocked(delivery, reason);
    } else {
      later(delivery, reason);
    }
  }

  /** Reports a write-back that is tried again from memory, until its change has left. */
  private void repeating(Delivery delivery, String reason) {
    pipeline.crashGuard().clear(delivery);
    holdups.report(delivery, pipeline.topic(Kind.WRITE_BACK), reason);
    if (!delivery.isReported) {
      delivery.isReported = true;
      delivery.onRelease(() -> holdups.withdraw(delivery));
    }
  }

  private void later(Delivery delivery, String reason) {
    boolean isOutOfTheWay = delivery.moveClaimsTo(blockedMemory);
    boolean hasLasted = delivery.commitTries >= TRIES_BEFORE_GIVING_UP;
    if (hasLasted && delivery.owner.isRetiring()) {
      // The trigger's other rows wait for this mailbox to stop. Its successor calls again.
      delivery.report(Fate.RETURNED);
      return;
    } else if (hasLasted
        && !isOutOfTheWay
        && delivery.status == RunStatus.DONE
        && timing.now() - delivery.calledAt >= timeout) {
      // Other rows need its memory. It is parked without its outcome, and called again.
      delivery.attempts--;
      pipeline.blocked(delivery, reason);
      return;
    }
    repeating(delivery, reason);
    long pause = Math.min(MAX_PAUSE, FIRST_PAUSE << Math.min(delivery.commitTries++, 10));
    timing.after(
        (long) ((double) pause * (1 + timing.jitter().getAsDouble()) / 2), () -> add(delivery));
  }

  /** The server would answer such a statement by closing the connection, as if it were down. */
  private boolean isTooLarge(Result result) {
    long limit = stores.database().maxStatementBytes();
    return 3 * result.weight() > limit && effects.statementBytes(result) > limit;
  }
}
