package io.afterword.core.internal.operations;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Fingerprint;
import io.afterword.core.internal.model.RowKey;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OutboxStore.Departure;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells how many replayed changes would pass the check against their rows, and so be called. */
record Forecast(Stores stores, Definition definition) {

  long calls(Session session, List<Captured> all) throws SQLException {
    Pictures pictures = new Pictures(stores.layouts(), session);
    List<Captured> changes = new ArrayList<>();
    List<RowKey> keys = new ArrayList<>();
    for (Captured change : all) {
      RowKey key = pictures.key(change, change.image());
      if (key.parts().size() == definition.table().key().size()
          && change.remark() != Captured.Remark.WHEN_FAILED) {
        changes.add(change);
        keys.add(key);
      }
    }
    if (changes.isEmpty()) {
      return 0;
    }
    Map<Integer, Fingerprint> rows =
        stores.dialect().rows(definition).fingerprints(session, keys, definition.watch(), false);
    Map<Long, List<Departure>> departures =
        stores
            .outbox()
            .departures(session, changes.stream().map(Captured::keyHash).collect(toSet()), 0)
            .stream()
            .collect(groupingBy(Departure::keyHash));
    long calls = 0;
    for (int i = 0; i < changes.size(); i++) {
      Captured change = changes.get(i);
      Optional<Departure> left =
          departures.getOrDefault(change.keyHash(), List.of()).stream()
              .filter(departure -> departure.id() > change.position())
              .findFirst();
      boolean called;
      if (change.operation() == Operation.DELETE) {
        called = !rows.containsKey(i);
      } else if (left.isPresent()) {
        called = left.get().newKey() != null && !definition.fires(Operation.UPDATE);
      } else {
        called = isCurrent(pictures.row(change, change.image()), rows.get(i));
      }
      calls += called ? 1 : 0;
    }
    return calls;
  }

  /** An image that lacks columns is completed from the row, so it cannot be out of date. */
  private boolean isCurrent(@Nullable Row image, @Nullable Fingerprint row) {
    return image != null
        && row != null
        && (!definition.captured().stream().allMatch(column -> image.has(column.name()))
            || Fingerprint.of(image, definition.watch()).equals(row));
  }
}
