package io.afterword.core.internal.writeback;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.AttemptStore;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A change on its way into the waiting table, to be parked or as a dead letter.
 *
 * @param stored whether it has a row there already
 * @param failure the attempt that has led to this, if one has
 */
public record WaitingEntry(Parked row, boolean stored, AttemptStore.@Nullable Failure failure) {
  public static void write(Session session, Stores stores, List<WaitingEntry> entries)
      throws SQLException {
    stores.waiting().insert(session, rows(entries, false));
    stores.waiting().update(session, rows(entries, true));
    var failures = entries.stream().map(WaitingEntry::failure).filter(Objects::nonNull);
    stores.attempts().insert(session, failures.toList());
  }

  private static List<Parked> rows(List<WaitingEntry> entries, boolean stored) {
    return entries.stream().filter(each -> each.stored == stored).map(WaitingEntry::row).toList();
  }
}
