package io.afterword.core.internal.akka;

import akka.actor.typed.ActorRef;
import akka.actor.typed.Behavior;
import akka.actor.typed.ChildFailed;
import akka.actor.typed.PostStop;
import akka.actor.typed.Terminated;
import akka.actor.typed.javadsl.AbstractBehavior;
import akka.actor.typed.javadsl.ActorContext;
import akka.actor.typed.javadsl.Behaviors;
import akka.actor.typed.javadsl.Receive;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.mailbox.Doorbell;
import io.afterword.core.internal.mailbox.Exchange;
import io.afterword.core.internal.mailbox.MailboxLoop;
import io.afterword.core.internal.mailbox.Mailroom;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One activation of a mailbox: it raises the epoch, runs the mailbox as its child, and ends with
 * it. Any failure ends the tenure, and the {@link Placement} starts a new one.
 */
final class Tenure extends AbstractBehavior<Tenure.Command> {

  sealed interface Command {}

  record Rung(Doorbell.Ring ring) implements Command {}

  private record Activated(long epoch) implements Command {}

  private record Reported(List<Delivery> deliveries) implements Command {}

  private record Deposed() implements Command {}

  private final Mailroom mailroom;
  private final Doorbell doorbell;
  private final Inbox inbox = new Inbox();
  private @Nullable Owner owner;
  private @Nullable ActorRef<Mailbox.Command> mailbox;

  private Tenure(ActorContext<Command> context, Mailroom mailroom, Doorbell doorbell) {
    super(context);
    this.mailroom = mailroom;
    this.doorbell = doorbell;
  }

  static Behavior<Command> create(Mailroom mailroom, long lane) {
    return Behaviors.setup(
        context -> {
          ActorRef<Command> self = context.getSelf();
          Doorbell doorbell = new Doorbell(lane, ring -> self.tell(new Rung(ring)));
          if (!mailroom.enter(doorbell)) {
            return Behaviors.stopped();
          }
          mailroom.facilities().jdbc().execute(() -> self.tell(activate(mailroom, lane)));
          return new Tenure(context, mailroom, doorbell);
        });
  }

  @Override
  public Receive<Command> createReceive() {
    return newReceiveBuilder()
        .onMessage(Activated.class, this::start)
        .onMessage(Rung.class, rung -> forward(loop -> loop.rung(rung.ring())))
        .onMessage(
            Reported.class, reported -> forward(loop -> loop.reported(reported.deliveries())))
        .onMessage(Deposed.class, deposed -> Behaviors.stopped())
        .onSignal(ChildFailed.class, this::failed)
        .onSignal(Terminated.class, terminated -> Behaviors.stopped())
        .onSignal(PostStop.class, stopped -> cleanUp())
        .build();
  }

  private static Command activate(Mailroom mailroom, long lane) {
    try {
      return new Activated(mailroom.activate(lane));
    } catch (Exchange.Fenced e) {
      mailroom.working(lane);
      return new Deposed();
    } catch (SQLException | RuntimeException e) {
      mailroom.failing(lane, e);
      return new Deposed();
    }
  }

  private Behavior<Command> start(Activated activated) {
    ActorRef<Command> self = getContext().getSelf();
    owner =
        new Owner(
            doorbell.lane(),
            activated.epoch(),
            deliveries -> self.tell(new Reported(deliveries)),
            () -> self.tell(new Deposed()));
    mailbox = getContext().spawn(Mailbox.create(mailroom, owner, doorbell), "mailbox");
    getContext().watch(mailbox);
    mailbox.tell(inbox);
    return this;
  }

  private Behavior<Command> forward(Consumer<MailboxLoop> news) {
    if (inbox.add(news) && mailbox != null) {
      mailbox.tell(inbox);
    }
    return this;
  }

  private Behavior<Command> failed(ChildFailed failure) {
    mailroom.failing(doorbell.lane(), failure.getCause());
    return Behaviors.stopped();
  }

  private Behavior<Command> cleanUp() {
    if (owner != null) {
      owner.abandon();
      mailroom.courier().recall();
    }
    mailroom.leave(doorbell);
    return this;
  }
}
