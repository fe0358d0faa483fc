package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.OutboxEntry.NEW;
import static io.afterword.core.internal.mariadb.OutboxEntry.OLD;
import static java.util.stream.Collectors.joining;

import io.afterword.Operation;
import io.afterword.core.internal.model.Column;
import io.afterword.core.internal.model.Column.Trait;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Lanes;
import io.afterword.core.internal.model.SqlExpression;
import io.afterword.core.internal.model.Table;
import io.afterword.core.internal.sql.Authorship;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes the body of one hook. Whatever names a user's column runs inside an error handler, so that
 * no later ALTER TABLE and no value can fail the writer. An insert that fails is made again outside
 * every handler, so that no change is lost silently.
 */
final class HookBody extends RoutineText {

  private final Definition definition;
  private final Table table;
  private final Lanes lanes;

  private HookBody(Definition definition) {
    this.definition = definition;
    this.table = definition.table();
    this.lanes = definition.lanes();
  }

  static String after(Operation operation, Definition definition) {
    HookBody body = new HookBody(definition);
    body.scope(
        switch (operation) {
          case INSERT -> body::insert;
          case UPDATE -> body::update;
          case DELETE -> body::delete;
        });
    return body.text();
  }

  /** The BEFORE UPDATE hook of clear-on-change. */
  static String clear(Definition definition) {
    HookBody body = new HookBody(definition);
    body.scope(body::clearResults);
    return body.text();
  }

  private void clearResults() {
    line("DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;");
    when(
        "NOT (%s) AND %s"
            .formatted(
                OutboxEntry.ownWrite(definition, ColumnSql.keyHash(OLD, definition)),
                ColumnSql.differs(OLD, NEW, definition.watch())),
        () -> definition.writes().forEach(column -> line("SET NEW." + column.sql() + " = NULL;")));
  }

  private void insert() {
    captureIfMatching(Operation.INSERT);
  }

  private void delete() {
    OutboxEntry.hashKey(this, definition, "aw_key", OLD);
    if (definition.notesDepartures()) {
      when("aw_key <> 0", () -> noteDeparture("aw_key", "0", "NULL"));
    }
    if (definition.fires(Operation.DELETE)) {
      when(
          "NOT (" + OutboxEntry.ownWrite(definition, "aw_key") + ")",
          () -> captureIfMatching(Operation.DELETE));
    }
  }

  private void update() {
    when(
        "NOT (%s <=> %s AND %s IS NULL)"
            .formatted(Authorship.TRIGGER, lanes.trigger(), Authorship.ROW),
        () -> scope(this::examineUpdate));
  }

  private void examineUpdate() {
    guarded("aw_moved", ColumnSql.differs(OLD, NEW, table.key()), "0");
    boolean fires = definition.fires(Operation.UPDATE);
    if (fires) {
      decideWhetherUpdateFires();
    }
    when(fires ? "aw_moved OR aw_fire" : "aw_moved", () -> scope(this::recordUpdate));
  }

  private void decideWhetherUpdateFires() {
    guarded("aw_fire", "aw_moved OR " + ColumnSql.differs(OLD, NEW, definition.watch()), "1");
    SqlExpression condition = definition.when();
    if (condition != null) {
      match("aw_match", condition, NEW, OLD);
      when("NOT aw_fire AND NOT (aw_match <=> 0)", () -> match("aw_matched", condition, OLD, OLD));
      line("SET aw_fire = NOT (aw_match <=> 0) AND (aw_fire OR NOT (aw_matched <=> aw_match));");
    }
  }

  private void recordUpdate() {
    OutboxEntry.hashKey(this, definition, "aw_key", NEW);
    set("aw_old_key", "aw_key");
    when("aw_moved", () -> OutboxEntry.hashKey(this, definition, "aw_old_key", OLD));
    checkStored();
    if (definition.notesDepartures()) {
      when(
          "aw_stored AND aw_old_key NOT IN (0, aw_key)",
          () -> {
            guarded("aw_new", ColumnSql.image(NEW, table.key()), "NULL");
            noteDeparture("aw_old_key", "aw_key", "aw_new");
          });
    }
    if (definition.fires(Operation.UPDATE)) {
      when(
          "aw_stored AND aw_fire AND NOT (" + OutboxEntry.ownWrite(definition, "aw_old_key") + ")",
          new OutboxEntry(this, definition, Operation.UPDATE)::write);
    }
  }

  /** UPDATE IGNORE fires for a row that a key made it skip, so look whether NEW is really there. */
  private void checkStored() {
    List<Column> constrained =
        table.columns().stream().filter(column -> column.is(Trait.CONSTRAINED)).toList();
    guarded("aw_stored", "NOT (" + ColumnSql.differs(OLD, NEW, constrained) + ")", "1");
    when("NOT aw_stored", () -> guarded("aw_stored", present(NEW, constrained), "1"));
    when(
        "aw_stored AND aw_moved",
        () -> guarded("aw_stored", "NOT " + present(OLD, table.key()), "1"));
  }

  private String present(String row, List<Column> columns) {
    String sameKey =
        table.key().stream()
            .map(column -> "t.%1$s = %2$s.%1$s".formatted(column.sql(), row))
            .collect(joining(" AND "));
    return "EXISTS (SELECT 1 FROM %s t WHERE %s AND NOT (%s))"
        .formatted(table.sql(), sameKey, ColumnSql.differs("t", row, columns));
  }

  private void captureIfMatching(Operation operation) {
    OutboxEntry entry = new OutboxEntry(this, definition, operation);
    SqlExpression condition = definition.when();
    if (condition == null) {
      entry.write();
    } else {
      match("aw_match", condition, entry.newRow(), entry.oldRow());
      when("NOT (aw_match <=> 0)", entry::write);
    }
  }

  private void noteDeparture(String keyHash, String newKeyHash, String newKey) {
    Map<String, Object> values = new LinkedHashMap<>();
    values.put("lane", "-" + keyHash);
    values.put("line", lanes.trigger());
    values.put("key_hash", newKeyHash);
    values.put("new_image", newKey);
    OutboxEntry.insert(this, values);
  }

  /** Sets the variable to 1 or 0, or to NULL if the condition raises an error. */
  private void match(
      String variable, SqlExpression condition, @Nullable String newRow, @Nullable String oldRow) {
    guarded(variable, "IF(" + condition.render(table, newRow, oldRow) + ", 1, 0)", "NULL");
  }
}
