package io.afterword.core.internal.admin;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.StreamTables.Image;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.StreamStore;
import io.afterword.core.internal.store.StreamStore.Head;
import java.sql.SQLException;
import java.util.List;

/**
 * Forgets one row for one change stream. It needs no messaging module, so an erasure is whole in
 * any process.
 */
record StreamEraser(Stores stores, Sessions sessions, String stream, String source) {
  /** One for each stream, in alphabetical order. */
  static List<StreamEraser> all(Stores stores, Sessions sessions) {
    return sessions.read(new StreamStore(stores.dialect())::all).stream()
        .filter(Head::hasBegun)
        .map(Head::stream)
        .map(stream -> new StreamEraser(stores, sessions, stream.name(), stream.table()))
        .toList();
  }

  /** Removes the row's waiting changes, and returns their number. An update counts once. */
  long erase(List<Object> given) {
    Table table = sessions.read(this::table);
    RowKey key = RowRef.wire(table, given);
    // This read locks nothing. Searching and deleting in one statement would wait for writers.
    List<Image> images =
        sessions.administer(
            session -> stores.dialect().streams().images(session, stream, table, key));
    List<Long> ids = images.stream().map(Image::id).toList();
    sessions.transaction(session -> new StreamStore(stores.dialect()).erase(session, stream, ids));
    return images.stream().filter(Image::counts).count();
  }

  private Table table(Session session) throws SQLException {
    Table table = stores.dialect().catalog().table(session, source).orElse(null);
    if (table != null && table.key().isEmpty()) {
      table = table.withKey(stores.dialect().streams().key(session, table));
    }
    if (table == null || table.key().isEmpty()) {
      throw new AfterwordException(
          "Table %s is gone or has no key by which to find a row; consume stream %s to empty it"
              .formatted(source, stream));
    }
    return table;
  }
}
