package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Layout;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Layouts by id. They never change, so each is read once. */
public final class LayoutStore {
  private final Map<Long, Layout> known = new ConcurrentHashMap<>();

  private final Dialect dialect;

  LayoutStore(Dialect dialect) {
    this.dialect = dialect;
  }

  /** The statement that stores a layout, with its values as literals so that it can be printed. */
  public String storing(Layout layout) {
    return "%s afterword_layout VALUES (%s, %s)"
        .formatted(dialect.upsert(), layout.id(), dialect.literal(layout.toJson()));
  }

  public void storeIfAbsent(Session session, Layout layout) throws SQLException {
    if (session.number("SELECT COUNT(*) FROM afterword_layout WHERE id = ?", layout.id()) == 0) {
      session.execute(storing(layout));
    }
  }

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
