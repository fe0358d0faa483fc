package io.afterword.core.internal.akka;

import akka.actor.typed.ActorSystem;
import akka.actor.typed.Behavior;
import akka.actor.typed.Props;
import akka.actor.typed.SpawnProtocol;
import com.typesafe.config.ConfigFactory;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.Placement;
import java.util.List;

/** Runs every mailbox in this JVM, with no port open. */
public final class LocalPlacement implements Placement {
  private static final int STOP_SECONDS = 30;

  private final ActorSystem<SpawnProtocol.Command> system;
  private volatile boolean closed;

  public LocalPlacement(Database database) {
    this.system =
        ActorSystems.start(SpawnProtocol.create(), database, ConfigFactory.empty(), List.of());
  }

  @Override
  public void ensure(MailboxGroup mailboxGroup) {
    if (!isComplete(mailboxGroup)) {
      // A second activation for a running mailbox is turned away by the mailbox group.
      for (long mailboxId : mailboxGroup.definition().mailboxIds().all()) {
        Behavior<Activation.Command> activation = Activation.create(mailboxGroup, mailboxId);
        system.tell(new SpawnProtocol.Spawn<>(activation, "", Props.empty(), system.ignoreRef()));
      }
    }
  }

  @Override
  public boolean isComplete(MailboxGroup mailboxGroup) {
    return mailboxGroup.handles().size() == mailboxGroup.definition().mailboxIds().count();
  }

  @Override
  public boolean hasDied() {
    return !closed && ActorSystems.isEnding(system);
  }

  @Override
  public void close() {
    closed = true;
    ActorSystems.stop(system, STOP_SECONDS);
  }
}
