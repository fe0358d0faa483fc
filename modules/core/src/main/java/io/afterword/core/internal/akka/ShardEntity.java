package io.afterword.core.internal.akka;

import akka.actor.typed.ActorRef;
import akka.actor.typed.Behavior;
import akka.actor.typed.Terminated;
import akka.actor.typed.javadsl.AbstractBehavior;
import akka.actor.typed.javadsl.ActorContext;
import akka.actor.typed.javadsl.Behaviors;
import akka.actor.typed.javadsl.Receive;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxHandle;
import java.util.Optional;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The sharded entity: a mailbox's place on this node, where one {@link Activation} follows another.
 */
final class ShardEntity extends AbstractBehavior<ShardEntity.Command> {
  sealed interface Command {}

  /** Every node that has the trigger sends this at each heartbeat. */
  record Wake() implements Command {}

  /** The mailbox is to move, once its calls have finished. */
  record HandOff() implements Command {}

  private final long mailboxId;
  private final LongFunction<Optional<MailboxGroup>> mailboxGroups;
  private @Nullable ActorRef<Activation.Command> activation;
  private boolean moving;

  private ShardEntity(
      ActorContext<Command> context,
      long mailboxId,
      LongFunction<Optional<MailboxGroup>> mailboxGroups) {
    super(context);
    this.mailboxId = mailboxId;
    this.mailboxGroups = mailboxGroups;
  }

  static Behavior<Command> create(
      long mailboxId, LongFunction<Optional<MailboxGroup>> mailboxGroups) {
    return Behaviors.setup(context -> new ShardEntity(context, mailboxId, mailboxGroups));
  }

  @Override
  public Receive<Command> createReceive() {
    return newReceiveBuilder()
        .onMessage(Wake.class, wake -> wake())
        .onMessage(HandOff.class, handOff -> handOff())
        .onSignal(Terminated.class, terminated -> activationEnded())
        .build();
  }

  private Behavior<Command> wake() {
    if (activation == null) {
      mailboxGroups
          .apply(mailboxId)
          .ifPresent(
              mailboxGroup -> {
                activation =
                    getContext().spawnAnonymous(Activation.create(mailboxGroup, mailboxId));
                getContext().watch(activation);
              });
    }
    return this;
  }

  private Behavior<Command> handOff() {
    if (activation == null) {
      return Behaviors.stopped();
    }
    moving = true;
    activation.tell(new Activation.Signalled(new MailboxHandle.Retire()));
    return this;
  }

  private Behavior<Command> activationEnded() {
    activation = null;
    return moving ? Behaviors.stopped() : this;
  }
}
