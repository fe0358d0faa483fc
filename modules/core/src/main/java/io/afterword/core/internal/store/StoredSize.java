package io.afterword.core.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;

/** The bytes of a journal event, a waiting row or a change's large values, by its number. */
public record StoredSize(long number, long bytes) {
  static StoredSize read(ResultSet row) throws SQLException {
    return new StoredSize(row.getLong(1), row.getLong(2));
  }
}
