package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.SQLException;

/** The stores of one database. */
public record Stores(
    Database database,
    Migrations migrations,
    OutboxStore outbox,
    NoteStore notes,
    ValueStore values,
    JournalStore journal,
    WaitingStore waiting,
    DeadLetterStore deadLetters,
    RunStore runs,
    AttemptStore attempts,
    MailboxStore mailboxes,
    TriggerStore triggers,
    VersionStore versions,
    NodeStore nodes,
    LayoutStore layouts,
    JobStore jobs,
    CounterStore counters,
    CallStore calls,
    StepStore steps,
    WakeStore wakes,
    ReferenceStore references,
    SecretStore secrets,
    HoldupStore holdups) {
  public static Stores of(Database database) {
    Dialect dialect = database.dialect();
    return new Stores(
        database,
        new Migrations(dialect),
        new OutboxStore(dialect),
        new NoteStore(dialect),
        new ValueStore(),
        new JournalStore(),
        new WaitingStore(dialect),
        new DeadLetterStore(dialect),
        new RunStore(dialect),
        new AttemptStore(dialect),
        new MailboxStore(dialect),
        new TriggerStore(dialect),
        new VersionStore(dialect),
        new NodeStore(dialect),
        new LayoutStore(dialect),
        new JobStore(dialect),
        new CounterStore(dialect),
        new CallStore(dialect),
        new StepStore(dialect),
        new WakeStore(dialect),
        new ReferenceStore(dialect),
        new SecretStore(),
        new HoldupStore(dialect));
  }

  public Dialect dialect() {
    return database.dialect();
  }

  /** The time by the database's clock, which stamps the changes. */
  public long now(Session session) throws SQLException {
    return session.number(dialect().statement("SELECT {now}"));
  }

  public RowRuns rowRuns(MailboxIds mailboxIds) {
    return new RowRuns(dialect(), mailboxIds);
  }

  public PendingChanges pending(MailboxIds mailboxIds) {
    return new PendingChanges(this, mailboxIds);
  }
}
