package io.afterword.core.internal.akka;

import akka.actor.typed.ActorSystem;
import akka.actor.typed.Props;
import akka.actor.typed.SpawnProtocol;
import com.typesafe.config.ConfigFactory;
import io.afterword.core.internal.mailbox.Mailroom;
import io.afterword.core.internal.sql.Database;
import java.util.List;

/** Runs every mailbox in this JVM, with no port open. */
public final class LocalPlacement implements Placement {
  private final ActorSystem<SpawnProtocol.Command> system;
  private volatile boolean closed;

  public LocalPlacement(Database database) {
    this.system =
        ActorSystems.start(SpawnProtocol.create(), database, ConfigFactory.empty(), List.of());
  }

  @Override
  public void ensure(Mailroom mailroom) {
    if (!isComplete(mailroom)) {
      // A second tenure for a running mailbox is turned away by the mailroom.
      mailroom
          .definition()
          .lanes()
          .all()
          .forEach(
              lane ->
                  system.tell(
                      new SpawnProtocol.Spawn<>(
                          Tenure.create(mailroom, lane), "", Props.empty(), system.ignoreRef())));
    }
  }

  @Override
  public boolean isComplete(Mailroom mailroom) {
    return mailroom.doorbells().size() == mailroom.definition().lanes().count();
  }

  @Override
  public boolean hasDied() {
    return !closed && ActorSystems.isEnding(system);
  }

  @Override
  public void close() {
    closed = true;
    ActorSystems.stop(system);
  }
}
