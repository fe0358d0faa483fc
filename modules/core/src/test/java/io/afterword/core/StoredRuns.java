package io.afterword.core;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.store.RunStore;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.fixtures.TestDatabase;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Reads a database's runs, single or packed. */
public final class StoredRuns {
  private StoredRuns() {}

  /** In capture order. */
  public static List<StoredRun> of(TestDatabase db) {
    Database database = Database.open(db.dataSource(), 1);
    RunStore store = new RunStore(database.dialect());
    List<StoredRun> runs = new ArrayList<>();
    for (String mailboxId : db.strings("SELECT lane FROM afterword_mailbox")) {
      try {
        runs.addAll(
            database.direct(
                session ->
                    store.latest(
                        session,
                        Selection.ofKeys(List.of()),
                        Long.parseLong(mailboxId),
                        0,
                        Long.MAX_VALUE,
                        Integer.MAX_VALUE)));
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
    }
    runs.sort(Comparator.comparingLong(StoredRun::outboxId));
    return runs;
  }
}
