package io.afterword.core.internal.admin;

import io.afterword.Row;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Layout;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.LayoutStore;
import io.afterword.core.internal.util.Json;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decodes images for an operator, under the layout that they were captured with. */
record Pictures(LayoutStore layouts, Session session) {

  /** {@code RowKey#UNKNOWN} if it cannot be decoded. */
  RowKey key(Captured change, byte @Nullable [] image) throws SQLException {
    Layout layout = layouts.load(session, change.layout()).orElse(null);
    try {
      return layout == null || image == null
          ? RowKey.UNKNOWN
          : new RowKey(List.copyOf(Json.read(image).subList(0, layout.keyCount())));
    } catch (RuntimeException undecodable) {
      return RowKey.UNKNOWN;
    }
  }

  /** Null if there is no image, or it cannot be decoded. */
  @Nullable Row row(Captured change, byte @Nullable [] image) throws SQLException {
    Layout layout = layouts.load(session, change.layout()).orElse(null);
    try {
      return layout == null || image == null ? null : layout.decode(Json.read(image));
    } catch (RuntimeException undecodable) {
      return null;
    }
  }
}
