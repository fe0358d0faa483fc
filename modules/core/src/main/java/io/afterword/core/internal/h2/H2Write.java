package io.afterword.core.internal.h2;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.change.Note.Fact;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnBytes;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.WireValues;
import io.afterword.core.internal.store.NoteStore;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.ValueStore;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Hashes;
import io.afterword.core.internal.util.Json;
import io.afterword.core.internal.util.Micros;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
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
    Author author = author();
    if (watchedChanged(author) && !author.isOwn()) {
      for (Column column : definition.writes()) {
        row.updateNull(column.name());
      }
    }
  }

  /** The order is that which {@link Fact} states. */
  void capture() throws SQLException {
    Author author = author();
    boolean moved = changed(key);
    Match match = definition.fires(operation) ? firing(author, moved) : Match.NO;
    boolean erased =
        operation == Operation.UPDATE && definition.tracksRows() && !author.isOwn() && noteEdits();
    if (moved && definition.notesMoves()) {
      note(Fact.ARRIVED, row, keyHash(requireNonNull(oldRow)), null);
    } else if (operation == Operation.INSERT
        && (definition.notesEveryInsert() || (match == Match.NO && definition.tracksRows()))) {
      note(Fact.ARRIVED, row, 0, null);
    }
    if (match == Match.NO && changed(definition.orderedBy())) {
      note(Fact.REGROUPED, row, 0, null);
    }
    if (match != Match.NO) {
      if (operation == Operation.UPDATE && definition.tracksRows() && definition.isAboutEvents()) {
        note(Fact.FIRED, requireNonNull(oldRow), 0, null);
      }
      enter(
          author,
          operation,
          new ChangeKind.Live(match == Match.ERROR),
          bounded(oldRow),
          bounded(newRow));
      keepValues(oldRow, true);
      keepValues(newRow, false);
    } else if (erased && definition.isRepeatable()) {
      enter(
          author,
          definition.operationOnCurrentRow(),
          new ChangeKind.Erasure(),
          null,
          image(row, key));
    }
    if (moved && definition.notesMoves()) {
      note(Fact.LEFT, requireNonNull(oldRow), keyHash(row), image(row, key));
    } else if (operation == Operation.DELETE && definition.notesDeletes()) {
      note(Fact.LEFT, row, 0, null);
    }
  }

  private Match firing(Author author, boolean moved) throws SQLException {
    boolean alteredByUser =
        author.updatesColumns()
            && changed(definition.watchedInOwnWrites())
            && changed(definition.writes());
    if (author.isOwn() && !alteredByUser) {
      return Match.NO;
    }
    Match match = match(newRow, oldRow);
    boolean relevant =
        operation != Operation.UPDATE
            || moved
            || watchedChanged(author)
            || match != match(oldRow, oldRow);
    return relevant ? match : Match.NO;
  }

  private boolean watchedChanged(Author author) throws SQLException {
    return changed(
        author.updatesColumns() && !author.isOwn()
            ? definition.watchedByName()
            : definition.watch());
  }

  /** Tells whether any column was set to NULL. */
  private boolean noteEdits() throws SQLException {
    boolean erased = false;
    for (Column column : definition.writes()) {
      if (changed(List.of(column))) {
        boolean isNull = row.getObject(row.findColumn(column.name())) == null;
        note(
            isNull ? Fact.ERASED : Fact.EDITED,
            requireNonNull(oldRow),
            0,
            column.name().getBytes(UTF_8));
        erased |= isNull;
      }
    }
    return erased;
  }

  private void note(Fact fact, ResultSet of, long otherKeyHash, byte @Nullable [] detail)
      throws SQLException {
    NoteStore.insert(
        session,
        Micros.of(Instant.now()),
        definition.mailboxIds().trigger(),
        new Note(keyHash(of), 0, fact, otherKeyHash, detail));
  }

  private void enter(
      Author author,
      Operation as,
      ChangeKind kind,
      byte @Nullable [] oldImage,
      byte @Nullable [] newImage)
      throws SQLException {
    long orderGroup = orderGroup(row);
    long oldGroup = oldRow == null || oldImage == null ? orderGroup : orderGroup(oldRow);
    Captured change =
        new Captured(
            0,
            Micros.of(Instant.now()),
            as,
            kind,
            definition.layout().id(),
            keyHash(row),
            orderGroup,
            oldGroup == orderGroup ? 0 : oldGroup,
            priority(),
            author.depth(),
            0,
            image(row, definition.captured()).length,
            oldImage,
            newImage);
    OutboxStore.insert(session, definition.mailboxIds(), List.of(change));
  }

  /** The writer holds the row, so the change that it has just entered is the key's latest. */
  private void keepValues(@Nullable ResultSet side, boolean old) throws SQLException {
    List<Column> columns = definition.captured();
    if (side == null || image(side, columns).length <= Definition.MAX_IMAGE_BYTES) {
      return;
    }
    long id =
        session.number(
            "SELECT MAX(id) FROM afterword_outbox WHERE lane = ? AND key_hash = ?",
            definition.mailboxIds().of(orderGroup(row)),
            keyHash(row));
    Row values = H2Rows.row(side, columns);
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      session.update(
          "MERGE INTO " + ValueStore.COLUMNS + " VALUES " + Session.marks(7),
          definition.mailboxIds().trigger(),
          id,
          old,
          i,
          keyHash(side),
          Codes.of(ValueStore.State.KEPT),
          ColumnBytes.encode(column.kind(), wire(column, values.get(column.name()))));
    }
  }

  private Author author() throws SQLException {
    long keyHash = keyHash(requireNonNullElse(oldRow, row));
    return session
        .query(
            "SELECT @afterword_trigger, @afterword_row, @afterword_depth",
            variables ->
                new Author(
                    variables.getInt(1) == definition.mailboxIds().trigger()
                        && (variables.getObject(2) == null || variables.getLong(2) == keyHash),
                    variables.getObject(1) != null && variables.getObject(2) == null,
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

  private long orderGroup(ResultSet image) throws SQLException {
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

  private ColumnKind kind(SqlExpression.Reference reference) {
    return definition.table().column(reference.column()).orElseThrow().kind();
  }

  /** H2 cannot tell a bare parameter's type inside many functions. */
  static String type(ColumnKind kind) {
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
    return Hashes.of(definition.mailboxIds().trigger() + "," + text);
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

  /** Who writes: whether it is this trigger, and whether it is any trigger's column update. */
  private record Author(boolean isOwn, boolean updatesColumns, int depth) {}
}
