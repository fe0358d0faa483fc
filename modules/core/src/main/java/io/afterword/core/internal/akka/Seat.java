package io.afterword.core.internal.akka;

import akka.actor.typed.ActorRef;
import akka.actor.typed.Behavior;
import akka.actor.typed.Terminated;
import akka.actor.typed.javadsl.AbstractBehavior;
import akka.actor.typed.javadsl.ActorContext;
import akka.actor.typed.javadsl.Behaviors;
import akka.actor.typed.javadsl.Receive;
import io.afterword.core.internal.mailbox.Doorbell;
import io.afterword.core.internal.mailbox.Mailroom;
import java.util.Optional;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The sharded entity: a lane's place on this node, where one {@link Tenure} follows another. */
final class Seat extends AbstractBehavior<Seat.Command> {
  sealed interface Command {}

  /** Every node that has the trigger sends this at each heartbeat. */
  record Wake() implements Command {}

  /** The lane is to move, once its calls have finished. */
  record HandOff() implements Command {}

  private final long lane;
  private final LongFunction<Optional<Mailroom>> mailrooms;
  private @Nullable ActorRef<Tenure.Command> tenure;
  private boolean moving;

  private Seat(
      ActorContext<Command> context, long lane, LongFunction<Optional<Mailroom>> mailrooms) {
    super(context);
    this.lane = lane;
    this.mailrooms = mailrooms;
  }

  static Behavior<Command> create(long lane, LongFunction<Optional<Mailroom>> mailrooms) {
    return Behaviors.setup(context -> new Seat(context, lane, mailrooms));
  }

  @Override
  public Receive<Command> createReceive() {
    return newReceiveBuilder()
        .onMessage(Wake.class, wake -> wake())
        .onMessage(HandOff.class, handOff -> handOff())
        .onSignal(Terminated.class, terminated -> vacated())
        .build();
  }

  private Behavior<Command> wake() {
    if (tenure == null) {
      mailrooms
          .apply(lane)
          .ifPresent(
              mailroom -> {
                tenure = getContext().spawnAnonymous(Tenure.create(mailroom, lane));
                getContext().watch(tenure);
              });
    }
    return this;
  }

  private Behavior<Command> handOff() {
    if (tenure == null) {
      return Behaviors.stopped();
    }
    moving = true;
    tenure.tell(new Tenure.Rung(new Doorbell.Retire()));
    return this;
  }

  private Behavior<Command> vacated() {
    tenure = null;
    return moving ? Behaviors.stopped() : this;
  }
}
