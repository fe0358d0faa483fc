package io.afterword.core.internal.h2;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.Row;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Captured.Remark;
import io.afterword.core.internal.model.Column;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Hashes;
import io.afterword.core.internal.model.Json;
import io.afterword.core.internal.model.Kind;
import io.afterword.core.internal.model.SqlExpression;
import io.afterword.core.internal.model.WireValues;
import io.afterword.core.internal.sql.Authorship;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OutboxStore;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One write to one row on H2. It decides as MariaDB's generated hooks do. */
final class H2Write {
  private final Session session;
  private final Definition definition;
  private final @Nullable ResultSet oldRow;
  private final @Nullable ResultSet newRow;
  private final ResultSet row;
  private final Operation operation;
  private final List<Column> key;

  H2Write(
      Session session,
      Definition definition,
      @Nullable ResultSet oldRow,
      @Nullable ResultSet newRow) {
    this.session = session;
    this.definition = definition;
    this.oldRow = oldRow;
    this.newRow = newRow;
    this.row = requireNonNullElse(newRow, oldRow);
    this.operation =
        oldRow == null ? Operation.INSERT : newRow == null ? Operation.DELETE : Operation.UPDATE;
    this.key = definition.table().key();
  }

  void clearResults() throws SQLException {
    if (changed(definition.watch()) && !author().isOwn()) {
      for (Column column : definition.writes()) {
        row.updateNull(column.name());
      }
    }
  }

  void capture() throws SQLException {
    boolean moved = changed(key);
    if (definition.notesDepartures() && oldRow != null && (newRow == null || moved)) {
      OutboxStore.noteDeparture(
          session,
          H2Dialect.NOW,
          definition.lanes().trigger(),
          keyHash(oldRow),
          moved ? keyHash(row) : 0,
          moved ? image(row, key) : null);
    }
    if (!definition.fires(operation)) {
      return;
    }
    Author author = author();
    Match match = match(newRow, oldRow);
    boolean relevant =
        operation != Operation.UPDATE
            || moved
            || changed(definition.watch())
            || match != match(oldRow, oldRow);
    if (author.isOwn() || match == Match.NO || !relevant) {
      return;
    }
    long line = line(row);
    long oldLine = oldRow == null ? line : line(oldRow);
    Captured change =
        new Captured(
            0,
            ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()),
            operation,
            Origin.LIVE,
            match == Match.ERROR ? Remark.WHEN_FAILED : Remark.NONE,
            definition.layout().id(),
            keyHash(row),
            line,
            oldLine == line ? 0 : oldLine,
            0,
            priority(),
            author.depth(),
            0,
            image(row, definition.captured()).length,
            bounded(oldRow),
            bounded(newRow));
    OutboxStore.insert(session, definition.lanes(), List.of(change));
  }

  private Author author() throws SQLException {
    long keyHash = keyHash(requireNonNullElse(oldRow, row));
    return session
        .query(
            "SELECT " + String.join(", ", Authorship.TRIGGER, Authorship.ROW, Authorship.DEPTH),
            variables ->
                new Author(
                    variables.getInt(1) == definition.lanes().trigger()
                        && (variables.getObject(2) == null || variables.getLong(2) == keyHash),
                    variables.getInt(3)))
        .get(0);
  }

  private boolean changed(List<Column> columns) throws SQLException {
    return oldRow != null
        && newRow != null
        && !H2Rows.row(oldRow, columns).equals(H2Rows.row(newRow, columns));
  }

  private Match match(@Nullable ResultSet asNew, @Nullable ResultSet asOld) {
    SqlExpression when = definition.when();
    try {
      return when == null || evaluate(when, asNew, asOld, Boolean.class).orElse(false)
          ? Match.YES
          : Match.NO;
    } catch (SQLException e) {
      return Match.ERROR;
    }
  }

  private long line(ResultSet image) throws SQLException {
    long keyHash = keyHash(image);
    SqlExpression orderBy = definition.orderBy();
    try {
      return orderBy == null
          ? keyHash
          : evaluate(orderBy, image, image, String.class).map(this::hash).orElse(keyHash);
    } catch (SQLException e) {
      return keyHash;
    }
  }

  private int priority() {
    SqlExpression priority = definition.priority();
    try {
      return priority == null ? 0 : evaluate(priority, row, oldRow, Integer.class).orElse(0);
    } catch (SQLException e) {
      return 0;
    }
  }

  private <T> Optional<T> evaluate(
      SqlExpression expression, @Nullable ResultSet asNew, @Nullable ResultSet asOld, Class<T> type)
      throws SQLException {
    List<@Nullable Object> parameters = new ArrayList<>();
    for (SqlExpression.Reference reference : expression.references()) {
      ResultSet side = reference.old() ? asOld : asNew;
      parameters.add(
          side == null
              ? null
              : side.getObject(side.findColumn(reference.column()), kind(reference).javaType()));
    }
    return session
        .query(
            "SELECT " + expression.render(reference -> "CAST(? AS " + type(kind(reference)) + ")"),
            result -> Optional.ofNullable(result.getObject(1, type)),
            parameters.toArray())
        .get(0);
  }

  private Kind kind(SqlExpression.Reference reference) {
    return definition.table().column(reference.column()).orElseThrow().kind();
  }

  /** H2 cannot tell a bare parameter's type inside many functions. */
  private static String type(Kind kind) {
    return switch (kind) {
      case INTEGER -> "BIGINT";
      case DECIMAL -> "DECFLOAT";
      case FLOAT -> "REAL";
      case DOUBLE -> "DOUBLE PRECISION";
      case TEXT -> "VARCHAR";
      case BINARY, VECTOR -> "VARBINARY";
      case BOOLEAN, DATE -> kind.name();
      case TIME -> "TIME(9)";
      case DATETIME -> "TIMESTAMP(9)";
      case TIMESTAMP -> "TIMESTAMP(9) WITH TIME ZONE";
    };
  }

  private long keyHash(ResultSet image) throws SQLException {
    return hash(new String(image(image, key), UTF_8));
  }

  private long hash(String text) {
    return Hashes.of(definition.lanes().trigger() + "," + text);
  }

  private byte @Nullable [] bounded(@Nullable ResultSet image) throws SQLException {
    if (image == null) {
      return null;
    }
    byte[] whole = image(image, definition.captured());
    return whole.length > Definition.MAX_IMAGE_BYTES ? image(image, key) : whole;
  }

  private static byte[] image(ResultSet image, List<Column> columns) throws SQLException {
    Row values = H2Rows.row(image, columns);
    return Json.write(
            columns.stream().map(column -> wire(column, values.get(column.name()))).toList())
        .getBytes(UTF_8);
  }

  /** Unlike a handler's value, a stored one is never refused. */
  private static @Nullable String wire(Column column, @Nullable Object value) {
    return switch (column.kind()) {
      case BINARY, BOOLEAN, TIMESTAMP -> WireValues.encode(column, value);
      default -> Objects.toString(value, null);
    };
  }

  private enum Match {
    YES,
    NO,
    ERROR
  }

  private record Author(boolean isOwn, int depth) {}
}
