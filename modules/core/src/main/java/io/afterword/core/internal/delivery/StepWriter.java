package io.afterword.core.internal.delivery;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.MailboxStore;
import io.afterword.core.internal.store.StepStore;
import io.afterword.core.internal.store.StepStore.Addition;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Holdup;
import io.afterword.core.operations.StepEntry;
import io.afterword.core.operations.StepEntry.Kind;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Adds entries to changes' step logs, many in one commit. It keeps trying for as long as the
 * mailbox lasts, since what it stores may be all that is known of a call that was made.
 */
final class StepWriter {
  private static final long LOCK_PAUSE = Micros.of(Duration.ofMillis(50));
  private static final long OUTAGE_PAUSE = Micros.of(Duration.ofMillis(500));
  private static final int MAX_REFUSALS = 3;
  private static final int BUSY_COUNT = 4;
  private static final long PAUSE_PER_ITEM = 30;
  private static final long MAX_BUSY_PAUSE = 1000;

  private final Pipeline<?> pipeline;
  private final Stores stores;
  private final Batcher<Item> batcher;

  /**
   * Who is told of the result, on a handlers' thread.
   *
   * @param stored gets the content that is stored: another call's, if one has come first
   * @param failed gets the database's refusal, or is told that the mailbox has gone
   */
  record Receiver(Consumer<String> stored, Consumer<RuntimeException> failed) {}

  private static final class Item {
    final Delivery delivery;
    final @Nullable String reference;
    final Receiver receiver;
    StepEntry entry;

    /** Whether an earlier try, or an earlier call, may have stored it. */
    boolean mayExist;

    int refusals;

    Item(Delivery delivery, StepEntry entry, @Nullable String reference, Receiver receiver) {
      this.receiver = receiver;
      this.delivery = delivery;
      this.entry = entry;
      this.reference = reference;
    }
  }

  StepWriter(Pipeline<?> pipeline) {
    this.pipeline = pipeline;
    this.stores = pipeline.stores();
    this.batcher =
        new Batcher<>(
            pipeline.jdbc(), item -> item.entry.content().length(), this::commit, this::pace);
  }

  /** The concurrency bounds the number of steps, so their batches would not grow by themselves. */
  private void pace(int latestCount, Runnable batch) {
    if (latestCount < BUSY_COUNT) {
      batch.run();
    } else {
      pipeline.timing().after(Math.min(MAX_BUSY_PAUSE, PAUSE_PER_ITEM * latestCount), batch);
    }
  }

  /** Only a wait has a reference, which is the service's own id for the work. */
  void add(
      Delivery delivery,
      Kind kind,
      String name,
      String content,
      @Nullable String reference,
      Receiver receiver) {
    StepEntry entry = delivery.steps.next(kind, name, content, pipeline.timing().now());
    Item item = new Item(delivery, entry, reference, receiver);
    item.mayExist = delivery.steps.content(kind, name).isPresent();
    if (delivery.owner.sink instanceof Owner.DryRun) {
      complete(item);
    } else {
      batcher.add(item);
    }
  }

  private void commit(List<Item> batch) {
    try {
      if (!batch.stream().allMatch(item -> item.delivery.owner.isGone())) {
        stores.database().run(session -> write(session, batch));
      }
    } catch (SQLException e) {
      failed(batch, stores.dialect().classify(e), e);
      return;
    } catch (RuntimeException e) {
      failed(batch, Fault.REFUSED, e);
      return;
    }
    Continuations.run(
        pipeline, batch.stream().<Runnable>map(item -> () -> complete(item)).toList());
  }

  private void complete(Item item) {
    if (item.mayExist) {
      pipeline.holdups().withdraw(item);
    }
    if (item.delivery.owner.isGone()) {
      item.receiver.failed().accept(new CancellationException("The mailbox has stopped"));
    } else {
      item.delivery.remember(item.entry);
      item.receiver.stored().accept(item.entry.content());
    }
  }

  private void write(Session session, List<Item> batch) throws SQLException {
    Set<Owner> owners = batch.stream().map(item -> item.delivery.owner).collect(toSet());
    MailboxStore.Fence fence = stores.mailboxes().fence(session, owners, false);
    List<Item> held = batch.stream().filter(item -> fence.admits(item.delivery.owner)).toList();
    List<Addition> additions = new ArrayList<>(held.size());
    for (Item item : held) {
      StepStore.Address change = item.delivery.address();
      Optional<StepEntry> earlier =
          item.mayExist
              ? stores.steps().find(session, change, item.entry.kind(), item.entry.name())
              : Optional.empty();
      if (earlier.isPresent()) {
        item.entry = earlier.get();
      } else {
        additions.add(new Addition(change, item.entry));
      }
    }
    List<ReferenceLinker.Claim> claims = new ArrayList<>();
    for (Item item : held) {
      if (item.reference != null) {
        claims.add(
            new ReferenceLinker.Claim(item.delivery.address(), item.entry.name(), item.reference));
      }
    }
    additions.addAll(
        new ReferenceLinker(stores, pipeline.definition().mailboxIds())
            .link(session, claims, pipeline.timing().now()));
    stores.steps().insert(session, additions);
  }

  /** Halves a batch until the entry that fails is alone. */
  private void failed(List<Item> batch, Fault fault, Exception error) {
    batch.forEach(item -> item.mayExist = true);
    Item first = batch.get(0);
    if (fault == Fault.UNREACHABLE || fault == Fault.SCHEMA) {
      later(batch, OUTAGE_PAUSE, error);
    } else if (batch.size() > 1) {
      commit(batch.subList(0, batch.size() / 2));
      commit(batch.subList(batch.size() / 2, batch.size()));
    } else if (fault == Fault.LOCKED) {
      later(batch, LOCK_PAUSE, error);
    } else if (++first.refusals < MAX_REFUSALS) {
      commit(batch); // Its key may have been taken just then.
    } else {
      pipeline.holdups().withdraw(first);
      StepRefused refused =
          new StepRefused(
              "\"%s\" cannot be stored: %s".formatted(first.entry.name(), error.getMessage()));
      pipeline.dispatcher.handlers.execute(() -> first.receiver.failed().accept(refused));
    }
  }

  private void later(List<Item> batch, long pause, Exception error) {
    String cause = "a step cannot be stored: " + Texts.describe(error);
    for (Item item : batch) {
      pipeline
          .holdups()
          .report(item, pipeline.topic(Holdup.Kind.WRITE_BACK), cause, Duration.ofSeconds(1));
    }
    pipeline.timing().after(pause, () -> batch.forEach(batcher::add));
  }
}
