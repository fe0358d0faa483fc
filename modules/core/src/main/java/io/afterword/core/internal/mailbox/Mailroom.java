package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.delivery.Binding;
import io.afterword.core.internal.delivery.Courier;
import io.afterword.core.internal.delivery.Facilities;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.MailboxState;
import io.afterword.core.internal.store.Commits;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.operations.Holdup.Kind;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** What the mailboxes of one trigger share on one node, and the list of those that run here. */
public final class Mailroom {
  private static final int MIN_WINDOW = 2048;

  private final Definition definition;
  private final Facilities facilities;
  private final Courier<?> courier;
  private final Identity identity;
  private final Capacity capacity;
  private final Exchange exchange;
  private final Map<Long, Doorbell> doorbells = new ConcurrentHashMap<>();
  private final Tally tally;
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private boolean closing;

  /** This node, and the crew in whose name it runs mailboxes. */
  public record Identity(String node, String crew) {}

  /** Counts the changes that came back to a mailbox for any reason, and those that had ended. */
  public record Tally(LongAdder reports, LongAdder endings, LongAdder endedBytes) {
    public Tally() {
      this(new LongAdder(), new LongAdder(), new LongAdder());
    }
  }

  /** The byte budget is each mailbox's. */
  public Mailroom(
      Binding<?> binding,
      Facilities facilities,
      Courier<?> courier,
      Identity identity,
      long bytes,
      Tally tally) {
    this.tally = tally;
    this.definition = binding.definition();
    this.facilities = facilities;
    this.courier = courier;
    this.identity = identity;

    long inFlight = 2L * binding.settings().concurrency() * binding.batchSize();
    this.capacity = new Capacity((int) Math.min(1_000_000, Math.max(inFlight, MIN_WINDOW)), bytes);
    this.exchange = new Exchange(definition, facilities, courier.images());
  }

  public Facilities facilities() {
    return facilities;
  }

  public Exchange exchange() {
    return exchange;
  }

  public Courier<?> courier() {
    return courier;
  }

  public Definition definition() {
    return definition;
  }

  public Collection<Doorbell> doorbells() {
    return doorbells.values();
  }

  public boolean runs(long lane) {
    return doorbells.containsKey(lane);
  }

  /** Becomes a lane's owner and returns its new epoch, unless another crew has the trigger. */
  public long activate(long lane) throws SQLException {
    Stores stores = facilities.stores();
    long began = System.nanoTime();
    long raised =
        stores
            .database()
            .transaction(
                session -> {
                  long epoch = stores.mailboxes().activate(session, lane, identity.node());
                  if (!stores
                      .triggers()
                      .isRunBy(session, definition.lanes().trigger(), identity.crew())) {
                    throw new Exchange.Fenced();
                  }
                  return epoch;
                });
    stores.database().committed(Commits.epoch(lane, raised, began));
    return raised;
  }

  /** What an earlier activation left unfinished. */
  public Exchange.Recovered recover(Owner owner, MailboxState state) throws SQLException {
    courier.crashGuard().mailboxStarts(owner, identity.node(), state.nextSeq());
    return exchange.recover(owner, state);
  }

  /** Registers a mailbox that is starting; false if it should not. */
  public synchronized boolean enter(Doorbell doorbell) {
    return !closing && doorbells.putIfAbsent(doorbell.lane(), doorbell) == null;
  }

  public synchronized void leave(Doorbell doorbell) {
    doorbells.remove(doorbell.lane(), doorbell);
    if (closing && doorbells.isEmpty() && closed.complete(true)) {
      courier.close();
    }
  }

  /** Lets the calls in progress finish. The future completes when every mailbox has stopped. */
  public synchronized CompletableFuture<Boolean> close() {
    closing = true;
    doorbells.values().forEach(doorbell -> doorbell.ring(new Doorbell.Retire()));
    if (doorbells.isEmpty() && closed.complete(true)) {
      courier.close();
    }
    return closed;
  }

  /** Reports what keeps a mailbox from its work, until {@link #working}. */
  public void failing(long lane, Throwable error) {
    facilities.holdups().failed(lane, courier.topic(Kind.ENGINE), "a mailbox failed", error);
  }

  public void working(long lane) {
    facilities.holdups().withdraw(lane);
  }

  Capacity capacity() {
    return capacity;
  }

  void count(int reported, int ended, long endedBytes) {
    tally.endedBytes().add(endedBytes);
    tally.endings().add(ended);
    tally.reports().add(reported);
  }
}
