package io.afterword.core.internal.mariadb;

import static java.util.stream.Collectors.joining;

import io.afterword.Operation;
import io.afterword.core.internal.model.Captured.Remark;
import io.afterword.core.internal.model.Codes;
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
 * no later ALTER TABLE and no value can fail the writer. The inserts stay outside every handler, so
 * that no change is lost silently, and use VALUES, which takes no table-wide AUTO-INC lock.
 */
final class HookBody extends RoutineText {
  private static final String NEW = "NEW";
  private static final String OLD = "OLD";

  /** This many characters fit an image however they are escaped. */
  private static final long SHORT_TEXT = 10_000;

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
                ownWrite(ColumnSql.keyHash(OLD, definition)),
                ColumnSql.differs(OLD, NEW, definition.watch())),
        () -> definition.writes().forEach(column -> line("SET NEW." + column.sql() + " = NULL;")));
  }

  private void insert() {
    guarded("aw_key", ColumnSql.keyHash(NEW, definition), "0");
    captureIfMatching(Operation.INSERT, NEW, null);
  }

  private void delete() {
    guarded("aw_key", ColumnSql.keyHash(OLD, definition), "0");
    if (definition.notesDepartures()) {
      when("aw_key <> 0", () -> noteDeparture("aw_key", "0", "NULL"));
    }
    if (definition.fires(Operation.DELETE)) {
      captureIfMatching(Operation.DELETE, null, OLD);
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
    guarded("aw_key", ColumnSql.keyHash(NEW, definition), "0");
    set("aw_old_key", "aw_key");
    when("aw_moved", () -> guarded("aw_old_key", ColumnSql.keyHash(OLD, definition), "0"));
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
          "aw_stored AND aw_fire AND NOT (" + ownWrite("aw_old_key") + ")",
          () -> capture(Operation.UPDATE, NEW, OLD));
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

  private void captureIfMatching(
      Operation operation, @Nullable String newRow, @Nullable String oldRow) {
    String fires = "NOT (" + ownWrite("aw_key") + ")";
    SqlExpression condition = definition.when();
    if (condition != null) {
      match("aw_match", condition, newRow, oldRow);
      fires += " AND NOT (aw_match <=> 0)";
    }
    when(fires, () -> capture(operation, newRow, oldRow));
  }

  private void capture(Operation operation, @Nullable String newRow, @Nullable String oldRow) {
    String row = newRow == null ? OLD : NEW;
    Map<String, Object> values = new LinkedHashMap<>();
    String line = lineOf("aw_line", row, "aw_key");
    values.put("lane", "%s + %s MOD %s".formatted(lanes.first(), line, lanes.count()));
    values.put("captured_at", MariaDbDialect.NOW);
    values.put("operation", Codes.of(operation));
    values.put("layout", definition.layout().id());
    values.put("key_hash", "aw_key");
    values.put("line", line);
    values.put("depth", "IFNULL(" + Authorship.DEPTH + ", 0)");
    if (operation == Operation.UPDATE) {
      values.put(
          "follows",
          "IF(%1$s = %2$s, 0, %1$s)".formatted(lineOf("aw_old_line", OLD, "aw_old_key"), line));
    }
    if (definition.when() != null) {
      values.put("remark", "IF(aw_match IS NULL, " + Codes.of(Remark.WHEN_FAILED) + ", 0)");
    }
    SqlExpression priority = definition.priority();
    if (priority != null) {
      guarded("aw_priority", ColumnSql.priority(priority.render(table, row, oldRow)), "0");
      values.put("priority", "aw_priority");
    }
    if (oldRow != null) {
      values.put("old_image", image("aw_old", OLD));
    }
    if (newRow != null) {
      values.put("new_image", image("aw_new", NEW));
    }
    if (isBulky()) {
      values.put("size", "aw_size");
    }
    insertIntoOutbox(values);
  }

  private String lineOf(String variable, String row, String keyHash) {
    SqlExpression orderBy = definition.orderBy();
    if (orderBy == null) {
      return keyHash;
    }
    guarded(
        variable,
        "IFNULL(" + ColumnSql.orderHash(row, definition, orderBy) + ", " + keyHash + ")",
        keyHash);
    return variable;
  }

  /** The whole image or, if it is too large or cannot be made, the key alone. */
  private String image(String variable, String row) {
    String whole = ColumnSql.image(row, definition.captured());
    if (isBulky()) {
      guarded("aw_size", ColumnSql.size(row, definition.captured()), "0");
      whole = "IF(aw_size > %s, NULL, %s)".formatted(Definition.MAX_IMAGE_BYTES, whole);
    }
    guarded(variable, whole, "NULL");
    when(
        "IFNULL(OCTET_LENGTH(%s) > %s, TRUE)".formatted(variable, Definition.MAX_IMAGE_BYTES),
        () -> guarded(variable, ColumnSql.image(row, table.key()), "NULL"));
    return variable;
  }

  /** Whether the row must be measured first. */
  private boolean isBulky() {
    return definition.captured().stream()
            .filter(column -> column.kind().isBulky())
            .mapToLong(column -> column.length() == 0 ? SHORT_TEXT + 1 : column.length())
            .sum()
        > SHORT_TEXT;
  }

  private void noteDeparture(String keyHash, String newKeyHash, String newKey) {
    Map<String, Object> values = new LinkedHashMap<>();
    values.put("lane", "-" + keyHash);
    values.put("captured_at", MariaDbDialect.NOW);
    values.put("line", lanes.trigger());
    values.put("key_hash", newKeyHash);
    values.put("new_image", newKey);
    insertIntoOutbox(values);
  }

  private void insertIntoOutbox(Map<String, Object> values) {
    line("INSERT INTO afterword_outbox (" + String.join(", ", values.keySet()) + ")");
    line(
        "  VALUES (" + values.values().stream().map(String::valueOf).collect(joining(", ")) + ");");
  }

  private String ownWrite(String keyHash) {
    return "%1$s <=> %2$s AND (%3$s IS NULL OR %3$s = %4$s)"
        .formatted(Authorship.TRIGGER, lanes.trigger(), Authorship.ROW, keyHash);
  }

  /** Sets the variable to 1 or 0, or to NULL if the condition raises an error. */
  private void match(
      String variable, SqlExpression condition, @Nullable String newRow, @Nullable String oldRow) {
    guarded(variable, "IF(" + condition.render(table, newRow, oldRow) + ", 1, 0)", "NULL");
  }
}
