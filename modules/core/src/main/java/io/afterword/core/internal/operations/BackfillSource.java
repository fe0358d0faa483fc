package io.afterword.core.internal.operations;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Json;
import io.afterword.core.internal.model.RowKey;
import io.afterword.core.internal.model.SqlExpression;
import io.afterword.core.internal.model.Table;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.sql.TableScan;
import io.afterword.core.internal.sql.TableScan.Found;
import java.sql.SQLException;
import java.util.List;
import java.util.NoSuchElementException;

/** Reads a table's matching rows in key order, without locking them. */
final class BackfillSource implements Source {
  private static final int MAX_ROWS = 20_000;

  private final TableScan scan;
  private final Definition definition;
  private final String condition;
  private final List<String> end;
  private final long layout;
  private long largest;

  /** How many rows to read for each one wanted, going by the last slice. */
  private int stride = 1;

  BackfillSource(TableScan scan, Definition definition, String where, List<String> end) {
    this.scan = scan;
    this.definition = definition;
    this.condition = condition(definition, where);
    this.end = end;
    this.layout = definition.layout().id();
  }

  long count(Session session) throws SQLException {
    return scan.count(session, condition);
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
    largest =
        found.stream()
            .mapToLong(Found::size)
            .filter(size -> size <= Definition.MAX_IMAGE_BYTES)
            .max()
            .orElse(0);
    if (largest > maxSize || found.size() > 2 * wanted) {
      stride = 1;
      return new Slice(List.of(), place, false, 0);
    }
    stride = found.size() < wanted / 2 ? Math.min(MAX_ROWS, 2 * stride) : stride;
    return new Slice(
        found.stream().map(row -> change(row, stamp)).toList(), last, last.equals(end), 0);
  }

  private Captured change(Found row, Stamp stamp) {
    byte[] image = row.image();
    if (image.length > Definition.MAX_IMAGE_BYTES) {
      image = new RowKey(Json.read(image).subList(0, definition.table().key().size())).image();
    }
    return new Captured(
        0,
        stamp.time(),
        definition.fires(Operation.INSERT) ? Operation.INSERT : Operation.UPDATE,
        Origin.BACKFILL,
        Captured.Remark.NONE,
        layout,
        row.keyHash(),
        row.line(),
        0,
        0,
        PRIORITY,
        0,
        stamp.job(),
        row.size(),
        row.results().stored(),
        image);
  }

  private static String condition(Definition definition, String where) {
    Table table = definition.table();
    SqlExpression when = definition.when();
    String condition = when == null ? "TRUE" : when.render(table, TableScan.ROW, null);
    try {
      return where.isBlank()
          ? condition
          : condition + " AND " + new SqlExpression(where).render(table, TableScan.ROW, null);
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
