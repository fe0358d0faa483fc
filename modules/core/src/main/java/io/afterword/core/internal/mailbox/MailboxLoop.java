package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.MailboxEvent;
import io.afterword.core.internal.model.MailboxEvent.Accepted;
import io.afterword.core.internal.model.MailboxEvent.Settled;
import io.afterword.core.internal.model.MailboxState;
import io.afterword.core.internal.model.MailboxState.Progress;
import io.afterword.core.internal.store.OpenChanges.Open;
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
  private final Mailroom mailroom;
  private final Owner owner;
  private final Doorbell doorbell;

  private final Window window;
  private final Appetite appetite;

  /**
   * By event: its changes that only the journal has, plus one until its outbox rows are deleted.
   */
  private final Map<Long, Integer> unsettled = new HashMap<>();

  private final List<Long> settled = new ArrayList<>();
  private final List<CompletableFuture<Integer>> probes = new ArrayList<>();
  private Exchange.@Nullable Receipt receipt;
  private @Nullable Progress progress;
  private boolean busy = true;
  private int handedOut;

  public MailboxLoop(Mailroom mailroom, Owner owner, Doorbell doorbell) {
    Definition definition = mailroom.definition();
    this.mailroom = mailroom;
    this.owner = owner;
    this.doorbell = doorbell;

    this.window =
        new Window(
            mailroom.capacity(),
            definition.declaration().has(Declaration.Option.STRICT),
            definition.orderBy() == null,
            mailroom.courier().foreign()::mayReplaceEarlier,
            mailroom.courier()::raise);
    this.appetite =
        new Appetite(window, mailroom.capacity(), definition, mailroom.facilities().nanoTime());
  }

  public void recovered(MailboxState state, Exchange.Recovered recovered) {
    busy = false;
    state.open().keySet().forEach(event -> unsettled.put(event, 1));
    admit(recovered.changes(), recovered.storedLines(), key -> false);
    state.open().keySet().forEach(this::settleOne);
  }

  public void rung(Doorbell.Ring ring) {
    if (ring instanceof Doorbell.Wake || ring instanceof Doorbell.Probe) {
      appetite.outboxHasChanges();
    }
    if (ring instanceof Doorbell.Look || ring instanceof Doorbell.Probe) {
      appetite.somethingIsDue(Long.MAX_VALUE);
    }
    if (ring instanceof Doorbell.Probe probe) {
      probes.add(probe.reply());
    } else if (ring instanceof Doorbell.Retire) {
      owner.retire();
      mailroom.courier().recall();
    }
  }

  /** Takes back changes that were handed out. */
  public void reported(List<Delivery> deliveries) {
    int ended = 0;
    long endedBytes = 0;
    for (Delivery delivery : deliveries) {
      handedOut--;
      if (delivery.fate() != Delivery.Fate.RETURNED) {
        window.complete(delivery);
      }
      if (delivery.fate() == Delivery.Fate.ENDED || delivery.fate() == Delivery.Fate.DEAD) {
        ended++;
        endedBytes += delivery.storedBytes();
        settle(delivery);
      }
    }
    mailroom.count(deliveries.size(), ended, endedBytes);
    handOut();
  }

  /** The exchange to start now, if one is called for. */
  public Optional<Exchange.Request> nextExchange() {
    doorbell.held = window.size();
    if (busy) {
      return Optional.empty();
    }
    boolean owes = receipt != null || progress != null || window.hasOverflow();
    Window.Overflow overflow = window.takeOverflow();
    overflow.promotions().values().forEach(appetite::somethingIsDue);
    overflow.parkings().forEach(parking -> appetite.somethingIsDue(parking.delivery().priority()));
    long now = mailroom.facilities().now();
    DueReader.Wanted due = owner.isRetiring() ? null : appetite.takeDue(now);
    Capacity intake = owner.isRetiring() ? Capacity.NONE : appetite.takeIntake(due);
    boolean scout = !owner.isRetiring() && appetite.wantsScout(intake);
    if (!owes && due == null && intake.isEmpty() && !scout) {
      doorbell.hungry.set(appetite.believesOutboxEmpty());
      owner.setCrowded(appetite.hasLeftAny());
      probes.forEach(probe -> probe.complete(handedOut));
      probes.clear();
      return Optional.empty();
    }
    doorbell.hungry.compareAndSet(!intake.isEmpty(), false);
    Exchange.Request request =
        new Exchange.Request(owner, receipt, overflow, progress, intake, scout, due);
    receipt = null;
    progress = null;
    busy = true;
    return Optional.of(request);
  }

  /** Takes an exchange's reply, and returns the events to persist before {@link #persisted}. */
  public List<MailboxEvent> exchanged(Exchange.Reply reply, MailboxState state) {
    Exchange.Request request = reply.request();
    if (request.receipt() != null) {
      settleOne(request.receipt().event());
    }
    request.overflow().parkings().forEach(parking -> settle(parking.delivery()));
    if (reply.due() != null) {
      load(reply.due());
    }
    appetite.learnFrom(reply, mailroom.facilities().now());
    if (reply.intake().changes().isEmpty()) {
      doorbell.hungry.set(appetite.believesOutboxEmpty());
      return List.of();
    }
    List<MailboxEvent> events = new ArrayList<>(takeSettled().stream().toList());
    events.add(new Accepted(state.nextSeq(), reply.skew(), reply.intake().changes()));
    return events;
  }

  /** Ends an exchange, once the journal has its events. */
  public void persisted(Exchange.Reply reply, MailboxState state) {
    busy = false;
    List<Captured> changes = reply.intake().changes();
    if (!changes.isEmpty()) {
      long event = state.events();
      long firstSeq = state.nextSeq() - changes.size();
      receipt = Exchange.Receipt.of(event, changes);
      unsettled.put(event, 1);
      admit(
          IntStream.range(0, changes.size())
              .mapToObj(i -> new Open(event, firstSeq + i, reply.skew(), changes.get(i)))
              .toList(),
          reply.storedLines(),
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
    return !busy && !owner.isRetiring() && appetite.isWatchingBacklog()
        ? Optional.of(Triage.SCOUT_INTERVAL)
        : Optional.empty();
  }

  public boolean hasSettled() {
    return !settled.isEmpty();
  }

  /** Whether a retiring mailbox has nothing left under way. */
  public boolean isRetired() {
    return owner.isRetiring() && !busy && handedOut == 0;
  }

  private void admit(List<Open> changes, Set<Long> storedLines, LongPredicate isFreshKey) {
    long now = mailroom.facilities().now();
    for (Open change : changes) {
      unsettled.merge(change.event(), 1, Integer::sum);
      Delivery delivery = new Delivery(owner, change.arrivedBy(now));
      if (isFreshKey.test(change.change().keyHash())) {
        delivery.noteFreshKey();
      }
      window.admit(delivery, storedLines.contains(change.change().line()), !appetite.isSorting());
    }
    handOut();
  }

  private void load(DueReader.Found found) {
    for (DueReader.Front front : found.fronts()) {
      window.load(
          front.changes().stream().map(parked -> new Delivery(owner, parked)).toList(),
          front.liveChangeFollows() && !mailroom.courier().foreign().anyMet());
    }
    for (long line : found.held()) {
      if (!window.noteStored(line)) {
        appetite.somethingIsDue(Long.MAX_VALUE);
      }
    }
    found.bestLeft().ifPresent(appetite::somethingIsDue);
    doorbell.nextDue.set(found.nextDue());
    handOut();
  }

  private void handOut() {
    List<Delivery> ready = window.takeReady();
    if (!ready.isEmpty()) {
      handedOut += ready.size();
      mailroom.courier().submit(ready);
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
