package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.MailboxEvent;
import io.afterword.core.internal.change.MailboxEvent.Accepted;
import io.afterword.core.internal.change.MailboxEvent.Settled;
import io.afterword.core.internal.change.MailboxState;
import io.afterword.core.internal.change.MailboxState.Progress;
import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.delivery.Pipeline;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.PendingChanges.Open;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What one mailbox does next. It has one exchange under way at most, and the events that an
 * exchange leads to are persisted before anything else happens. Not thread-safe: its actor drives
 * it.
 */
public final class MailboxLoop {
  private final Pipeline<?> pipeline;
  private final MailboxGroup.Tally tally;
  private final Owner owner;
  private final MailboxHandle handle;

  private final Window window;
  private final ReadPlanner planner;

  /**
   * By event: its changes that only the journal has, plus one until its outbox rows are deleted.
   */
  private final Map<Long, Integer> unsettled = new HashMap<>();

  private final List<Long> settled = new ArrayList<>();
  private final List<CompletableFuture<Integer>> probes = new ArrayList<>();
  private ChangeSource.@Nullable Receipt receipt;
  private @Nullable Progress progress;
  private boolean busy = true;
  private int handedOut;

  public MailboxLoop(MailboxGroup mailboxGroup, Owner owner, MailboxHandle handle) {
    Definition definition = mailboxGroup.definition();
    this.pipeline = mailboxGroup.pipeline();
    this.tally = mailboxGroup.tally;
    this.owner = owner;
    this.handle = handle;

    this.window =
        new Window(
            mailboxGroup.capacity,
            definition.declaration().has(Declaration.Option.STRICT),
            definition.orderBy() == null,
            pipeline.foreign()::mayReplaceEarlier,
            pipeline::raise);
    this.planner =
        new ReadPlanner(
            window,
            mailboxGroup.capacity,
            definition.priority() != null,
            new PrioritySorter(definition.mailboxIds().count(), pipeline.timing().nanoTime()));
  }

  public void recovered(MailboxState state, MailboxIo.Recovered recovered) {
    busy = false;
    state.open().keySet().forEach(event -> unsettled.put(event, 1));
    admit(recovered.changes(), recovered.steps(), recovered.storedGroups(), key -> false);
    state.open().keySet().forEach(this::settleOne);
  }

  public void signalled(MailboxHandle.Signal signal) {
    if (signal instanceof MailboxHandle.Wake || signal instanceof MailboxHandle.Probe) {
      planner.outboxHasChanges();
    }
    if (signal instanceof MailboxHandle.Look || signal instanceof MailboxHandle.Probe) {
      planner.somethingIsDue(Long.MAX_VALUE);
    }
    if (signal instanceof MailboxHandle.Probe probe) {
      probes.add(probe.reply());
    } else if (signal instanceof MailboxHandle.Retire) {
      owner.retire();
      pipeline.recall();
    }
  }

  /** Takes back changes that were handed out. */
  public void reported(List<Delivery> deliveries) {
    int ended = 0;
    long endedBytes = 0;
    for (Delivery delivery : deliveries) {
      handedOut--;
      if (delivery.fate() != Delivery.Fate.RETURNED) {
        window.complete(delivery, delivery.fate());
      }
      if (delivery.fate().hasEnded()) {
        ended++;
        endedBytes += delivery.storedBytes();
        settle(delivery);
      }
    }
    tally.add(deliveries.size(), ended, endedBytes);
    handOut();
  }

  /** The exchange to start now, if one is called for. */
  public Optional<MailboxIo.Request> nextIo() {
    handle.held = window.size();
    if (busy) {
      return Optional.empty();
    }
    boolean owes = receipt != null || progress != null || window.hasOverflow();
    Window.Overflow overflow = window.takeOverflow();
    overflow.promotions().values().forEach(planner::somethingIsDue);
    overflow.parkings().forEach(parking -> planner.somethingIsDue(parking.delivery().priority()));
    long now = pipeline.timing().now();
    DueReader.Wanted due = owner.isRetiring() ? null : planner.takeDue(now);
    Capacity intake = owner.isRetiring() ? Capacity.NONE : planner.takeIntake(due);
    boolean peek = !owner.isRetiring() && planner.wantsPeek(intake);
    if (!owes && due == null && intake.isEmpty() && !peek) {
      handle.caughtUp.set(planner.believesOutboxEmpty());
      owner.setCrowded(planner.hasLeftAny());
      probes.forEach(probe -> probe.complete(handedOut));
      probes.clear();
      return Optional.empty();
    }
    handle.caughtUp.compareAndSet(!intake.isEmpty(), false);
    MailboxIo.Request request =
        new MailboxIo.Request(owner, receipt, overflow, progress, intake, peek, due);
    receipt = null;
    progress = null;
    busy = true;
    return Optional.of(request);
  }

  /** Takes an exchange's reply, and returns the events to persist before {@link #persisted}. */
  public List<MailboxEvent> ioDone(MailboxIo.Reply reply, MailboxState state) {
    MailboxIo.Request request = reply.request();
    if (request.receipt() != null) {
      settleOne(request.receipt().event());
    }
    request.overflow().parkings().forEach(parking -> settle(parking.delivery()));
    if (reply.due() != null) {
      load(reply.due());
    }
    planner.learnFrom(reply, pipeline.timing().now());
    if (reply.intake().changes().isEmpty()) {
      handle.caughtUp.set(planner.believesOutboxEmpty());
      return List.of();
    }
    List<MailboxEvent> events = new ArrayList<>(takeSettled().stream().toList());
    events.add(new Accepted(state.nextSeq(), reply.skew(), reply.intake().changes()));
    return events;
  }

  /** Ends an exchange, once the journal has its events. */
  public void persisted(MailboxIo.Reply reply, MailboxState state) {
    busy = false;
    List<Captured> changes = reply.intake().changes();
    if (!changes.isEmpty()) {
      long event = state.events();
      long firstSeq = state.nextSeq() - changes.size();
      receipt = ChangeSource.Receipt.of(event, changes);
      unsettled.put(event, 1);
      admit(
          IntStream.range(0, changes.size())
              .mapToObj(i -> new Open(event, firstSeq + i, reply.skew(), changes.get(i)))
              .toList(),
          Map.of(),
          reply.storedGroups(),
          key -> !reply.reusedKeys().contains(key));
    }
  }

  /** The event for the batches that have settled since the last one, if any have. */
  public Optional<MailboxEvent> takeSettled() {
    Optional<MailboxEvent> event =
        settled.isEmpty() ? Optional.empty() : Optional.of(new Settled(List.copyOf(settled)));
    settled.clear();
    return event;
  }

  /**
   * Has the next exchange publish how far the journal has settled, which lets history be pruned.
   */
  public void publish(MailboxState state) {
    progress = state.progress();
  }

  /** How soon to ask for the next exchange even if nothing happens, if at all. */
  public Optional<Duration> patience() {
    return !busy && !owner.isRetiring() && planner.isWatchingBacklog()
        ? Optional.of(PrioritySorter.PEEK_INTERVAL)
        : Optional.empty();
  }

  public boolean hasSettled() {
    return !settled.isEmpty();
  }

  /** Whether a retiring mailbox has nothing left under way. */
  public boolean isRetired() {
    return owner.isRetiring() && !busy && handedOut == 0;
  }

  private void admit(
      List<Open> changes,
      Map<Long, StepLog> steps,
      Set<Long> storedGroups,
      LongPredicate isFreshKey) {
    long now = pipeline.timing().now();
    for (Open change : changes) {
      unsettled.merge(change.event(), 1, Integer::sum);
      Delivery delivery = new Delivery(owner, change.arrivedBy(now)).resuming(steps);
      if (isFreshKey.test(change.change().keyHash())) {
        delivery.noteFreshKey();
      }
      window.admit(
          delivery, storedGroups.contains(change.change().orderGroup()), !planner.isSorting());
    }
    handOut();
  }

  private void load(DueReader.Found found) {
    for (DueReader.Front front : found.fronts()) {
      window.load(
          front.changes().stream()
              .map(parked -> new Delivery(owner, parked).resuming(found.steps()))
              .toList(),
          front.liveChangeFollows() && !pipeline.foreign().anyMet());
    }
    for (long orderGroup : found.held()) {
      if (!window.noteStored(orderGroup)) {
        planner.somethingIsDue(Long.MAX_VALUE);
      }
    }
    found.bestLeft().ifPresent(planner::somethingIsDue);
    handle.nextDue.set(found.nextDue());
    handOut();
  }

  private void handOut() {
    List<Delivery> ready = window.takeReady();
    if (!ready.isEmpty()) {
      handedOut += ready.size();
      pipeline.submit(ready);
    }
  }

  private void settle(Delivery delivery) {
    if (!delivery.isStored()) {
      settleOne(delivery.event());
    }
  }

  private void settleOne(long event) {
    if (unsettled.merge(event, -1, Integer::sum) == 0) {
      unsettled.remove(event);
      settled.add(event);
    }
  }
}
