package io.afterword.core.internal.writeback;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.guard.FreshChanges;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.guard.RetryOrder;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.AlertStore;
import io.afterword.core.internal.store.OwedAlert;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.RunStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.internal.writeback.FinishedChange.Owner;
import io.afterword.core.internal.writeback.Verdict.Ended;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The statements that end changes: fence, guard, effects, run rows. It keeps nothing, so a
 * transaction that fails can be repeated.
 */
public final class WriteBack {
  /** Rolls back a handler's SQL whose mailbox has got a newer owner. */
  public static final class FencedOut extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** Carries what a handler's own SQL threw out of the transaction. */
  public static final class WorkFailed extends RuntimeException {
    private static final long serialVersionUID = 1;

    WorkFailed(Throwable cause) {
      super(cause);
    }
  }

  /** One change during a transaction. It is open until it has a verdict. */
  private static final class Case {
    final FinishedChange change;
    @Nullable Ruling ruling;
    @Nullable Verdict verdict;

    Case(FinishedChange change) {
      this.change = change;
      this.ruling = change.ruling();
    }
  }

  private final Definition definition;
  private final boolean alerts;
  private final Stores stores;
  private final Clock clock;
  private final ResultGuard guard;
  private final Effects effects;
  private final FreshChanges freshChanges;

  public WriteBack(BoundTrigger<?> bound, Stores stores, Clock clock, ResultGuard guard) {
    this.definition = bound.definition();
    this.alerts = bound.trigger().alertSender().isPresent();
    this.stores = stores;
    this.clock = clock;
    this.guard = guard;
    this.effects = new Effects(bound, stores.dialect().rows(definition));
    this.freshChanges = new FreshChanges(definition, stores);
  }

  /** A verdict for each change, in the order of the list. A transaction must come alone. */
  public List<Verdict> apply(Session session, List<FinishedChange> batch) throws SQLException {
    List<Case> cases = batch.stream().map(Case::new).toList();
    if (batch.get(0).ending() instanceof Ending.Transaction transaction) {
      // A handler's SQL may take long. An operator who queued for the mailbox's lock meanwhile
      // would hold up every other write-back, so the fence comes last.
      skipEnded(session, cases);
      transact(session, cases.get(0), transaction.work());
      session.checkAgain();
      if (!fenced(session, cases).isEmpty()) {
        throw new FencedOut();
      }
    } else {
      fenced(session, cases).forEach(each -> each.verdict = new Verdict.Fenced());
      skipEnded(session, cases);
      end(session, open(cases, change -> true));
    }
    return cases.stream().map(each -> requireNonNull(each.verdict)).toList();
  }

  /** The server would answer such a statement by closing the connection, as if it were down. */
  public boolean isTooLarge(Result result) {
    long limit = stores.database().maxStatementBytes();
    return 3 * result.weight() > limit && effects.statementBytes(result) > limit;
  }

  private void transact(Session session, Case alone, SqlWork work) throws SQLException {
    FinishedChange change = alone.change;
    if (alone.verdict != null) {
      return;
    } else if (change.candidate().isRetriedInOrder()
        && new RetryOrder(definition, stores).of(session, List.of(change.candidate())).get(0)
            != RetryOrder.Passed.NO) {
      alone.verdict = new Verdict.Withheld(Parked.KEPT);
      return;
    }
    end(session, List.of(alone));
    if (alone.verdict instanceof Ended ended) {
      effects.runWork(session, change, alone.ruling, work);
      String own = work.summary();
      if (own != null) {
        Ended told = new Ended(ended.status(), Texts.line(own), ended.update(), ended.left());
        String summary = requireNonNull(told.summary());
        stores.runs().summarize(session, change.owner().mailboxId(), change.seq(), summary);
        alone.verdict = told;
      }
    }
  }

  private void end(Session session, List<Case> cases) throws SQLException {
    judge(session, cases);
    long now = Micros.now(clock);
    List<Case> ended = new ArrayList<>(cases.size());
    List<RunStore.Entry> runs = new ArrayList<>(cases.size());
    List<Effects.Update> updates = new ArrayList<>(cases.size());
    List<FreshChanges.Cause> stale = new ArrayList<>();
    for (Case each : cases) {
      FinishedChange change = each.change;
      Ruling ruling = each.ruling;
      if (each.verdict == null) {
        each.verdict = change.ending().under(ruling, change.candidate(), definition.declaration());
      }
      if (each.verdict instanceof Ended verdict) {
        ended.add(each);
        if (change.leavesRun()) {
          runs.add(change.run(verdict, now));
        }
        Result update = verdict.update();
        if (update != null && !update.columns().isEmpty()) {
          updates.add(
              new Effects.Update(requireNonNull(ruling).key(), update, change.depthOfEffects()));
        }
        if (ruling != null
            && ruling.mayLeaveRowUnhandled(verdict.status())
            && !change.candidate().hasSuccessor()) {
          stale.add(new FreshChanges.Cause(change.candidate(), ruling, change.depthOfEffects()));
        }
      }
    }
    stores.runs().insert(session, runs);
    updateWaiting(session, ended);
    updateSteps(session, ended);
    if (alerts) {
      oweAlert(session, ended, now);
    }
    freshChanges.queue(session, stale);
    effects.updateColumns(session, updates);
  }

  /** The cases whose mailbox has a newer owner. The others keep theirs until the commit. */
  private List<Case> fenced(Session session, List<Case> cases) throws SQLException {
    Set<Owner> owners = cases.stream().map(each -> each.change.owner()).collect(toSet());
    Map<Long, Long> epochs =
        stores.mailboxes().fence(session, owners.stream().map(Owner::mailboxId).collect(toSet()));
    Set<Owner> fenced = owners.stream().filter(owner -> !owner.holds(epochs)).collect(toSet());
    return cases.stream().filter(each -> fenced.contains(each.change.owner())).toList();
  }

  /** After an error, the commit may have happened all the same. */
  private void skipEnded(Session session, List<Case> cases) throws SQLException {
    for (var mailbox : byMailbox(open(cases, FinishedChange::mayHaveRun).stream())) {
      Map<Long, RunStatus> statuses =
          stores.runs().statuses(session, mailbox.getKey(), seqs(mailbox.getValue()));
      List<Long> leftOver = new ArrayList<>();
      for (Case each : mailbox.getValue()) {
        RunStatus status = statuses.get(each.change.seq());
        if (status != null) {
          each.verdict = new Ended(status, each.change.ending().summary());
          if (status != RunStatus.DEAD && each.change.stored()) {
            leftOver.add(each.change.seq());
          }
        }
      }
      if (!leftOver.isEmpty()) {
        stores.waiting().delete(session, mailbox.getKey(), leftOver);
      }
    }
  }

  /** Locks the rows that are to be written, and rules on each. */
  private void judge(Session session, List<Case> cases) throws SQLException {
    List<Case> judged = open(cases, change -> change.ending().needsRuling(change.candidate()));
    try {
      List<Ruling> rulings =
          guard.judge(session, judged.stream().map(each -> each.change.candidate()).toList(), true);
      for (int i = 0; i < judged.size(); i++) {
        judged.get(i).ruling = rulings.get(i);
      }
    } catch (SQLException e) {
      Fault fault = stores.dialect().classify(e);
      if (judged.size() < cases.size() || (fault != Fault.LOCKED && fault != Fault.SCHEMA)) {
        throw e;
      }
      judged.forEach(
          each ->
              each.verdict = new Verdict.Blocked("its table cannot be read: " + e.getMessage()));
    }
  }

  /** Dead letters stay in the waiting table, or enter it. The others leave it. */
  private void updateWaiting(Session session, List<Case> ended) throws SQLException {
    Stream<Case> leaving =
        ended.stream().filter(each -> each.change.stored() && each.change.letter() == null);
    for (var mailbox : byMailbox(leaving)) {
      stores.waiting().delete(session, mailbox.getKey(), seqs(mailbox.getValue()));
    }
    var letters = ended.stream().map(each -> each.change.letter()).filter(Objects::nonNull);
    WaitingEntry.write(session, stores, letters.toList());
  }

  /** A dead letter keeps its steps whole, and a run keeps the start of each. */
  private void updateSteps(Session session, List<Case> ended) throws SQLException {
    List<Case> stepped =
        ended.stream()
            .filter(each -> !each.change.steps().isEmpty() && each.change.letter() == null)
            .toList();
    for (var mailbox : byMailbox(stepped.stream())) {
      List<Case> cases = mailbox.getValue();
      stores
          .steps()
          .delete(session, mailbox.getKey(), outboxIds(cases, change -> !change.leavesRun()));
      stores
          .steps()
          .shorten(
              session,
              mailbox.getKey(),
              outboxIds(cases, change -> change.steps().hasLongContent()));
    }
  }

  private static List<Long> outboxIds(List<Case> cases, Predicate<FinishedChange> filter) {
    return cases.stream()
        .map(each -> each.change)
        .filter(filter)
        .map(change -> change.candidate().change().outboxId())
        .toList();
  }

  private void oweAlert(Session session, List<Case> ended, long now) throws SQLException {
    List<FinishedChange> dead =
        ended.stream()
            .map(each -> each.change)
            .filter(change -> change.ending() instanceof Ending.Dead)
            .toList();
    if (!dead.isEmpty()) {
      OwedAlert owed = new OwedAlert(dead.size(), 0, 0, dead.get(0).asLetter(now));
      new AlertStore(definition.mailboxIds()).insert(session, owed);
    }
  }

  private static List<Case> open(List<Case> cases, Predicate<FinishedChange> filter) {
    return cases.stream().filter(each -> each.verdict == null && filter.test(each.change)).toList();
  }

  private static Set<Map.Entry<Long, List<Case>>> byMailbox(Stream<Case> cases) {
    return cases.collect(groupingBy(each -> each.change.owner().mailboxId())).entrySet();
  }

  private static List<Long> seqs(List<Case> cases) {
    return cases.stream().map(each -> each.change.seq()).toList();
  }
}
