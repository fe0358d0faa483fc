package io.afterword.core.internal.akka;

import akka.actor.typed.ActorRef;
import akka.actor.typed.Behavior;
import akka.actor.typed.Terminated;
import akka.actor.typed.javadsl.ActorContext;
import akka.actor.typed.javadsl.Behaviors;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxHandle;
import java.util.Optional;
import java.util.function.LongFunction;

/** A sharded mailbox's place on this node, where one {@link Activation} follows another. */
record ShardEntity(long mailboxId, LongFunction<Optional<MailboxGroup>> mailboxGroups) {
  sealed interface Command {}

  /** Every node that has the trigger sends this at each heartbeat. */
  record Wake() implements Command {}

  /** The mailbox is to move, once its calls have finished. */
  record HandOff() implements Command {}

  Behavior<Command> idle() {
    return Behaviors.receive(
        (context, command) -> command instanceof Wake ? wake(context) : Behaviors.stopped());
  }

  private Behavior<Command> wake(ActorContext<Command> context) {
    MailboxGroup mailboxGroup = mailboxGroups.apply(mailboxId).orElse(null);
    if (mailboxGroup == null) {
      return Behaviors.same();
    }
    ActorRef<Activation.Command> activation =
        context.spawnAnonymous(Activation.create(mailboxGroup, mailboxId));
    context.watch(activation);
    return active(activation, idle());
  }

  private static Behavior<Command> active(
      ActorRef<Activation.Command> activation, Behavior<Command> afterwards) {
    return Behaviors.receive(Command.class)
        .onMessage(Wake.class, wake -> Behaviors.same())
        .onMessage(HandOff.class, handOff -> handOff(activation))
        .onSignal(Terminated.class, terminated -> afterwards)
        .build();
  }

  private static Behavior<Command> handOff(ActorRef<Activation.Command> activation) {
    activation.tell(Activation.signalled(new MailboxHandle.Retire()));
    return active(activation, Behaviors.stopped());
  }
}
