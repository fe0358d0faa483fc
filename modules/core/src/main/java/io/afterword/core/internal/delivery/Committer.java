package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.delivery.Delivery.Fate;
import io.afterword.core.internal.dialect.Ability;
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
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gets write-backs committed, many at a time, and finds out who is to blame when one fails. */
final class Committer {

  private static final long FIRST_PAUSE = Micros.of(Duration.ofMillis(2));
  private static final long MAX_PAUSE = Micros.of(Duration.ofMillis(500));

  private static final int BUSY_COUNT = 16;
  private static final long BUSY_PAUSE = Micros.of(Duration.ofMillis(40));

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
    boolean goesAlone;

    Item(Delivery delivery, Ending ending) {
      this.delivery = delivery;
      this.ending = ending;
    }
  }

  /** One try at a commit. */
  private final class Try {
    final Instant began = Instant.now();
    final long beganNanos = System.nanoTime();
    final List<FinishedChange> changes = new ArrayList<>();
    List<Verdict> verdicts = List.of();
    boolean hasAskedToCommit;

    FinishedChange add(Item item) {
      FinishedChange change = finished(item);
      changes.add(change);
      return change;
    }

    void commit(Transactor transactor, Database.Work<List<Verdict>> work) throws SQLException {
      holdups.report(
          this,
          pipeline.topic(Kind.WRITE_BACK),
          "its transaction has outlasted the time-out",
          bound.settings().timeout());
      try {
        transactor.run(
            session -> {
              verdicts = work.run(session);
              hasAskedToCommit = true;
              return true;
            });
      } finally {
        holdups.withdraw(this);
      }
    }
  }

  private interface Transactor {
    boolean run(Database.Work<Boolean> work) throws SQLException;
  }

  private final Pipeline<?> pipeline;
  private final BoundTrigger<?> bound;
  private final Database database;

  private final Timing timing;
  private final Holdups holdups;
  private final WriteBack writeBack;
  private final EndingReporter reporter;

  private final Batcher<Item> batcher;
  private final Sharing sharing = new Sharing();

  private final TransactionQueue<Item> transactions;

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
        new Batcher<>(
            pipeline.jdbc(), item -> item.delivery.resultBytes(), this::commit, this::pace);
    this.transactions =
        new TransactionQueue<>(
            pipeline.threads.transactions(), this::transact, Committer::isWanted);
  }

  /** While changes queue for their calls, a larger commit serves them better than an early one. */
  private void pace(int latestCount, Runnable batch) {
    if (latestCount >= BUSY_COUNT && pipeline.gate.hasQueue()) {
      timing.after(BUSY_PAUSE, batch);
    } else {
      batch.run();
    }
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
    } else if (item.ending instanceof Ending.Transaction && item.goesAlone) {
      pipeline.threads.transactions().execute(() -> transact(item));
    } else if (item.ending instanceof Ending.Transaction) {
      transactions.add(item);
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
    Try attempt = new Try();
    try {
      batch.forEach(attempt::add);
      attempt.commit(database::transaction, session -> writeBack.apply(session, attempt.changes));
    } catch (SQLException | RuntimeException e) {
      failed(batch, e, attempt.hasAskedToCommit);
      return;
    }
    committed(batch, attempt);
  }

  /** Releases an ending whose mailbox has gone. */
  private static boolean isWanted(Item item) {
    if (item.delivery.owner.isGone()) {
      item.delivery.release();
      return false;
    }
    return true;
  }

  /** Runs a transaction, and as many of those that wait as may share its commit. */
  private void transact(Item first) {
    if (!isWanted(first)) {
      return;
    }
    boolean alone = first.goesAlone || !database.dialect().can(Ability.SHARED_COMMITS);
    SharedCommit<Item> shared =
        new SharedCommit<>(
            pipeline, sharing, first, alone ? () -> null : transactions::poll, this::queue);
    Try attempt = new Try();
    try {
      attempt.commit(
          work -> database.sealedTransaction(bound.settings().timeout(), work),
          session -> {
            WriteBack.Series series = writeBack.series(session);
            shared.run(session, item -> series.run(attempt.add(item)));
            return series.end();
          });
    } catch (SQLException | RuntimeException e) {
      notTransacted(shared, e, attempt.hasAskedToCommit);
      return;
    }
    committed(shared.members(), attempt);
  }

  /** What fails beside others says nothing yet: it runs again alone, and the others share again. */
  private void notTransacted(SharedCommit<Item> shared, Exception error, boolean hasAskedToCommit) {
    List<Item> members = shared.members();
    Item last = members.get(members.size() - 1);
    if (error instanceof WriteBack.Outdated) {
      failed(members, error, false);
    } else if (shared.isCut() || (error instanceof WriteBack.WorkFailed && members.size() > 1)) {
      sharing.failed(members.size());
      last.goesAlone = true;
      members.forEach(this::queue);
    } else if (error instanceof WriteBack.WorkFailed) {
      last.goesAlone = true;
      workFailed(last, requireNonNull(error.getCause()));
    } else {
      if (members.size() > 1) {
        sharing.failed(members.size());
      }
      members.forEach(item -> item.goesAlone = true);
      failed(members, error, hasAskedToCommit);
    }
  }

  private void committed(List<Item> batch, Try attempt) {
    List<FinishedChange> changes = attempt.changes;
    List<Verdict> verdicts = attempt.verdicts;
    remember(changes, verdicts, attempt.beganNanos);
    reporter.report(changes, verdicts, attempt.began);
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
    FinishedChange witness = null;
    int runs = 0;
    for (int i = 0; i < batch.size(); i++) {
      FinishedChange change = batch.get(i);
      if (verdicts.get(i) instanceof Verdict.Ended run && change.leavesRun()) {
        if (run.status() == RunStatus.DEAD && runs == 0) {
          database.committed(Commits.death(change.owner().mailboxId(), change.seq(), began));
          return;
        }
        runs++;
        if (run.status() != RunStatus.DEAD
            && (witness == null
                || (witness.owner().equals(change.owner()) && change.seq() < witness.seq()))) {
          witness = change;
        }
      }
    }
    if (witness != null) {
      database.committed(Commits.ending(witness.owner().mailboxId(), witness.seq(), runs, began));
    }
  }

  private void failed(List<Item> batch, Exception error, boolean hasAskedToCommit) {
    if (hasAskedToCommit) {
      awaitCommit(batch, error, error);
    } else if (error instanceof WriteBack.Unreadable) {
      batch.forEach(item -> blocked(item, String.valueOf(error.getMessage())));
    } else {
      blame(batch, error);
    }
  }

  /**
   * A commit whose answer was lost may have happened, or still be under way. It holds its
   * mailboxes' fences, so it is over once they can be had. Nothing else is done with its changes
   * until then.
   */
  private void awaitCommit(List<Item> batch, Exception error, Exception latest) {
    batch.forEach(item -> repeating(item, Texts.describe(latest)));
    timing.after(
        MAX_PAUSE,
        () ->
            pipeline
                .jdbc()
                .execute(
                    () -> {
                      Map<Owner, List<Item>> byOwner =
                          batch.stream()
                              .filter(Committer::isWanted)
                              .collect(groupingBy(item -> item.delivery.owner));
                      for (List<Item> items : byOwner.values()) {
                        try {
                          List<Item> open = withoutEnded(items);
                          if (!open.isEmpty()) {
                            pipeline.jdbc().execute(() -> blame(open, error));
                          }
                        } catch (SQLException | RuntimeException e) {
                          awaitCommit(items, error, e);
                        }
                      }
                    }));
  }

  /** Reports those of one mailbox's changes that have a run, and returns the others. */
  private List<Item> withoutEnded(List<Item> items) throws SQLException {
    List<FinishedChange> changes = items.stream().map(this::finished).toList();
    Try found = new Try();
    List<Optional<Verdict>> verdicts =
        database.transaction(session -> writeBack.findEnded(session, changes));
    List<Item> ended = new ArrayList<>();
    List<Item> open = new ArrayList<>();
    for (int i = 0; i < items.size(); i++) {
      (verdicts.get(i).isPresent() ? ended : open).add(items.get(i));
    }
    ended.forEach(found::add);
    found.verdicts = verdicts.stream().flatMap(Optional::stream).toList();
    committed(ended, found);
    return open;
  }

  /** Halves a batch until the change that fails is alone. None of it has been committed. */
  private void blame(List<Item> batch, Exception error) {
    Fault fault =
        error instanceof SQLException sql ? database.dialect().classify(sql) : Fault.REFUSED;
    Item first = batch.get(0);
    boolean runRuledOut = first.delivery.mayHaveRun;
    batch.forEach(item -> item.delivery.mayHaveRun = true);
    if (fault == Fault.UNREACHABLE) {
      batch.forEach(item -> repeating(item, Texts.describe(error)));
      timing.after(MAX_PAUSE, () -> batch.forEach(this::queue));
    } else if (error instanceof WriteBack.Outdated
        || (first.ending instanceof Ending.Transaction
            && (batch.size() > 1 || (fault == Fault.REFUSED && !runRuledOut)))) {
      batch.forEach(this::queue);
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
    } else if (causes.stream().anyMatch(Fault::isBadValue)) {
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
