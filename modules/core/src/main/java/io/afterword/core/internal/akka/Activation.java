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
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxHandle;
import io.afterword.core.internal.mailbox.MailboxIo;
import io.afterword.core.internal.mailbox.MailboxLoop;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One activation of a mailbox: it raises the epoch, runs the mailbox as its child, and ends with
 * it. Any failure ends the activation, and the {@code Placement} starts a new one.
 */
final class Activation extends AbstractBehavior<Activation.Command> {

  sealed interface Command {}

  private record News(Consumer<MailboxLoop> item) implements Command {}

  private record Activated(long epoch) implements Command {}

  private record Stop() implements Command {}

  private final MailboxGroup mailboxGroup;
  private final MailboxHandle handle;
  private final Mailbox.Inbox inbox = new Mailbox.Inbox();
  private @Nullable Owner owner;
  private @Nullable ActorRef<Mailbox.Command> mailbox;

  private Activation(
      ActorContext<Command> context, MailboxGroup mailboxGroup, MailboxHandle handle) {
    super(context);
    this.mailboxGroup = mailboxGroup;
    this.handle = handle;
  }

  static Behavior<Command> create(MailboxGroup mailboxGroup, long mailboxId) {
    return Behaviors.setup(
        context -> {
          ActorRef<Command> self = context.getSelf();
          MailboxHandle handle =
              new MailboxHandle(mailboxId, signal -> self.tell(signalled(signal)));
          if (!mailboxGroup.enter(handle)) {
            return Behaviors.stopped();
          }
          mailboxGroup.jdbc().execute(() -> self.tell(activate(mailboxGroup, mailboxId)));
          return new Activation(context, mailboxGroup, handle);
        });
  }

  static Command signalled(MailboxHandle.Signal signal) {
    return new News(loop -> loop.signalled(signal));
  }

  @Override
  public Receive<Command> createReceive() {
    return newReceiveBuilder()
        .onMessage(Activated.class, this::start)
        .onMessage(News.class, this::forward)
        .onMessage(Stop.class, stop -> Behaviors.stopped())
        .onSignal(ChildFailed.class, this::failed)
        .onSignal(Terminated.class, terminated -> Behaviors.stopped())
        .onSignal(PostStop.class, stopped -> cleanUp())
        .build();
  }

  private static Command activate(MailboxGroup mailboxGroup, long mailboxId) {
    try {
      return new Activated(mailboxGroup.activate(mailboxId));
    } catch (MailboxIo.Fenced e) {
      mailboxGroup.working(mailboxId);
      return new Stop();
    } catch (SQLException | RuntimeException e) {
      mailboxGroup.failing(mailboxId, e);
      return new Stop();
    }
  }

  private Behavior<Command> start(Activated activated) {
    ActorRef<Command> self = getContext().getSelf();
    owner =
        new Owner(
            handle.mailboxId(),
            activated.epoch(),
            deliveries -> self.tell(new News(loop -> loop.reported(deliveries))),
            () -> self.tell(new Stop()));
    mailbox = getContext().spawn(Mailbox.create(mailboxGroup, owner, handle), "mailbox");
    getContext().watch(mailbox);
    mailbox.tell(inbox);
    return this;
  }

  private Behavior<Command> forward(News news) {
    if (inbox.add(news.item()) && mailbox != null) {
      mailbox.tell(inbox);
    }
    return this;
  }

  private Behavior<Command> failed(ChildFailed failure) {
    mailboxGroup.failing(handle.mailboxId(), failure.getCause());
    return Behaviors.stopped();
  }

  private Behavior<Command> cleanUp() {
    if (owner != null) {
      owner.abandon();
      mailboxGroup.pipeline().recall();
    }
    mailboxGroup.leave(handle);
    return this;
  }
}
