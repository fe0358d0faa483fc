package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.store.CallStore;
import io.afterword.core.internal.store.WaitingCauses;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Finds a change that kills the JVM. Nothing is recorded until a node has crashed. From then on,
 * the calls of the changes that it left are recorded while they last, so each further death is
 * counted against those in a call: the suspects. These are called a few at a time, then one at a
 * time, and one that outlives its call is cleared.
 */
public final class CrashGuard {
  /** How many suspects of one death a node calls at once. */
  static final int GROUP = 10;

  private static final int ALONE_AT = 2;
  private static final int DELAYED_AT = 3;
  private static final int DEAD_AT = 4;

  static final String VERDICT =
      "The JVM died during each of its last %s calls, also when no other suspect was being called"
          .formatted(DEAD_AT);

  private final Pipeline<?> pipeline;
  private final Database database;
  private final Semaphore places;
  private final CallStore store;
  private final long delay;
  private final Batcher<Delivery> recorder;
  private final Batcher<Delivery> eraser;
  private final Map<Delivery, CompletableFuture<Boolean>> recording = new ConcurrentHashMap<>();

  CrashGuard(Pipeline<?> pipeline) {
    this.pipeline = pipeline;
    this.database = pipeline.stores().database();
    this.places = pipeline.accounts.suspects();
    this.store = pipeline.stores().calls();
    // Longer than a call: a JVM that dies at regular intervals does not live to the last one.
    this.delay = 2 * Micros.of(pipeline.bound.settings().timeout());
    this.recorder = new Batcher<>(pipeline.jdbc(), Delivery::resultBytes, this::record);
    this.eraser = new Batcher<>(pipeline.jdbc(), Delivery::resultBytes, this::erase);
  }

  /** To be called before the mailbox hands out any change. */
  public void mailboxStarts(Owner owner, String node, long nextSeq) throws SQLException {
    database.run(
        session -> {
          Map<Long, Integer> deaths = store.deaths(session, owner.mailboxId());
          if (!deaths.isEmpty() || store.followsCrash(session)) {
            long now = pipeline.timing().now();
            owner.crash = new CrashHistory(node, nextSeq, now, new ConcurrentHashMap<>(deaths));
          }
        });
  }

  /** Looks up a change on its way to a call. True if it must not be called again. */
  boolean convicts(Delivery delivery) {
    CrashHistory crash = delivery.owner.crash;
    if (crash == null || delivery.suspicion != null || !crash.includes(delivery)) {
      return false;
    }
    Suspicion suspicion = new Suspicion(crash, crash.deaths().getOrDefault(delivery.seq, 0));
    delivery.suspicion = suspicion;
    delivery.claims.onRelease(() -> clear(delivery));
    if (suspicion.deaths > 0) {
      String cause =
          "the JVM died during %s of the calls of change %s"
              .formatted(suspicion.deaths, delivery.change.id());
      pipeline.holdups().report(suspicion, pipeline.topic(Kind.SUSPECTS), cause);
    }
    suspicion.isStored = suspicion.deaths >= DEAD_AT;
    return suspicion.isStored;
  }

  static int deaths(Delivery delivery) {
    Suspicion suspicion = delivery.suspicion;
    return suspicion == null ? 0 : suspicion.deaths;
  }

  static boolean awaitsPlace(Delivery delivery) {
    return deaths(delivery) > 0 && suspicionOf(delivery).places == 0;
  }

  /** Whether a suspect may be called now. If so, it has its place until it is cleared. */
  boolean admits(Delivery suspect, long now) {
    Suspicion suspicion = requireNonNull(suspect.suspicion);
    int needed = suspicion.deaths >= ALONE_AT ? GROUP : 1;
    if (suspicion.places == 0
        && (suspicion.deaths < DELAYED_AT || now >= suspicion.crash.startedAt() + delay)
        && places.tryAcquire(needed)) {
      suspicion.places = needed;
    }
    return suspicion.places > 0;
  }

  /**
   * Waits until the call is on record, if it has to be. Returns why it must not be made now, or
   * null.
   */
  @Nullable String recordCall(Call call) {
    CompletableFuture<Boolean> all = null;
    for (Delivery delivery : call.deliveries) {
      Suspicion suspicion = delivery.suspicion;
      if (suspicion != null) {
        call.stopTime();
        suspicion.isStored = true;
        CompletableFuture<Boolean> one = new CompletableFuture<>();
        recording.put(delivery, one);
        recorder.add(delivery);
        all = all == null ? one : all.thenCombine(one, Boolean::logicalAnd);
      }
    }
    try {
      if (all == null) {
        return null;
      }
      if (!isRecorded(all, call)) {
        return "the engine is stopping";
      }
      call.keepAlive();
      return pipeline.gate.isOpen() ? null : "the trigger to run again";
    } catch (ExecutionException e) {
      String cause = "its call cannot be recorded: " + Texts.describe(requireNonNull(e.getCause()));
      pipeline.heldUp(Kind.BLOCKED, cause);
      return WaitingCauses.BLOCKED + cause;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return "the engine is stopping";
    }
  }

  /** An engine that has stopped drops the task that would record it. */
  private static boolean isRecorded(CompletableFuture<Boolean> record, Call call)
      throws ExecutionException, InterruptedException {
    while (true) {
      try {
        return record.get(1, TimeUnit.SECONDS);
      } catch (TimeoutException e) {
        if (call.isAbandoned()) {
          return false;
        }
      }
    }
  }

  /** The change has outlived its call, or leaves without one. */
  void clear(Delivery delivery) {
    Suspicion suspicion = delivery.suspicion;
    if (suspicion != null && !suspicion.isCleared) {
      suspicion.isCleared = true;
      pipeline.holdups().withdraw(suspicion);
      if (suspicion.isStored) {
        suspicion.crash.deaths().remove(delivery.seq);
        eraser.add(delivery);
      } else {
        places.release(suspicion.places);
      }
    }
  }

  private void record(List<Delivery> batch) {
    try {
      String node = suspicionOf(batch.get(0)).crash.node();
      database.run(session -> store.insert(session, node, entries(batch)));
      batch.forEach(each -> requireNonNull(recording.remove(each)).complete(true));
    } catch (SQLException | RuntimeException e) {
      batch.forEach(each -> requireNonNull(recording.remove(each)).completeExceptionally(e));
    }
  }

  /** The next suspect gets its place only now, or its death would count against these too. */
  private void erase(List<Delivery> batch) {
    try {
      database.run(session -> store.delete(session, entries(batch)));
    } catch (SQLException e) {
      pipeline.timing().after(Micros.of(Duration.ofSeconds(1)), () -> batch.forEach(eraser::add));
      return;
    }
    places.release(batch.stream().mapToInt(each -> suspicionOf(each).places).sum());
    pipeline.offer(List.of()); // Wakes the dispatcher.
  }

  private static List<CallStore.Entry> entries(List<Delivery> batch) {
    return batch.stream()
        .map(each -> new CallStore.Entry(each.owner.mailboxId(), each.seq, deaths(each)))
        .toList();
  }

  private static Suspicion suspicionOf(Delivery delivery) {
    return requireNonNull(delivery.suspicion);
  }

  /** Where one change that a crash left stands. It moves with the change from stage to stage. */
  static final class Suspicion {
    private final CrashHistory crash;
    private final int deaths;
    private int places;
    private boolean isStored;
    private boolean isCleared;

    private Suspicion(CrashHistory crash, int deaths) {
      this.crash = crash;
      this.deaths = deaths;
    }
  }
}
