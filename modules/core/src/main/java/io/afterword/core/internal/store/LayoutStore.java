package io.afterword.core.internal.store;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Layout;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Layouts by id. They never change, so each is read once. */
public final class LayoutStore {
  private final Map<Long, Layout> known = new ConcurrentHashMap<>();

  LayoutStore() {}

  /** Makes sure that {@link #cached} answers for this id, if the database knows it. */
  public Optional<Layout> load(Session session, long id) throws SQLException {
    if (!known.containsKey(id)) {
      session
          .first(
              "SELECT layout FROM afterword_layout WHERE id = ?",
              row -> Layout.parse(row.getString(1)),
              id)
          .ifPresent(layout -> known.put(id, layout));
    }
    return cached(id);
  }

  public Optional<Layout> cached(long id) {
    return Optional.ofNullable(known.get(id));
  }
}
