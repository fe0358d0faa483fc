package io.afterword.core.internal.writeback;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Images;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.guard.FreshChanges;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.guard.RetryOrder;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The statements that end changes: fence, guard, effects, run rows. It leaves the deliveries as
 * they are, so that a transaction that fails can be repeated.
 */
public final class WriteBack {

  /** What a transaction did with one change. */
  public sealed interface Verdict {}

  public record Ended(RunStatus status, @Nullable String summary) implements Verdict {}

  /** Its row, or the whole table, is not to be had just now. */
  public record Blocked(String reason) implements Verdict {}

  record Fenced() implements Verdict {}

  /** Rolls back a handler's SQL whose mailbox has got a newer owner. */
  public static final class FencedOut extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** Its outcome is for an operator to decide about, as a dead letter. */
  public record Withheld(String reason) implements Verdict {}

  private final BoundTrigger<?> bound;
  private final Definition definition;
  private final Clock clock;
  private final Stores stores;
  private final ResultGuard guard;
  private final Images images;
  private final Effects effects;
  private final FreshChanges freshChanges;

  public WriteBack(
      BoundTrigger<?> bound,
      Stores stores,
      Clock clock,
      ResultGuard guard,
      Images images,
      Effects effects) {
    this.bound = bound;
    this.definition = bound.definition();
    this.clock = clock;
    this.stores = stores;
    this.guard = guard;
    this.images = images;
    this.effects = effects;
    this.freshChanges = new FreshChanges(definition, stores);
  }

  /** Returns a verdict for every change. A change with SQL of its own must come alone. */
  public Map<Delivery, Verdict> apply(Session session, List<Delivery> batch) throws SQLException {
    Map<Delivery, Verdict> verdicts = new HashMap<>(2 * batch.size());
    if (batch.get(0).work == null) {
      fence(session, batch, verdicts);
      return end(session, batch, verdicts);
    }
    // A handler's SQL may take long. An operator who queued for the mailbox's lock meanwhile would
    // hold up every other write-back, so the fence comes last.
    Map<Delivery, Verdict> ended = end(session, batch, new HashMap<>());
    session.checkAgain();
    fence(session, batch, verdicts);
    if (!verdicts.isEmpty()) {
      throw new FencedOut();
    }
    return ended;
  }

  private Map<Delivery, Verdict> end(
      Session session, List<Delivery> batch, Map<Delivery, Verdict> verdicts) throws SQLException {
    skipEnded(session, batch, verdicts);
    Delivery alone = batch.get(0);
    if (verdicts.isEmpty()
        && alone.work != null
        && alone.isRetriedInOrder()
        && new RetryOrder(definition, stores).of(session, batch).get(0) != RetryOrder.Passed.NO) {
      return Map.of(alone, new Withheld(Parked.KEPT));
    }
    Map<Delivery, Ruling> rulings = judge(session, batch, verdicts);

    List<Ending> endings = new ArrayList<>(batch.size());
    List<FreshChanges.Cause> stale = new ArrayList<>();
    for (Delivery delivery : batch) {
      Ruling ruling = rulings.getOrDefault(delivery, delivery.ruling);
      String doubt = ruling == null ? null : doubt(delivery, ruling);
      if (ruling != null && ruling.standing() == Standing.LOCKED) {
        verdicts.put(delivery, new Blocked("its row is locked"));
      } else if (doubt != null) {
        verdicts.put(delivery, new Withheld(doubt));
      } else if (!verdicts.containsKey(delivery)) {
        Ending ending = Ending.of(delivery, ruling, definition.declaration().counter());
        endings.add(ending);
        verdicts.put(delivery, new Ended(ending.status(), ending.summary(delivery.summary)));
        if (ruling != null && ending.mayLeaveRowUnhandled()) {
          stale.add(new FreshChanges.Cause(delivery, ruling, delivery.depthOfEffects()));
        }
      }
    }
    record(session, endings);
    freshChanges.queue(session, stale);
    effects.updateColumns(session, endings);
    SqlWork work = alone.work;
    if (work != null && !endings.isEmpty()) {
      effects.runWork(session, endings.get(0), work);
      String own = work.summary();
      if (own != null) {
        String summary = requireNonNull(endings.get(0).summary(Texts.line(own)));
        stores.runs().summarize(session, alone.owner.mailboxId(), alone.seq, summary);
        verdicts.put(alone, new Ended(RunStatus.DONE, summary));
      }
    }
    return verdicts;
  }

  /** How long one statement of a handler's SQL may take. */
  public Duration longestStatement() {
    return bound.settings().timeout();
  }

  private void fence(Session session, List<Delivery> batch, Map<Delivery, Verdict> verdicts)
      throws SQLException {
    Set<Owner> owners = batch.stream().map(delivery -> delivery.owner).collect(toSet());
    Map<Long, Long> epochs =
        stores.mailboxes().fence(session, owners.stream().map(Owner::mailboxId).collect(toSet()));
    Set<Owner> fenced = owners.stream().filter(owner -> !owner.holds(epochs)).collect(toSet());
    batch.stream()
        .filter(delivery -> fenced.contains(delivery.owner))
        .forEach(delivery -> verdicts.put(delivery, new Fenced()));
  }

  /** After an error, the commit may have happened all the same. */
  private void skipEnded(Session session, List<Delivery> batch, Map<Delivery, Verdict> verdicts)
      throws SQLException {
    for (Map.Entry<Long, List<Delivery>> mailboxId :
        byMailbox(batch, delivery -> delivery.mayHaveRun && !verdicts.containsKey(delivery))
            .entrySet()) {
      Map<Long, RunStatus> statuses =
          stores.runs().statuses(session, mailboxId.getKey(), seqs(mailboxId.getValue()));
      List<Long> leftOver = new ArrayList<>();
      for (Delivery delivery : mailboxId.getValue()) {
        RunStatus status = statuses.get(delivery.seq);
        if (status != null) {
          verdicts.put(delivery, new Ended(status, delivery.summary));
          if (status != RunStatus.DEAD && delivery.stored) {
            leftOver.add(delivery.seq);
          }
        }
      }
      if (!leftOver.isEmpty()) {
        stores.waiting().delete(session, mailboxId.getKey(), leftOver);
      }
    }
  }

  /** Locks the rows that are to be written, and rules on each. */
  private Map<Delivery, Ruling> judge(
      Session session, List<Delivery> batch, Map<Delivery, Verdict> verdicts) throws SQLException {
    List<Delivery> judged =
        batch.stream()
            .filter(
                each ->
                    !verdicts.containsKey(each)
                        && (each.update() != null || each.isIncompleteEffect()))
            .toList();
    Map<Delivery, Ruling> byDelivery = new HashMap<>(2 * judged.size());
    try {
      List<Ruling> rulings = guard.judge(session, judged, true);
      for (int i = 0; i < judged.size(); i++) {
        byDelivery.put(judged.get(i), rulings.get(i));
      }
    } catch (SQLException e) {
      Fault fault = stores.dialect().classify(e);
      if (judged.size() + verdicts.size() < batch.size()
          || (fault != Fault.LOCKED && fault != Fault.SCHEMA)) {
        throw e;
      }
      judged.forEach(
          each -> verdicts.put(each, new Blocked("its table cannot be read: " + e.getMessage())));
    }
    return byDelivery;
  }

  /** No doubt about its columns holds an effect back; they are merely left. */
  private @Nullable String doubt(Delivery delivery, Ruling ruling) {
    if (delivery.isIncompleteEffect()) {
      return ruling.withholdsEffect();
    }
    return delivery.status == RunStatus.DONE
            && delivery.work == null
            && delivery.result != null
            && definition.declaration().hasResults()
        ? ruling.withholds(delivery.result)
        : null;
  }

  private void record(Session session, List<Ending> endings) throws SQLException {
    long now = Micros.now(clock);
    stores
        .runs()
        .insert(
            session,
            endings.stream()
                .filter(ending -> ending.delivery().leavesRun())
                .map(ending -> ending.run(now))
                .toList());
    List<Delivery> ended = endings.stream().map(Ending::delivery).toList();
    for (Map.Entry<Long, List<Delivery>> mailboxId :
        byMailbox(ended, delivery -> delivery.stored && delivery.status != RunStatus.DEAD)
            .entrySet()) {
      stores.waiting().delete(session, mailboxId.getKey(), seqs(mailboxId.getValue()));
    }
    List<Delivery> dead =
        ended.stream().filter(delivery -> delivery.status == RunStatus.DEAD).toList();
    stores.waiting().insert(session, deadLetters(dead, false));
    stores.waiting().update(session, deadLetters(dead, true));
    stores
        .runs()
        .insertFailures(
            session, dead.stream().flatMap(delivery -> delivery.failure().stream()).toList());
  }

  private List<Parked> deadLetters(List<Delivery> dead, boolean stored) {
    return dead.stream()
        .filter(delivery -> delivery.stored == stored)
        .map(delivery -> images.parked(delivery, Parked.State.DEAD))
        .toList();
  }

  private static Map<Long, List<Delivery>> byMailbox(
      List<Delivery> deliveries, Predicate<Delivery> filter) {
    return deliveries.stream()
        .filter(filter)
        .collect(groupingBy(delivery -> delivery.owner.mailboxId()));
  }

  private static List<Long> seqs(List<Delivery> deliveries) {
    return deliveries.stream().map(Delivery::seq).toList();
  }
}
