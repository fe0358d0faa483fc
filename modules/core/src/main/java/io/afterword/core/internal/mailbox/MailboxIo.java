package io.afterword.core.internal.mailbox;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeBatch;
import io.afterword.core.internal.change.MailboxEvent.Accepted;
import io.afterword.core.internal.change.MailboxState;
import io.afterword.core.internal.change.MailboxState.Progress;
import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.delivery.Pipeline;
import io.afterword.core.internal.delivery.Timing;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.ChangeSource.Receipt;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Commits;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.store.IntakeFacts;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.PendingChanges.Open;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.writeback.WaitingEntry;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An exchange, which is a mailbox's one kind of trip to the database: it writes what it owes, then
 * reads what it wants.
 */
public final class MailboxIo {
  /**
   * Up to this many changes make IN lists that the server leaves as they are, whatever its
   * settings.
   */
  static final int SHORT_READ = 900;

  private static final int REPAIR_PAGE = 1000;
  private static final int LARGE_BATCH = 200;

  /**
   * What to do. It can be repeated after any failure.
   *
   * @param peek whether to look at the priorities of what the intake leaves in the outbox
   */
  public record Request(
      Owner owner,
      @Nullable Receipt receipt,
      Window.Overflow overflow,
      @Nullable Progress progress,
      Capacity intake,
      boolean peek,
      DueReader.@Nullable Wanted due) {
    /** Reading what is due may have to mend the order of an order group. */
    boolean writes() {
      return receipt != null || !overflow.isEmpty() || progress != null || due != null;
    }

    boolean onlyAcknowledges() {
      return overflow.isEmpty() && progress == null && due == null && intake.isEmpty() && !peek;
    }
  }

  /**
   * What was read.
   *
   * @param storedGroups the order groups of the intake that have changes in the waiting table
   * @param reusedKeys the keys of the intake that notes link to other order groups
   */
  public record Reply(
      Request request,
      ChangeBatch intake,
      long skew,
      Set<Long> storedGroups,
      Set<Long> reusedKeys,
      PrioritySorter.@Nullable Report peeked,
      DueReader.@Nullable Found due) {}

  /** What an earlier activation left unfinished. */
  public record Recovered(List<Open> changes, Map<Long, StepLog> steps, Set<Long> storedGroups) {}

  /** The mailbox has a newer owner. */
  public static final class Fenced extends SQLException {
    private static final long serialVersionUID = 1;

    Fenced() {
      super("The mailbox has a newer owner");
    }
  }

  private final Definition definition;
  private final Timing timing;
  private final Stores stores;
  private final ChangeSource source;
  private final ImageDecoder images;
  private final boolean strict;
  private final DueReader dueReader;

  MailboxIo(Pipeline<?> pipeline, ChangeSource source) {
    this.definition = pipeline.definition();
    this.timing = pipeline.timing();
    this.stores = pipeline.stores();
    this.source = source;
    this.images = pipeline.images();
    this.strict = definition.declaration().has(Declaration.Option.STRICT);
    this.dueReader = new DueReader(stores, strict, definition.priority() != null);
  }

  /** It tries a quicker way first, where there is one. */
  public Reply perform(Request request) throws SQLException {
    Receipt receipt = request.receipt();
    Owner owner = request.owner();
    try {
      if (receipt != null && receipt.ids().size() >= LARGE_BATCH) {
        return perform(request, true);
      } else if (receipt != null
          && request.onlyAcknowledges()
          && stores
              .database()
              .plainly(
                  session ->
                      source.acknowledgeAlone(
                          session, owner.mailboxId(), owner.epoch(), receipt))) {
        return new Reply(
            request, new ChangeBatch(List.of(), false), 0, Set.of(), Set.of(), null, null);
      }
    } catch (SQLException e) {
      if (stores.dialect().classify(e) != Fault.LOCKED) {
        throw e;
      }
    }
    return perform(request, false);
  }

  private Reply perform(Request request, boolean expectNoWriter) throws SQLException {
    Database.Work<Reply> work =
        session -> {
          if (request.writes()) {
            fence(session, request.owner());
            write(session, request.owner().mailboxId(), request, expectNoWriter);
          }
          return read(session, request.owner().mailboxId(), request);
        };
    long began = System.nanoTime();
    Reply reply =
        request.writes() || request.intake().count() > SHORT_READ
            ? stores.database().transaction(work)
            : stores.database().plainly(work);
    request.overflow().parkings().stream()
        .map(Window.Parking::delivery)
        .filter(delivery -> !delivery.isStored() && delivery.leavesRun())
        .findFirst()
        .map(parked -> Commits.parking(request.owner().mailboxId(), parked.seq(), began))
        .ifPresent(stores.database()::committed);
    return reply;
  }

  private Reply read(Session session, long mailboxId, Request request) throws SQLException {
    DueReader.Found due =
        request.due() == null
            ? null
            : dueReader.read(session, mailboxId, request.due(), timing.now());
    if (due != null) {
      var loaded = due.fronts().stream().flatMap(front -> front.changes().stream());
      learnLayouts(session, loaded.map(Parked::change).toList());
    }
    Capacity room = request.intake();
    ChangeBatch intake =
        room.isEmpty() ? new ChangeBatch(List.of(), false) : source.read(session, mailboxId, room);
    PrioritySorter.Report peeked =
        request.peek() && (room.isEmpty() || intake.more()) ? peek(session, mailboxId) : null;
    List<Captured> changes = intake.changes();
    if (changes.isEmpty()) {
      return new Reply(request, intake, 0, Set.of(), Set.of(), peeked, due);
    }
    Set<Long> keys =
        changes.stream()
            .filter(change -> change.mayFollowOthers(definition))
            .map(Captured::keyHash)
            .collect(toSet());
    IntakeFacts facts = IntakeFacts.read(session, stores, mailboxId, strict, keys);
    long skew = timing.now() - facts.now();
    learnLayouts(session, changes);
    Set<Long> storedGroups =
        facts.mayFollowParked() ? storedGroups(session, mailboxId, changes) : Set.of();
    Set<Long> reusedKeys =
        facts.mayHaveNotes()
            ? stores.notes().movements(session, keys, definition.orderBy() != null).keySet()
            : Set.of();
    return new Reply(request, intake, skew, storedGroups, reusedKeys, peeked, due);
  }

  private PrioritySorter.Report peek(Session session, long mailboxId) throws SQLException {
    long began = timing.nanoTime().getAsLong();
    return new PrioritySorter.Report(
        source.highestPriority(session, mailboxId), timing.nanoTime().getAsLong() - began);
  }

  /** Reads the open batches back from the journal, one at a time, and finishes what a crash cut. */
  public Recovered recover(Owner owner, MailboxState state) throws SQLException {
    long mailboxId = owner.mailboxId();
    List<Open> open = new ArrayList<>();
    for (long event : state.open().keySet()) {
      boolean latest = event == state.open().lastKey();
      open.addAll(stores.database().transaction(session -> reopen(session, owner, event, latest)));
    }
    promoteAll(owner);
    List<Captured> changes = open.stream().map(Open::change).toList();
    Database.Work<Recovered> prepare =
        session -> {
          learnLayouts(session, changes);
          fence(session, owner);
          Map<Long, Captured> bySeq = open.stream().collect(toMap(Open::seq, Open::change));
          var steps = new Wakeups(stores).resume(session, mailboxId, bySeq, timing.now());
          return new Recovered(open, steps, storedGroups(session, mailboxId, changes));
        };
    return open.isEmpty()
        ? new Recovered(open, Map.of(), Set.of())
        : stores.database().transaction(prepare);
  }

  /** Only the latest batch may not have been acknowledged. */
  private List<Open> reopen(Session session, Owner owner, long event, boolean latest)
      throws SQLException {
    long mailboxId = owner.mailboxId();
    fence(session, owner);
    if (!(stores.journal().event(session, mailboxId, event).orElse(null)
        instanceof Accepted accepted)) {
      throw new SQLException(
          "Event " + event + " of mailbox " + mailboxId + " is missing from afterword_journal");
    }
    if (latest) {
      source.acknowledge(session, mailboxId, Receipt.of(event, accepted.changes()), false);
    }
    return stores
        .pending(definition.mailboxIds())
        .openIn(session, mailboxId, event, accepted, change -> true);
  }

  /**
   * A crash may have come between an order group's first change ending and the next one's
   * promotion.
   */
  private void promoteAll(Owner owner) throws SQLException {
    for (long reached = -1; reached != Long.MAX_VALUE; ) {
      long after = reached;
      reached = stores.database().transaction(session -> promotePage(session, owner, after));
    }
  }

  private long promotePage(Session session, Owner owner, long after) throws SQLException {
    fence(session, owner);
    NavigableMap<Long, Integer> orderGroups =
        stores.waiting().groupsWithFollowers(session, owner.mailboxId(), after, REPAIR_PAGE);
    stores.waiting().promote(session, owner.mailboxId(), orderGroups, strict);
    return orderGroups.size() < REPAIR_PAGE ? Long.MAX_VALUE : orderGroups.lastKey();
  }

  private void fence(Session session, Owner owner) throws SQLException {
    if (!stores.mailboxes().fence(session, Set.of(owner), false).admits(owner)) {
      throw new Fenced();
    }
  }

  private void write(Session session, long mailboxId, Request request, boolean expectNoWriter)
      throws SQLException {
    if (request.receipt() != null) {
      source.acknowledge(session, mailboxId, request.receipt(), expectNoWriter);
    }
    List<WaitingEntry> parked =
        request.overflow().parkings().stream()
            .map(each -> each.delivery().entry(each.state(), images))
            .toList();
    WaitingEntry.write(session, stores, parked);
    List<Delivery> deliveries =
        request.overflow().parkings().stream().map(Window.Parking::delivery).toList();
    new Wakeups(stores).afterParking(session, mailboxId, deliveries, timing.now());
    stores.waiting().promote(session, mailboxId, request.overflow().promotions(), strict);
    if (request.progress() != null) {
      stores.mailboxes().record(session, mailboxId, request.progress());
      stores.journal().dropOldSnapshots(session, mailboxId);
    }
  }

  private Set<Long> storedGroups(Session session, long mailboxId, List<Captured> changes)
      throws SQLException {
    Set<Long> groups = changes.stream().map(Captured::orderGroup).collect(toSet());
    return stores.waiting().fronts(session, mailboxId, groups, 1, strict).keySet();
  }

  /** Later stages decode without a connection. */
  private void learnLayouts(Session session, List<Captured> changes) throws SQLException {
    long previous = 0;
    for (Captured change : changes) {
      if (change.layout() != previous) {
        stores.layouts().load(session, change.layout());
        previous = change.layout();
      }
    }
  }
}
