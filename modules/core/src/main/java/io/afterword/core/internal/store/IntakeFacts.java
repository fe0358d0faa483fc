package io.afterword.core.internal.store;

import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/**
 * What a mailbox must know of the changes that it has just read, asked in one statement.
 *
 * @param now by the database's clock
 * @param mayFollowParked false if no change that it has parked can come before them
 * @param mayHaveNotes false if none of the keys that were asked about has a note
 */
public record IntakeFacts(long now, boolean mayFollowParked, boolean mayHaveNotes) {
  /** Fails as a write would, unless what the session has read is the primary's. */
  public static IntakeFacts read(
      Session session, Stores stores, long mailboxId, boolean strict, Set<Long> keyHashes)
      throws SQLException {
    String sql =
        stores
            .dialect()
            .statement(
                "SELECT {now}, %s, %s {no table} WHERE ",
                stores.waiting().holdsAny(mailboxId, strict), stores.notes().mayHave(keyHashes));
    Session.Reader<IntakeFacts> reader =
        row -> new IntakeFacts(row.getLong(1), row.getBoolean(2), row.getBoolean(3));
    return session
        .checkWritableIn(writable -> session.first(sql + writable, reader), Optional::isPresent)
        .orElseThrow();
  }
}
