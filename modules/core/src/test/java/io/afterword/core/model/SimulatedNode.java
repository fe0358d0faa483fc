package io.afterword.core.model;

import io.afterword.Row;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeBatch;
import io.afterword.core.internal.change.MailboxEvent;
import io.afterword.core.internal.change.MailboxState;
import io.afterword.core.internal.change.StoredFormat;
import io.afterword.core.internal.delivery.Budgets;
import io.afterword.core.internal.delivery.Dispatcher;
import io.afterword.core.internal.delivery.Gate;
import io.afterword.core.internal.delivery.HungCalls;
import io.afterword.core.internal.delivery.JdbcThreads;
import io.afterword.core.internal.delivery.OpenWork;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.delivery.Pipeline;
import io.afterword.core.internal.delivery.Timing;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxHandle;
import io.afterword.core.internal.mailbox.MailboxIo;
import io.afterword.core.internal.mailbox.MailboxLoop;
import io.afterword.core.internal.mailbox.OutboxSource;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.trigger.Listeners;
import io.afterword.core.internal.trigger.TriggerBinder;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import javax.sql.DataSource;

/**
 * The real mailbox logic, delivery and SQL, with the test in the place of threads and of Akka:
 * whatever could happen next is a step in a list, and a seeded schedule picks among them.
 */
final class SimulatedNode implements Gate.Switches {
  /** Later than any real time of capture, in microseconds. */
  private static final long CAPTURE_EPOCH = 1L << 52;

  final List<Runnable> steps = new ArrayList<>();

  private final Stores stores;
  private final Dispatcher dispatcher;
  private final MailboxGroup mailboxGroup;
  private final Clock clock;
  private final List<SimulatedMailbox> mailboxes = new ArrayList<>();
  private boolean leased = true;

  SimulatedNode(
      DataSource dataSource,
      Trigger<Row> trigger,
      TriggerSettings settings,
      Clock clock,
      Random random)
      throws SQLException {
    this.clock = clock;
    stores = Stores.of(Database.open(dataSource, 1));
    Timing timing =
        new Timing(
            clock,
            (micros, task) -> steps.add(task),
            () -> Micros.now(clock) * 1000,
            random::nextDouble);
    JdbcThreads threads = new JdbcThreads(steps::add, steps::add, new OpenWork());
    Listeners listeners = new Listeners(List.of());
    Holdups holdups = new Holdups();
    BoundTrigger<Row> bound =
        stores
            .database()
            .administer(
                session ->
                    new TriggerBinder(stores.dialect())
                        .bind(session, trigger, trigger.name(), settings, problem -> {})
                        .orElseThrow());
    Budgets budgets = new Budgets(2, Integer.MAX_VALUE, 1 << 30);
    dispatcher =
        new Dispatcher(
            "service", settings, timing, steps::add, listeners, budgets.slots(), new HungCalls());
    mailboxGroup =
        new MailboxGroup(
            new Pipeline<>(
                bound,
                stores,
                timing,
                threads,
                budgets.accounts(trigger.name()),
                dispatcher,
                this,
                listeners,
                holdups),
            new OutboxSource(stores.outbox()),
            new MailboxGroup.Identity("node", "crew"),
            random.nextBoolean() ? 3000 : 1_000_000,
            new MailboxGroup.Tally());
    for (long mailboxId : bound.definition().mailboxIds().all()) {
      mailboxes.add(new SimulatedMailbox(mailboxId));
    }
  }

  @Override
  public boolean isOpen() {
    return leased;
  }

  @Override
  public boolean isDraining() {
    return false;
  }

  /** From now on it starts no call, but it finishes whatever else it was doing. */
  void loseLease() {
    leased = false;
  }

  /** Whether a mailbox has stopped, as its actor would after a failed journal write. */
  boolean hasFailed() {
    return mailboxes.stream().anyMatch(mailbox -> mailbox.stopped);
  }

  /** What the poller, the sweep and the checkpoint's timer do. */
  void tick() {
    dispatcher.sweep();
    for (SimulatedMailbox mailbox : mailboxes) {
      mailbox.handle.lookIfDue(Micros.now(clock));
      mailbox.handle.wakeIfCaughtUp();
      mailbox.tell(() -> mailbox.persist(mailbox.loop.takeSettled().stream().toList()));
    }
  }

  /** What a heartbeat does after an operator has acted. */
  void look() {
    mailboxes.forEach(mailbox -> mailbox.handle.send(new MailboxHandle.Look()));
  }

  /** Each change is taken to be a microsecond older than the next, and the last to be new. */
  private MailboxIo.Reply withoutRealTime(MailboxIo.Reply reply) {
    List<Captured> changes =
        reply.intake().changes().stream()
            .map(
                c ->
                    c.withId(
                        c.outboxId(),
                        CAPTURE_EPOCH + stores.outbox().changesBetween(0, c.outboxId())))
            .toList();
    long skew =
        changes.isEmpty() ? 0 : Micros.now(clock) - changes.get(changes.size() - 1).capturedAt();
    return new MailboxIo.Reply(
        reply.request(),
        new ChangeBatch(changes, reply.intake().more()),
        skew,
        reply.storedGroups(),
        reply.reusedKeys(),
        reply.peeked(),
        reply.due());
  }

  /** Does what the actor does, with the journal's table in the place of the plugin. */
  private final class SimulatedMailbox {
    private final long mailboxId;
    private final MailboxHandle handle;
    private final Owner owner;
    private final MailboxLoop loop;
    private final Queue<Runnable> inbox = new ArrayDeque<>();
    private MailboxState state = MailboxState.empty();
    private boolean stopped;

    SimulatedMailbox(long mailboxId) throws SQLException {
      this.mailboxId = mailboxId;
      handle = new MailboxHandle(mailboxId, signal -> tell(() -> loop().signalled(signal)));
      owner =
          new Owner(
              mailboxId,
              mailboxGroup.activate(mailboxId),
              deliveries -> tell(() -> loop().reported(deliveries)),
              this::stop);
      loop = new MailboxLoop(mailboxGroup, owner, handle);
      stores
          .database()
          .run(
              session ->
                  stores
                      .journal()
                      .scan(session, mailboxId, 1, (number, event) -> state = state.apply(event)));
      MailboxState recovered = state;
      pipe(
          () -> mailboxGroup.io().recover(owner, recovered),
          unfinished -> loop.recovered(recovered, unfinished));
    }

    private MailboxLoop loop() {
      return loop;
    }

    private void tell(Runnable message) {
      inbox.add(message);
      steps.add(
          () -> {
            if (!stopped) {
              inbox.remove().run();
            }
            if (!stopped) {
              loop.nextIo()
                  .ifPresent(
                      request ->
                          pipe(
                              () -> withoutRealTime(mailboxGroup.io().perform(request)),
                              this::ioDone));
            }
          });
    }

    private void ioDone(MailboxIo.Reply reply) {
      if (persist(loop.ioDone(reply, state))) {
        loop.persisted(reply, state);
      }
    }

    private boolean persist(List<MailboxEvent> events) {
      if (events.isEmpty()) {
        return true;
      }
      try {
        stores
            .database()
            .run(
                session -> {
                  for (int i = 0; i < events.size(); i++) {
                    session.update(
                        "INSERT INTO afterword_journal (persistence_id, sequence_number, writer, write_timestamp, adapter_manifest, event_payload, event_ser_id, event_ser_manifest) VALUES (?, ?, '', 0, '', ?, 0, '')",
                        MailboxIds.persistenceId(mailboxId),
                        state.events() + 1 + i,
                        StoredFormat.write(events.get(i)));
                  }
                });
      } catch (SQLException e) {
        stop();
        return false;
      }
      events.forEach(event -> state = state.apply(event));
      return true;
    }

    private <T> void pipe(Callable<T> work, Consumer<T> reaction) {
      steps.add(
          () -> {
            try {
              T result = work.call();
              tell(() -> reaction.accept(result));
            } catch (MailboxIo.Fenced e) {
              stop();
            } catch (SQLException e) {
              pipe(work, reaction);
            } catch (Exception e) {
              throw new AssertionError(e);
            }
          });
    }

    private void stop() {
      stopped = true;
      owner.abandon();
    }
  }
}
