package io.afterword.core.internal.jobs;

import static java.util.stream.Collectors.toMap;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.dialect.TableRows.Found;
import io.afterword.core.internal.guard.FirstRuns;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Json;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * Reads a table's matching rows in key order, without locking them. For a trigger that is not
 * repeatable, it leaves out the rows that have had a run.
 */
public final class BackfillSource implements JobSource {
  private static final int MAX_ROWS = 20_000;

  /** The id of the outbox's first row, which is no note. */
  private static final long BEFORE_ALL_NOTES = 1;

  private final Stores stores;
  private final TableRows scan;
  private final Definition definition;
  private final String condition;
  private final List<String> end;
  private final long layout;
  private long largest;

  /** How many rows to read for each one wanted, going by the last slice. */
  private int stride = 1;

  public BackfillSource(Stores stores, Definition definition, String where, List<String> end) {
    this.stores = stores;
    this.scan = stores.dialect().rows(definition);
    this.definition = definition;
    this.condition = condition(definition, where);
    this.end = end;
    this.layout = definition.layout().id();
  }

  public long count(Session session) throws SQLException {
    if (definition.isRepeatable()) {
      return scan.count(session, condition);
    }
    long count = 0;
    for (Slice slice = new Slice(List.of(), List.of(), false, 0); !slice.last(); ) {
      slice = next(session, slice.place(), MAX_ROWS / 4, new Stamp(0, 0));
      count += slice.changes().size();
    }
    return count;
  }

  /** A slice is cut to fit its largest row, so that no row fills the heap unannounced. */
  @Override
  public Slice next(Session session, List<String> place, int wanted, Stamp stamp)
      throws SQLException {
    if (end.isEmpty()) {
      return new Slice(List.of(), place, true, 0);
    }
    int rows =
        (int) Math.min(Math.min(MAX_ROWS, (long) wanted * stride), SLICE_BYTES / (largest + 1));
    long maxSize = Math.min(Definition.MAX_IMAGE_BYTES, SLICE_BYTES / rows);
    List<String> last = scan.ahead(session, place, end, rows);
    List<Found> found = scan.between(session, place, last, condition, maxSize);
    Map<Long, List<Note>> notes =
        stores.notes().after(session, found.stream().map(Found::keyHash).toList(), 0);
    if (!notes.isEmpty()) {
      // Only the notes that were there before a row was read tell of its past.
      found = scan.between(session, place, last, condition, maxSize);
    }
    LongStream sizes = found.stream().mapToLong(Found::size);
    largest = sizes.filter(size -> size <= Definition.MAX_IMAGE_BYTES).max().orElse(0);
    if (largest > maxSize || found.size() > 2 * wanted) {
      stride = 1;
      return new Slice(List.of(), place, false, 0);
    }
    stride = found.size() < wanted / 2 ? Math.min(MAX_ROWS, 2 * stride) : stride;
    List<Captured> changes = new ArrayList<>();
    for (Found row : wanted(session, found, stamp.job())) {
      changes.add(change(row, notes.getOrDefault(row.keyHash(), List.of()), stamp));
    }
    return new Slice(changes, last, last.equals(end), 0);
  }

  private List<Found> wanted(Session session, List<Found> found, long job) throws SQLException {
    if (definition.isRepeatable()) {
      return found;
    }
    Map<String, Long> keys = found.stream().collect(toMap(row -> key(row).text(), Found::keyHash));
    Set<String> handled = new FirstRuns(definition, stores).handled(session, keys, job);
    return found.stream().filter(row -> !handled.contains(key(row).text())).toList();
  }

  private RowKey key(Found row) {
    return new RowKey(Json.read(row.image()).subList(0, definition.table().key().size()));
  }

  private Captured change(Found row, List<Note> notes, Stamp stamp) {
    byte[] image = row.image().length > Definition.MAX_IMAGE_BYTES ? key(row).image() : row.image();
    return new Captured(
        0,
        stamp.time(),
        definition.operationOnCurrentRow(),
        new ChangeKind.Backfill(
            notes.isEmpty() ? BEFORE_ALL_NOTES : notes.get(notes.size() - 1).id()),
        layout,
        row.keyHash(),
        row.orderGroup(),
        0,
        PRIORITY,
        0,
        stamp.job(),
        row.size(),
        null,
        image);
  }

  private static String condition(Definition definition, String where) {
    Table table = definition.table();
    SqlExpression when = definition.when();
    String condition = when == null ? "TRUE" : when.render(table, TableRows.ROW, null);
    try {
      return where.isBlank()
          ? condition
          : condition + " AND " + SqlExpression.parse(where).render(table, TableRows.ROW, null);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "The backfill's condition is not one SQL expression: " + e.getMessage(), e);
    } catch (NoSuchElementException e) {
      throw new IllegalArgumentException(
          "The backfill's condition names a column that table %s lacks; it has %s"
              .formatted(table.name(), table.columnNames()),
          e);
    }
  }
}
