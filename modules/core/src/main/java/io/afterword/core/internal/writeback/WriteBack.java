package io.afterword.core.internal.writeback;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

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
import io.afterword.core.internal.store.MailboxOwner;
import io.afterword.core.internal.store.MailboxStore;
import io.afterword.core.internal.store.OwedAlert;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.internal.writeback.Verdict.Ended;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The statements that end changes: fence, guard, effects, run rows. It keeps nothing, so a
 * transaction that fails can be repeated.
 */
public final class WriteBack {
  /** Rolls back, since a mailbox has a newer owner or an operator has ended a change. */
  public static final class Outdated extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** Rolls back, since the table is locked or altered. No change of the batch can go on. */
  public static final class Unreadable extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unreadable(SQLException cause) {
      super("its table cannot be read: " + cause.getMessage(), cause);
    }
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

  private static final int FEW = 10;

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

  /** A verdict for each change, in the order of the list. None of them is a transaction. */
  public List<Verdict> apply(Session session, List<FinishedChange> batch) throws SQLException {
    List<Case> cases = batch.stream().map(Case::new).toList();
    // Each statement counts for a few changes, so the fence then asks for the guard as well.
    boolean withEnd =
        cases.size() <= FEW
            && guard.readsOutbox()
            && !open(cases, WriteBack::needsRuling).isEmpty();
    MailboxStore.Fence fence = stores.mailboxes().fence(session, owners(cases), withEnd);
    cases.stream()
        .filter(each -> !fence.admits(each.change.owner()))
        .forEach(each -> each.verdict = new Verdict.Fenced());
    skipEnded(
        session,
        open(cases, change -> change.mayHaveRun() || (change.stored() && change.letter() != null)));
    List<Case> open = open(cases, change -> true);
    decide(session, open, fence.outboxEnd());
    record(session, open);
    updateColumns(session, open);
    return verdicts(cases);
  }

  /** Waits until no commit of their one mailbox is under way, and finds those that have a run. */
  public List<Optional<Verdict>> findEnded(Session session, List<FinishedChange> batch)
      throws SQLException {
    List<Case> cases = batch.stream().map(Case::new).toList();
    stores.mailboxes().hold(session, batch.get(0).owner().mailboxId());
    skipEnded(session, cases);
    return cases.stream().map(each -> Optional.ofNullable(each.verdict)).toList();
  }

  /** For the transactions that are to share this session's commit. */
  public Series series(Session session) {
    return new Series(session);
  }

  /** Handlers' transactions, run one after another. */
  public final class Series {
    private final Session session;
    private final List<Case> cases = new ArrayList<>();
    private final List<Case> run = new ArrayList<>();

    private Series(Session session) {
      this.session = session;
    }

    /** Sets a transaction's columns and runs its SQL, unless the rule holds it back. */
    public void run(FinishedChange change) throws SQLException {
      Case next = new Case(change);
      cases.add(next);
      skipEnded(session, open(List.of(next), FinishedChange::mayHaveRun));
      if (next.verdict == null && hasBeenPassed(session, change)) {
        next.verdict = new Verdict.Withheld(Parked.KEPT);
      } else if (next.verdict == null) {
        decide(session, List.of(next), OptionalLong.empty());
        if (next.verdict instanceof Ended ended) {
          updateColumns(session, List.of(next));
          SqlWork work = ((Ending.Transaction) change.ending()).work();
          effects.runWork(session, change, next.ruling, work);
          String own = work.summary();
          next.verdict =
              own == null
                  ? ended
                  : new Ended(ended.status(), Texts.line(own), ended.update(), ended.left());
          run.add(next);
        }
      }
    }

    /**
     * A verdict for each change, in their order. A handler's SQL may take long. An operator who
     * queued for a mailbox's lock meanwhile would hold up every other write-back, so the fence
     * comes last.
     */
    public List<Verdict> end() throws SQLException {
      session.checkAgain();
      // To wait would keep the locks of them all.
      MailboxStore.Fence fence =
          cases.size() > 1
              ? stores.mailboxes().fenceAtOnce(session, owners(cases))
              : stores.mailboxes().fence(session, owners(cases), false);
      if (!cases.stream().allMatch(each -> fence.admits(each.change.owner()))) {
        throw new Outdated();
      }
      record(session, run);
      return verdicts(cases);
    }
  }

  /** The server would answer such a statement by closing the connection, as if it were down. */
  public boolean isTooLarge(Result result) {
    long limit = stores.database().maxStatementBytes();
    return 3 * result.weight() > limit && effects.statementBytes(result) > limit;
  }

  private boolean hasBeenPassed(Session session, FinishedChange change) throws SQLException {
    return change.candidate().isRetriedInOrder()
        && new RetryOrder(definition, stores).of(session, List.of(change.candidate())).get(0)
            != RetryOrder.Passed.NO;
  }

  /** Gives each case its verdict. */
  private void decide(Session session, List<Case> cases, OptionalLong outboxEnd)
      throws SQLException {
    judge(session, cases, outboxEnd);
    for (Case each : cases) {
      if (each.verdict == null) {
        each.verdict =
            each.change
                .ending()
                .under(each.ruling, each.change.candidate(), definition.declaration());
      }
    }
  }

  private void updateColumns(Session session, List<Case> cases) throws SQLException {
    List<Effects.Update> updates = new ArrayList<>(cases.size());
    for (Case each : cases) {
      Result update = each.verdict instanceof Ended ended ? ended.update() : null;
      if (update != null && !update.columns().isEmpty()) {
        Ruling ruling = requireNonNull(each.ruling);
        long place = each.change.candidate().change().place();
        updates.add(
            new Effects.Update(
                ruling.key(), ruling.keyHash(), place, update, each.change.depthOfEffects()));
      }
    }
    effects.updateColumns(session, updates);
  }

  /** Writes to our own tables what has become of those that have ended. */
  private void record(Session session, List<Case> cases) throws SQLException {
    long now = Micros.now(clock);
    List<Case> ended = new ArrayList<>(cases.size());
    List<StoredRun> runs = new ArrayList<>(cases.size());
    List<FreshChanges.Cause> stale = new ArrayList<>();
    for (Case each : cases) {
      if (each.verdict instanceof Ended verdict) {
        FinishedChange change = each.change;
        Ruling ruling = each.ruling;
        ended.add(each);
        if (change.leavesRun()) {
          runs.add(change.run(verdict, now));
        }
        if (ruling != null
            && ruling.mayLeaveRowUnhandled(verdict.status())
            && !change.candidate().hasSuccessor()) {
          stale.add(new FreshChanges.Cause(change.candidate(), ruling, change.depthOfEffects()));
        }
      }
    }
    updateWaiting(session, ended);
    stores.runs().record(session, runs);
    updateSteps(session, ended);
    if (alerts) {
      oweAlert(session, ended, now);
    }
    freshChanges.queue(session, stale);
  }

  /** After an error, the commit may have happened all the same. */
  private void skipEnded(Session session, List<Case> cases) throws SQLException {
    for (var mailbox : byMailbox(cases.stream())) {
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
  private void judge(Session session, List<Case> cases, OptionalLong outboxEnd)
      throws SQLException {
    List<Case> judged = open(cases, WriteBack::needsRuling);
    try {
      List<Ruling> rulings =
          guard.judgeLocked(
              session, judged.stream().map(each -> each.change.candidate()).toList(), outboxEnd);
      for (int i = 0; i < judged.size(); i++) {
        judged.get(i).ruling = rulings.get(i);
      }
    } catch (SQLException e) {
      Fault fault = stores.dialect().classify(e);
      if (judged.size() < cases.size() || (fault != Fault.LOCKED && fault != Fault.SCHEMA)) {
        throw e;
      }
      throw new Unreadable(e);
    }
  }

  /** Dead letters stay in the waiting table, or enter it. The others leave it. */
  private void updateWaiting(Session session, List<Case> ended) throws SQLException {
    Stream<Case> leaving =
        ended.stream().filter(each -> each.change.stored() && each.change.letter() == null);
    for (var mailbox : byMailbox(leaving)) {
      List<Long> seqs = seqs(mailbox.getValue());
      // An operator may have ended one, and by now that run may be packed.
      if (stores.waiting().delete(session, mailbox.getKey(), seqs) < seqs.size()
          && !stores.runs().statuses(session, mailbox.getKey(), seqs).isEmpty()) {
        throw new Outdated();
      }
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

  private static boolean needsRuling(FinishedChange change) {
    return change.ending().needsRuling(change.candidate());
  }

  private static Set<MailboxOwner> owners(List<Case> cases) {
    Set<MailboxOwner> owners = new HashSet<>();
    cases.forEach(each -> owners.add(each.change.owner()));
    return owners;
  }

  private static List<Verdict> verdicts(List<Case> cases) {
    return cases.stream().map(each -> requireNonNull(each.verdict)).toList();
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
