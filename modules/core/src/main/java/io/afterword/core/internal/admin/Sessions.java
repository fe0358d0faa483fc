package io.afterword.core.internal.admin;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.store.Migrations;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.operations.NotFoundException;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;

/**
 * Gives operations their sessions and triggers, and words the database's errors for an operator.
 */
record Sessions(Stores stores) {
  private static final Duration LOCK_PATIENCE = Duration.ofSeconds(30);

  /** The installed triggers, in alphabetical order. */
  List<InstalledTrigger> triggers() {
    stores
        .migrations()
        .refusal(read(stores.migrations()::current))
        .ifPresent(
            refusal -> {
              throw new AfterwordException(refusal);
            });
    return read(stores.triggers()::installed).values().stream()
        .map(installed -> new InstalledTrigger(stores, this, installed.declaration()))
        .sorted(Comparator.comparing(InstalledTrigger::name))
        .toList();
  }

  InstalledTrigger trigger(String name) {
    List<InstalledTrigger> all = triggers();
    for (InstalledTrigger trigger : all) {
      if (trigger.declaration().isKnownAs(name)) {
        return trigger;
      }
    }
    throw new NotFoundException(
        "There is no trigger %s; the installed ones are %s"
            .formatted(Texts.line(name), all.stream().map(InstalledTrigger::name).toList()));
  }

  /** Short statements on our own tables, which each commit. */
  <T> T read(Database.Work<T> work) {
    try {
      return stores.database().direct(work);
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  /** Statements that may take minutes. */
  <T> T administer(Database.Work<T> work) {
    try {
      return stores.database().administer(work);
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  /** The same for work with no result. */
  void perform(Database.Task task) {
    administer(returning(task));
  }

  /** The same while no other instance changes our schema. */
  void exclusively(Database.Task task) {
    try {
      stores.database().exclusively(task);
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  /** A transaction under the engine's settings, which is repeated while it meets locks. */
  <T> T transaction(Database.Work<T> work) {
    long deadline = System.nanoTime() + LOCK_PATIENCE.toNanos();
    while (true) {
      try {
        return stores.database().transaction(work);
      } catch (SQLException e) {
        if (stores.dialect().classify(e) != Fault.LOCKED || System.nanoTime() - deadline > 0) {
          throw explain(e);
        }
        Polling.pause(Duration.ofMillis(10));
      }
    }
  }

  /** The same for work with no result. */
  void write(Database.Task task) {
    transaction(returning(task));
  }

  /** A transaction during which the mailbox parks and ends nothing. */
  <T> T inMailbox(long mailboxId, Database.Work<T> work) {
    return transaction(
        session -> {
          stores.mailboxes().hold(session, mailboxId);
          return work.run(session);
        });
  }

  AfterwordException explain(SQLException error) {
    if (stores.dialect().classify(error) == Fault.SCHEMA) {
      Migrations migrations = stores.migrations();
      try {
        int version = stores.database().direct(migrations::current);
        if (version < migrations.latest()) {
          return new AfterwordException(
              (version == 0
                      ? "Afterword is not installed in this database; check the database's name,"
                      : "Afterword's tables are from an earlier release; apply its plan,")
                  + " or start an engine on it");
        }
      } catch (SQLException e) {
        error.addSuppressed(e);
      }
    }
    return new AfterwordException("The operation failed: " + error.getMessage(), error);
  }

  private static Database.Work<Boolean> returning(Database.Task task) {
    return session -> {
      task.run(session);
      return true;
    };
  }
}
