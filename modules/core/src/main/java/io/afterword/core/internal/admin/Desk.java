package io.afterword.core.internal.admin;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Resolver;
import io.afterword.core.internal.store.Migrations;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.store.TriggerStore.Installed;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.NotFoundException;
import io.afterword.core.operations.Page;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** What every operation needs: sessions whose errors make sense to an operator, and triggers. */
public record Desk(Stores stores, Clock clock) {
  private static final Duration LOCK_PATIENCE = Duration.ofSeconds(30);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(100);

  public Dialect dialect() {
    return stores.dialect();
  }

  public long now() {
    return Micros.now(clock);
  }

  public long databaseNow(Session session) throws SQLException {
    return session.number("SELECT " + dialect().now());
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

  /** A transaction under the engine's settings, which is repeated while it meets locks. */
  <T> T transaction(Database.Work<T> work) {
    long deadline = System.nanoTime() + LOCK_PATIENCE.toNanos();
    while (true) {
      try {
        return stores.database().transaction(work);
      } catch (SQLException e) {
        if (dialect().classify(e) != Fault.LOCKED || System.nanoTime() - deadline > 0) {
          throw explain(e);
        }
        pause(Duration.ofMillis(10));
      }
    }
  }

  /** A transaction during which the mailbox parks and ends nothing. */
  <T> T inMailbox(long mailboxId, Database.Work<T> work) {
    return transaction(
        session -> {
          session.number(
              dialect().waiting("SELECT epoch FROM afterword_mailbox WHERE lane = ? FOR UPDATE"),
              mailboxId);
          return work.run(session);
        });
  }

  /** In alphabetical order. */
  List<Declaration> declarations() {
    return read(session -> stores.triggers().installed(session)).values().stream()
        .map(Installed::declaration)
        .sorted(Comparator.comparing(Declaration::name))
        .toList();
  }

  Declaration declaration(String trigger) {
    List<Declaration> all = declarations();
    return all.stream()
        .filter(declaration -> declaration.isKnownAs(trigger))
        .findFirst()
        .orElseThrow(
            () ->
                new NotFoundException(
                    "There is no trigger %s; the installed ones are %s"
                        .formatted(
                            Texts.line(trigger), all.stream().map(Declaration::name).toList())));
  }

  /** The declaration as it applies to its table now. */
  Definition definition(Declaration declaration) {
    return resolve(declaration, true);
  }

  /** The same without the columns that have gone, so that rows can be looked up during a drift. */
  Definition fittingPart(Declaration declaration) {
    return resolve(declaration, false);
  }

  private Definition resolve(Declaration declaration, boolean whole) {
    List<String> problems = new ArrayList<>();
    Optional<Definition> definition =
        read(session -> dialect().catalog().table(session, declaration.table()))
            .map(table -> Resolver.resolve(declaration, table, problems::add));
    if (definition.isEmpty()) {
      problems.add("table " + declaration.table() + " is missing");
    }
    if (!problems.isEmpty()
        && (whole || definition.stream().allMatch(found -> found.table().key().isEmpty()))) {
      throw new AfterwordException(
          "Trigger %s no longer fits its table: %s"
              .formatted(declaration.name(), String.join("; ", problems)));
    }
    return definition.orElseThrow();
  }

  Control control(Declaration declaration) {
    return control(declaration, read(session -> stores.triggers().controls(session)));
  }

  /** A trigger that was installed by script has no row until an engine starts. */
  static Control control(Declaration declaration, Map<Integer, Control> controls) {
    int id = declaration.mailboxIds().trigger();
    return controls.getOrDefault(
        id, new Control(id, declaration.name(), null, false, true, 0, 0, 0, null));
  }

  /** Applies a SET clause to the trigger's row, which engines read at each heartbeat. */
  void signal(Declaration declaration, String assignment) {
    int id = declaration.mailboxIds().trigger();
    transaction(
        session -> {
          if (session.number("SELECT COUNT(*) FROM afterword_trigger WHERE id = ?", id) == 0) {
            stores.triggers().create(session, id, declaration.name());
          }
          return session.update("UPDATE afterword_trigger SET " + assignment + " WHERE id = ?", id);
        });
  }

  /** Asks again and again, less often as time passes; false if the time ran out. */
  static boolean waitUntil(Duration timeout, BooleanSupplier condition) {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()) {
      long waited = System.nanoTime() - began;
      if (waited / 1000 >= Micros.of(timeout)) {
        return false;
      }
      pause(Duration.ofNanos(Math.min(LONGEST_PAUSE.toNanos(), 2_000_000 + waited / 10)));
    }
    return true;
  }

  static void checkPageSize(int size) {
    if (size < 1 || size > Page.MAX_SIZE) {
      throw new IllegalArgumentException(
          "Expected a page size from 1 to " + Page.MAX_SIZE + ", found " + size);
    }
  }

  AfterwordException explain(SQLException error) {
    if (dialect().classify(error) == Fault.SCHEMA) {
      Migrations migrations = stores().migrations();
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

  private static void pause(Duration pause) {
    LockSupport.parkNanos(pause.toNanos());
    if (Thread.currentThread().isInterrupted()) {
      throw new AfterwordException("Interrupted while waiting for the database");
    }
  }

  Selection selection(Declaration declaration, Filter filter) {
    return Selection.of(filter, key -> RowRef.find(this, declaration, key).spellings());
  }
}
