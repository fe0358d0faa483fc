package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.Dialect;

/** The stores of one database. */
public record Stores(
    Database database,
    OutboxStore outbox,
    NoteStore notes,
    ValueStore values,
    JournalStore journal,
    WaitingStore waiting,
    RunStore runs,
    MailboxStore mailboxes,
    TriggerStore triggers,
    VersionStore versions,
    NodeStore nodes,
    LayoutStore layouts) {

  public static Stores of(Database database) {
    Dialect dialect = database.dialect();
    return new Stores(
        database,
        new OutboxStore(dialect),
        new NoteStore(dialect),
        new ValueStore(),
        new JournalStore(),
        new WaitingStore(dialect),
        new RunStore(dialect),
        new MailboxStore(dialect),
        new TriggerStore(dialect),
        new VersionStore(dialect),
        new NodeStore(dialect),
        new LayoutStore());
  }

  public Dialect dialect() {
    return database.dialect();
  }
}
