package io.afterword.core.internal.store;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Row;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Layout;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.util.Json;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Layouts by id. They never change, so each is read once. */
public final class LayoutStore {
  private final Map<Long, Layout> known = new ConcurrentHashMap<>();

  private final Dialect dialect;

  LayoutStore(Dialect dialect) {
    this.dialect = dialect;
  }

  /** The statement that stores a layout, with its values as literals so that it can be printed. */
  public String storing(Layout layout) {
    return dialect.statement(
        "{upsert} afterword_layout (id, layout) VALUES (%s, %s)",
        layout.id(), dialect.literal(layout.toJson()));
  }

  public void storeIfAbsent(Session session, Layout layout) throws SQLException {
    if (session.number("SELECT COUNT(*) FROM afterword_layout WHERE id = ?", layout.id()) == 0) {
      session.execute(storing(layout));
    }
  }

  /** Makes sure that {@link #cached} answers for this id, if the database knows it. */
  public Optional<Layout> load(Session session, long id) throws SQLException {
    if (!known.containsKey(id)) {
      String sql = "SELECT layout FROM afterword_layout WHERE id = ?";
      session
          .first(sql, row -> Layout.parse(row.getString(1)), id)
          .ifPresent(layout -> known.put(id, layout));
    }
    return cached(id);
  }

  public Optional<Layout> cached(long id) {
    return Optional.ofNullable(known.get(id));
  }

  /** For an operator, who is shown whatever can be decoded: else {@link RowKey#UNKNOWN}. */
  public RowKey key(Session session, Captured change, byte @Nullable [] image) throws SQLException {
    return requireNonNullElse(orNull(session, change, image, ImageDecoder::key), RowKey.UNKNOWN);
  }

  /** Null if there is no image, or it cannot be decoded. */
  public @Nullable Row row(Session session, Captured change, byte @Nullable [] image)
      throws SQLException {
    return orNull(session, change, image, Layout::decode);
  }

  private <T> @Nullable T orNull(
      Session session,
      Captured change,
      byte @Nullable [] image,
      BiFunction<Layout, List<String>, T> decoding)
      throws SQLException {
    Layout layout = load(session, change.layout()).orElse(null);
    try {
      return layout == null || image == null ? null : decoding.apply(layout, Json.read(image));
    } catch (RuntimeException undecodable) {
      return null;
    }
  }
}
