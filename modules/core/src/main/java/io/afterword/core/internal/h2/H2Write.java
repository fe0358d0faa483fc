package io.afterword.core.internal.h2;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Operation;
import io.afterword.core.internal.change.ChangeKind.Remark;
import io.afterword.core.internal.change.Note.Fact;
import io.afterword.core.internal.change.ValueState;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One write to one row on H2. It decides as MariaDB's generated hooks do. */
final class H2Write {
  private final Session session;
  private final Definition definition;
  private final @Nullable ResultSet oldRow;
  private final @Nullable ResultSet newRow;
  private final ResultSet row;
  private final Operation operation;
  private final H2Images images;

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
    Operation ifExisted = newRow == null ? Operation.DELETE : Operation.UPDATE;
    this.operation = oldRow == null ? Operation.INSERT : ifExisted;
    this.images = new H2Images(session, definition);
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
    boolean moved = changed(definition.table().key());
    Match match = definition.fires(operation) ? firing(author, moved) : Match.NO;
    boolean erased =
        operation == Operation.UPDATE && definition.tracksRows() && !author.isOwn() && noteEdits();
    if (moved && definition.notesMoves()) {
      note(Fact.ARRIVED, row, images.keyHash(requireNonNull(oldRow)), null);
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
      Remark remark = match == Match.ERROR ? Remark.WHEN_FAILED : Remark.NONE;
      enter(author, operation, remark, bounded(oldRow), bounded(newRow));
      keepValues(oldRow, true);
      keepValues(newRow, false);
    } else if (erased && definition.isRepeatable()) {
      enter(author, definition.operationOnCurrentRow(), Remark.ERASED, null, images.key(row));
    }
    if (moved && definition.notesMoves()) {
      note(Fact.LEFT, requireNonNull(oldRow), images.keyHash(row), images.key(row));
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
    boolean byOtherTrigger = author.updatesColumns() && !author.isOwn();
    return changed(byOtherTrigger ? definition.watchedByName() : definition.watch());
  }

  /** Tells whether any column was set to NULL. */
  private boolean noteEdits() throws SQLException {
    boolean erased = false;
    for (Column column : definition.writes()) {
      if (changed(List.of(column))) {
        boolean isNull = row.getObject(row.findColumn(column.name())) == null;
        Fact fact = isNull ? Fact.ERASED : Fact.EDITED;
        note(fact, requireNonNull(oldRow), 0, column.name().getBytes(UTF_8));
        erased |= isNull;
      }
    }
    return erased;
  }

  /** A note lies in the outbox under minus its key's hash. */
  private void note(Fact fact, ResultSet of, long otherKeyHash, byte @Nullable [] detail)
      throws SQLException {
    session.update(
        "INSERT INTO afterword_outbox (lane, captured_at, line, operation, key_hash, new_image) VALUES (?, ?, ?, ?, ?, ?)",
        -images.keyHash(of),
        Micros.of(Instant.now()),
        definition.mailboxIds().trigger(),
        Codes.of(fact),
        otherKeyHash,
        detail);
  }

  private void enter(
      Author author,
      Operation as,
      Remark remark,
      byte @Nullable [] oldImage,
      byte @Nullable [] newImage)
      throws SQLException {
    long orderGroup = images.orderGroup(row);
    long oldGroup = oldRow == null || oldImage == null ? orderGroup : images.orderGroup(oldRow);
    session.update(
        "INSERT INTO afterword_outbox (lane, captured_at, operation, remark, layout, key_hash, line, follows, priority, depth, size, old_image, new_image) VALUES "
            + Session.marks(13),
        definition.mailboxIds().of(orderGroup),
        Micros.of(Instant.now()),
        Codes.of(as),
        Codes.of(remark),
        definition.layout().id(),
        images.keyHash(row),
        orderGroup,
        oldGroup == orderGroup ? 0 : oldGroup,
        priority(),
        author.depth(),
        images.whole(row).length,
        oldImage,
        newImage);
  }

  /** The writer holds the row, so the change that it has just entered is the key's latest. */
  private void keepValues(@Nullable ResultSet side, boolean old) throws SQLException {
    if (side == null || images.whole(side).length <= Definition.MAX_IMAGE_BYTES) {
      return;
    }
    long id =
        session.number(
            "SELECT MAX(id) FROM afterword_outbox WHERE lane = ? AND key_hash = ?",
            definition.mailboxIds().of(images.orderGroup(row)),
            images.keyHash(row));
    List<@Nullable String> wires = H2Images.wires(side, definition.captured());
    for (int i = 0; i < wires.size(); i++) {
      session.update(
          "MERGE INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content) VALUES (?, ?, ?, ?, ?, ?, ?)",
          definition.mailboxIds().trigger(),
          id,
          old,
          i,
          images.keyHash(side),
          Codes.of(ValueState.KEPT),
          definition.captured().get(i).kind().toBytes(wires.get(i)));
    }
  }

  private Author author() throws SQLException {
    long keyHash = images.keyHash(requireNonNullElse(oldRow, row));
    return session.one(
        "SELECT @afterword_trigger, @afterword_row, @afterword_depth",
        variables ->
            new Author(
                variables.getInt(1) == definition.mailboxIds().trigger()
                    && (variables.getObject(2) == null || variables.getLong(2) == keyHash),
                variables.getObject(1) != null && variables.getObject(2) == null,
                variables.getInt(3)));
  }

  private boolean changed(List<Column> columns) throws SQLException {
    return oldRow != null
        && newRow != null
        && !H2Images.values(oldRow, columns).equals(H2Images.values(newRow, columns));
  }

  private Match match(@Nullable ResultSet asNew, @Nullable ResultSet asOld) {
    SqlExpression when = definition.when();
    try {
      return when == null || images.evaluate(when, asNew, asOld, Boolean.class).orElse(false)
          ? Match.YES
          : Match.NO;
    } catch (SQLException e) {
      return Match.ERROR;
    }
  }

  private int priority() {
    SqlExpression priority = definition.priority();
    try {
      return priority == null ? 0 : images.evaluate(priority, row, oldRow, Integer.class).orElse(0);
    } catch (SQLException e) {
      return 0;
    }
  }

  private byte @Nullable [] bounded(@Nullable ResultSet side) throws SQLException {
    return side == null ? null : images.bounded(side, Definition.MAX_IMAGE_BYTES);
  }

  private enum Match {
    YES,
    NO,
    ERROR
  }

  /** Who writes: whether it is this trigger, and whether it is any trigger's column update. */
  private record Author(boolean isOwn, boolean updatesColumns, int depth) {}
}
