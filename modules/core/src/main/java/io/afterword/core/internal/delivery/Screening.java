package io.afterword.core.internal.delivery;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.guard.FirstRuns;
import io.afterword.core.internal.guard.FreshChanges;
import io.afterword.core.internal.guard.RetryOrder;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.Parked;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds, before their call, the changes that are not to have one. A plain live change always is.
 */
final class Screening extends Checkpoint {
  Screening(Pipeline<?> pipeline) {
    super(pipeline, pipeline::loadOrOffer, "its row cannot be read");
  }

  boolean concerns(Delivery delivery) {
    return isUncalledForCurrentRow(delivery)
        || delivery.isToKeepOrder()
        || isFirstRun(delivery)
        || isJudged(delivery);
  }

  /** Whether a ruling can spare its call: its effect has run before, or can be had again. */
  boolean isJudged(Delivery delivery) {
    return !delivery.change.isForCurrentRow()
        && !delivery.hasBegun()
        && (delivery.change.origin() != Origin.LIVE
            || (definition.isRepeatable() && delivery.wasPassed && isDated(delivery)));
  }

  /**
   * Whether it lacks values, or is a letter that later results have passed. It is called, since it
   * may have an effect. But if that fails and its row has moved on, it is not tried again.
   */
  boolean isDated(Delivery delivery) {
    return (delivery.wasPassed || (!delivery.lacking().isEmpty() && !definition.isAboutEvents()))
        && definition.declaration().hasResults()
        && delivery.change.operation() != Operation.DELETE
        && !delivery.hadWork
        && !delivery.hasBegun();
  }

  /** Ends a dated change as superseded, or else lets its failure take its course. It blocks. */
  void afterFailure(Delivery delivery, String error, Runnable course) {
    Map<Delivery, Runnable> endings = new HashMap<>();
    try {
      stores.database().run(session -> judge(session, List.of(delivery), error, endings));
    } catch (SQLException | RuntimeException e) {
      endings.clear();
    }
    endings.getOrDefault(delivery, course).run();
  }

  @Override
  Map<Delivery, Runnable> diversions(Session session, List<Delivery> batch) throws SQLException {
    Map<Delivery, Runnable> endings = new HashMap<>();
    List<Delivery> asking = select(batch, Screening::isUncalledForCurrentRow);
    for (Delivery each : new FreshChanges(definition, stores).needless(session, asking)) {
      endings.put(each, () -> pipeline.finish(each, RunStatus.COALESCED, null));
    }
    keepLate(session, select(batch, Delivery::isToKeepOrder), endings);
    dropHandled(session, select(batch, this::isFirstRun), endings);
    judge(
        session,
        select(batch, each -> isJudged(each) && !endings.containsKey(each)),
        null,
        endings);
    return endings;
  }

  /** The operator's retry looked too, but a later change may have been in its call just then. */
  private void keepLate(Session session, List<Delivery> letters, Map<Delivery, Runnable> endings)
      throws SQLException {
    List<RetryOrder.Passed> passed = new RetryOrder(definition, stores).of(session, letters);
    for (int i = 0; i < letters.size(); i++) {
      Delivery letter = letters.get(i);
      letter.wasPassed = passed.get(i) != RetryOrder.Passed.NO;

      if (passed.get(i) == RetryOrder.Passed.YES) {
        endings.put(letter, () -> pipeline.finish(letter, RunStatus.DEAD, Parked.KEPT));
      }
    }
  }

  private void dropHandled(
      Session session, List<Delivery> firstRuns, Map<Delivery, Runnable> endings)
      throws SQLException {
    Map<String, Long> hashes = new HashMap<>();
    firstRuns.forEach(each -> hashes.putIfAbsent(each.key().text(), each.change.keyHash()));
    long job =
        firstRuns.stream()
            .mapToLong(each -> each.change.job())
            .reduce((one, other) -> one == other ? one : 0)
            .orElse(0);
    Set<String> handled = new FirstRuns(definition, stores).handled(session, hashes, job);
    for (Delivery row : select(firstRuns, each -> handled.contains(each.key().text()))) {
      endings.put(
          row, () -> pipeline.finish(row, RunStatus.SUPERSEDED, "The row has been handled"));
    }
  }

  /** A live change is never given up if the trigger is known to have effects. */
  private void judge(
      Session session,
      List<Delivery> judged,
      @Nullable String summary,
      Map<Delivery, Runnable> endings)
      throws SQLException {
    if (judged.stream().anyMatch(Screening::isLive)
        && stores.runs().showEffects(session, definition.mailboxIds())) {
      judge(session, select(judged, each -> !isLive(each)), summary, endings);
      return;
    }
    judged.forEach(each -> each.values().fingerprint());
    List<Ruling> rulings = pipeline.guard().judge(session, judged);
    for (int i = 0; i < judged.size(); i++) {
      Delivery delivery = judged.get(i);
      delivery.ruling = rulings.get(i);
      boolean lackedAValue =
          summary != null && !delivery.lacking().isEmpty() && rulings.get(i).doubt() != null;
      if (rulings.get(i).standing() != Standing.CURRENT || lackedAValue) {
        endings.put(delivery, () -> pipeline.finish(delivery, RunStatus.SUPERSEDED, summary));
      }
    }
  }

  private static boolean isUncalledForCurrentRow(Delivery delivery) {
    return delivery.change.isForCurrentRow()
        && !delivery.isRetried()
        && delivery.attempts() == 0
        && !delivery.hasBegun();
  }

  private static boolean isLive(Delivery delivery) {
    return delivery.change.origin() == Origin.LIVE;
  }

  /** The backfill of a trigger that is not repeatable is for rows that have never had a run. */
  private boolean isFirstRun(Delivery delivery) {
    return delivery.change.isScanned()
        && !definition.isRepeatable()
        && !delivery.isRetried()
        && !delivery.hasBegun();
  }

  private static List<Delivery> select(List<Delivery> deliveries, Predicate<Delivery> filter) {
    return deliveries.stream().filter(filter).toList();
  }
}
