package io.afterword.core.internal.akka;

import akka.actor.typed.ActorRef;
import akka.actor.typed.Behavior;
import akka.actor.typed.javadsl.Behaviors;
import akka.actor.typed.javadsl.TimerScheduler;
import akka.persistence.typed.EventAdapter;
import akka.persistence.typed.EventSeq;
import akka.persistence.typed.PersistenceId;
import akka.persistence.typed.RecoveryCompleted;
import akka.persistence.typed.javadsl.CommandHandler;
import akka.persistence.typed.javadsl.Effect;
import akka.persistence.typed.javadsl.EffectBuilder;
import akka.persistence.typed.javadsl.EventHandler;
import akka.persistence.typed.javadsl.EventSourcedBehavior;
import akka.persistence.typed.javadsl.SignalHandler;
import io.afterword.core.internal.change.MailboxEvent;
import io.afterword.core.internal.change.MailboxState;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxHandle;
import io.afterword.core.internal.mailbox.MailboxIo;
import io.afterword.core.internal.mailbox.MailboxLoop;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Commits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

/** The persistent actor. It persists events and pipes results; {@code MailboxLoop} decides. */
final class Mailbox extends EventSourcedBehavior<Mailbox.Command, MailboxEvent, MailboxState> {

  private static final Duration CHECKPOINT_AFTER = Duration.ofSeconds(2);
  private static final Duration RETRY_AFTER = Duration.ofMillis(200);

  sealed interface Command {}

  /**
   * Gathers a mailbox's news behind one message. Akka stashes what arrives while an event is being
   * persisted, and unstashes it recursively, so a few hundred messages would overflow the stack.
   */
  static final class Inbox implements Command {
    private List<Consumer<MailboxLoop>> news = new ArrayList<>();

    /**
     * True if the mailbox must be sent this inbox, as it has not been since it was last emptied.
     */
    synchronized boolean add(Consumer<MailboxLoop> item) {
      news.add(item);
      return news.size() == 1;
    }

    synchronized List<Consumer<MailboxLoop>> take() {
      List<Consumer<MailboxLoop>> taken = news;
      news = new ArrayList<>();
      return taken;
    }
  }

  private record Recovered(MailboxIo.Recovered unfinished) implements Command {}

  private record IoDone(MailboxIo.Reply reply) implements Command {}

  private record Failed(Callable<Command> work, Throwable error) implements Command {}

  private record Retry(Callable<Command> work) implements Command {}

  private record Checkpoint() implements Command {}

  private record Nudge() implements Command {}

  /** Avoids an empty manifest, which the SQL mode EMPTY_STRING_IS_NULL would refuse. */
  private static final class Labelled extends EventAdapter<MailboxEvent, MailboxEvent> {
    @Override
    public MailboxEvent toJournal(MailboxEvent event) {
      return event;
    }

    @Override
    public String manifest(MailboxEvent event) {
      return "mailbox";
    }

    @Override
    public EventSeq<MailboxEvent> fromJournal(MailboxEvent event, String manifest) {
      return EventSeq.single(event);
    }
  }

  private final MailboxGroup mailboxGroup;
  private final Owner owner;
  private final MailboxLoop loop;
  private final ActorRef<Command> self;
  private final TimerScheduler<Command> timers;
  private long checkpointed;

  private Mailbox(
      MailboxGroup mailboxGroup,
      Owner owner,
      MailboxHandle handle,
      ActorRef<Command> self,
      TimerScheduler<Command> timers) {
    super(PersistenceId.ofUniqueId(MailboxIds.persistenceId(owner.mailboxId())));
    this.mailboxGroup = mailboxGroup;
    this.owner = owner;
    this.loop = new MailboxLoop(mailboxGroup, owner, handle);
    this.self = self;
    this.timers = timers;
  }

  static Behavior<Command> create(MailboxGroup mailboxGroup, Owner owner, MailboxHandle handle) {
    return Behaviors.withTimers(
        timers ->
            Behaviors.setup(
                context -> new Mailbox(mailboxGroup, owner, handle, context.getSelf(), timers)));
  }

  @Override
  public MailboxState emptyState() {
    return MailboxState.empty();
  }

  @Override
  public EventHandler<MailboxState, MailboxEvent> eventHandler() {
    return MailboxState::apply;
  }

  @Override
  public EventAdapter<MailboxEvent, ?> eventAdapter() {
    return new Labelled();
  }

  @Override
  public boolean shouldSnapshot(MailboxState state, MailboxEvent event, long number) {
    return number == checkpointed;
  }

  @Override
  public SignalHandler<MailboxState> signalHandler() {
    return newSignalHandlerBuilder()
        .onSignal(
            RecoveryCompleted.instance(),
            state -> {
              checkpointed = state.events();
              loop.publish(state);
              pipe(() -> new Recovered(mailboxGroup.recover(owner, state)));
            })
        .build();
  }

  @Override
  public CommandHandler<Command, MailboxEvent, MailboxState> commandHandler() {
    return this::handle;
  }

  private Effect<MailboxEvent, MailboxState> handle(MailboxState state, Command command) {
    if (command instanceof IoDone ioDone) {
      List<MailboxEvent> events = loop.ioDone(ioDone.reply(), state);
      return (events.isEmpty() ? Effect().none() : persist(events))
          .thenRun(
              (MailboxState after) -> {
                mailboxGroup.working(owner.mailboxId());
                loop.persisted(ioDone.reply(), after);
                proceed(after);
              });
    } else if (command instanceof Checkpoint) {
      return checkpoint(state);
    } else if (command instanceof Failed failed) {
      return failed.error() instanceof MailboxIo.Fenced ? Effect().stop() : retryLater(failed);
    } else if (command instanceof Retry retry) {
      pipe(retry.work());
    } else if (command instanceof Recovered recovered) {
      loop.recovered(state, recovered.unfinished());
    } else if (command instanceof Inbox inbox) {
      inbox.take().forEach(news -> news.accept(loop));
    }
    proceed(state);
    return Effect().none();
  }

  private void proceed(MailboxState state) {
    loop.nextIo().ifPresent(request -> pipe(() -> new IoDone(mailboxGroup.io().perform(request))));
    if (!timers.isTimerActive(Nudge.class)) {
      loop.patience().ifPresent(pause -> timers.startSingleTimer(Nudge.class, new Nudge(), pause));
    }
    if (loop.isRetired()) {
      self.tell(new Checkpoint());
    } else if ((loop.hasSettled() || state.events() > checkpointed)
        && !timers.isTimerActive(Checkpoint.class)) {
      timers.startSingleTimer(Checkpoint.class, new Checkpoint(), CHECKPOINT_AFTER);
    }
  }

  /** Persists what has settled with a snapshot, so that recovery is short and history can go. */
  private Effect<MailboxEvent, MailboxState> checkpoint(MailboxState state) {
    if (!loop.hasSettled() && state.events() == checkpointed) {
      return loop.isRetired() ? Effect().stop() : Effect().none();
    }
    checkpointed = state.events() + 1;
    return persist(List.of(loop.takeSettled().orElse(new MailboxEvent.Settled(List.of()))))
        .thenRun(
            (MailboxState after) -> {
              loop.publish(after);
              proceed(after);
            });
  }

  private EffectBuilder<MailboxEvent, MailboxState> persist(List<MailboxEvent> events) {
    long began = System.nanoTime();
    Database database = mailboxGroup.database();
    return Effect()
        .persist(events)
        .thenRun(
            (MailboxState after) ->
                database.committed(Commits.event(owner.mailboxId(), after.events(), began)));
  }

  private Effect<MailboxEvent, MailboxState> retryLater(Failed failed) {
    mailboxGroup.failing(owner.mailboxId(), failed.error());
    timers.startSingleTimer(Retry.class, new Retry(failed.work()), RETRY_AFTER);
    return Effect().none();
  }

  private void pipe(Callable<Command> work) {
    mailboxGroup
        .jdbc()
        .execute(
            () -> {
              try {
                self.tell(work.call());
              } catch (Throwable e) {
                self.tell(new Failed(work, e));
              }
            });
  }
}
