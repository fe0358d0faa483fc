package io.afterword.core.internal.mariadb;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.afterword.Operation;
import io.afterword.core.internal.change.ChangeKind.Remark;
import io.afterword.core.internal.change.ValueState;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.util.Codes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the part of a hook that puts one change in the outbox. For an update or a delete, the hook
 * has hashed the key and ruled out the trigger's own write. Under a condition it has set {@code
 * aw_match}.
 */
record OutboxEntry(RoutineText sql, Definition definition, Operation operation) {
  static final String NEW = "NEW";
  static final String OLD = "OLD";

  private static final String DEPTH = "IFNULL(" + Authorship.DEPTH + ", 0)";

  /** This many characters fit an image however they are escaped. */
  private static final long SHORT_TEXT = 10_000;

  /** With VALUES, which takes no table-wide AUTO-INC lock. */
  static void insert(RoutineText sql, Map<String, Object> values) {
    values.put("captured_at", MariaDbDialect.MICROS);

    sql.line("INSERT INTO afterword_outbox (" + String.join(", ", values.keySet()) + ")");
    sql.line(
        values.values().stream().map(String::valueOf).collect(joining(", ", "  VALUES (", ");")));
  }

  /** Sets the variable to 0 if an ALTER TABLE has left no key to hash. */
  static void hashKey(RoutineText sql, Definition definition, String variable, String row) {
    sql.guarded(variable, "IFNULL(" + ColumnSql.keyHash(row, definition) + ", 0)", "0");
  }

  /** Whether the trigger's own write-back is writing the row with this key. */
  static String ownWrite(Definition definition, String keyHash) {
    return "%1$s <=> %2$s AND (%3$s IS NULL OR %3$s = %4$s)"
        .formatted(Authorship.TRIGGER, definition.mailboxIds().trigger(), Authorship.ROW, keyHash);
  }

  @Nullable String newRow() {
    return operation == Operation.DELETE ? null : NEW;
  }

  @Nullable String oldRow() {
    return operation == Operation.INSERT ? null : OLD;
  }

  void write() {
    // A subquery inside our insert could take the outbox's columns for its own.
    if (Stream.of(definition.orderBy(), definition.priority())
        .allMatch(expression -> expression == null || !expression.hasSubquery())) {
      sql.attempt(this::atOnce, this::inStepsUnlessOwn);
    } else {
      inStepsUnlessOwn();
    }
  }

  /** A change that asks for the row to be handled again, as it is then. */
  void writeErased() {
    Map<String, Object> values = place();
    sql.guarded("aw_new", ColumnSql.image(NEW, definition.table().key()), "NULL");
    sql.guarded("aw_size", ColumnSql.size(NEW, definition.captured()), "0");
    values.put("new_image", "aw_new");
    values.put("size", "aw_size");
    values.put("operation", Codes.of(operation));
    values.put("layout", definition.layout().id());
    values.put("remark", Codes.of(Remark.ERASED));
    insert(sql, values);
  }

  /**
   * Each statement costs the writer time, so one insert tries to do it all. It fails before it has
   * written if a value raises a warning, which the hook's strict mode makes an error. A NULL fails
   * it on purpose: for a large image, and for an insert that may be the trigger's own.
   */
  private void atOnce() {
    Map<String, Object> values = new LinkedHashMap<>();
    if (operation == Operation.INSERT) {
      String hash = ColumnSql.keyHashDigits(NEW, definition);
      values.put("key_hash", "IF(%s IS NULL, %s, NULL)".formatted(Authorship.DEPTH, hash));
    } else {
      values.put("key_hash", "aw_key");
      values.put("depth", DEPTH);
    }
    values.put("line", orderGroup(row(), "key_hash"));
    if (operation == Operation.UPDATE) {
      values.put("follows", follows(orderGroup(OLD, "aw_old_key"), "line"));
    }
    SqlExpression priority = definition.priority();
    if (priority != null) {
      values.put("priority", priority(priority));
    }
    List<Column> columns = definition.captured();
    String mailboxId = mailboxId("line");
    for (String row : rows()) {
      String image = ColumnSql.image(row, columns);
      if (isBulky()) {
        values.put("size", ColumnSql.size(row, columns));
        image = ifFits(ColumnSql.size(row, columns), image);
      }
      mailboxId = ifFits("OCTET_LENGTH(" + imageColumn(row) + ")", mailboxId);
      values.put(imageColumn(row), ColumnSql.text(image));
    }

    values.put("lane", mailboxId);
    insertChange(values);
  }

  private void inStepsUnlessOwn() {
    if (operation == Operation.INSERT) {
      hashKey(sql, definition, "aw_key", NEW);
      sql.when("NOT (" + ownWrite(definition, "aw_key") + ")", this::inSteps);
    } else {
      inSteps();
    }
  }

  /** Works out each value under a handler of its own. */
  private void inSteps() {
    Map<String, Object> values = place();
    String orderGroup = String.valueOf(values.get("line"));
    if (operation == Operation.UPDATE) {
      values.put("follows", follows(orderGroup("aw_old_line", OLD, "aw_old_key"), orderGroup));
    }
    SqlExpression priority = definition.priority();
    if (priority != null) {
      sql.guarded("aw_priority", priority(priority), "0");
      values.put("priority", "aw_priority");
    }
    for (String row : rows()) {
      values.put(imageColumn(row), image(row.equals(OLD) ? "aw_old" : "aw_new", row));
    }
    if (isBulky()) {
      values.put("size", "aw_size");
    }
    insertChange(values);
    if (hasValues()) {
      rows().forEach(row -> sql.when(isCut(row), () -> sql.scope(() -> keepValues(row))));
    }
  }

  private Map<String, Object> place() {
    Map<String, Object> values = new LinkedHashMap<>();
    String orderGroup = orderGroup("aw_line", row(), "aw_key");
    values.put("lane", mailboxId(orderGroup));
    values.put("key_hash", "aw_key");
    values.put("line", orderGroup);
    values.put("depth", DEPTH);
    return values;
  }

  /** Stores each column by itself, under the id that the change has just been given. */
  private void keepValues(String row) {
    String keyHash = operation == Operation.UPDATE && row.equals(OLD) ? "aw_old_key" : "aw_key";
    List<Column> columns = definition.captured();
    sql.declare("aw_value");
    for (int i = 0; i < columns.size(); i++) {
      sql.set("aw_state", String.valueOf(Codes.of(ValueState.KEPT)));
      sql.line(
          "BEGIN DECLARE EXIT HANDLER FOR %s SET aw_state = %s;",
          RoutineText.NO_COLUMN, Codes.of(ValueState.ABSENT));
      sql.line(
          "  DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_state = %s;",
          Codes.of(ValueState.UNREADABLE));
      sql.line("  SET aw_value = " + ColumnSql.bytes(row, columns.get(i)) + "; END;");
      sql.line(
          "REPLACE INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content)");
      sql.line(
          "  VALUES (%s, LAST_INSERT_ID(), %s, %s, %s, aw_state, aw_value);",
          definition.mailboxIds().trigger(), row.equals(OLD), i, keyHash);
    }
  }

  private boolean hasValues() {
    return definition.captured().size() > definition.table().key().size();
  }

  /** The variable that tells whether the row's image holds the key alone. */
  private static String isCut(String row) {
    return row.equals(OLD) ? "aw_old_cut" : "aw_new_cut";
  }

  private void insertChange(Map<String, Object> values) {
    if (operation != Operation.INSERT) { // which is the default
      values.put("operation", Codes.of(operation));
    }
    values.put("layout", definition.layout().id());
    if (definition.when() != null) {
      values.put("remark", "IF(aw_match IS NULL, " + Codes.of(Remark.WHEN_FAILED) + ", 0)");
    }
    insert(sql, values);
  }

  private String orderGroup(String variable, String row, String keyHash) {
    if (definition.orderBy() == null) {
      return keyHash;
    }
    sql.guarded(variable, orderGroup(row, keyHash), keyHash);
    return variable;
  }

  private String orderGroup(String row, String keyHash) {
    SqlExpression orderBy = definition.orderBy();
    return orderBy == null
        ? keyHash
        : "IFNULL(" + ColumnSql.orderHash(row, definition, orderBy) + ", " + keyHash + ")";
  }

  private String priority(SqlExpression priority) {
    return ColumnSql.priority(priority.render(definition.table(), row(), oldRow()));
  }

  private String mailboxId(String orderGroup) {
    return "%s + %s MOD %s"
        .formatted(definition.mailboxIds().first(), orderGroup, definition.mailboxIds().count());
  }

  /** The whole image or, if it is too large or cannot be made, the key alone. */
  private String image(String variable, String row) {
    String whole = ColumnSql.image(row, definition.captured());
    if (isBulky()) {
      sql.guarded("aw_size", ColumnSql.size(row, definition.captured()), "0");
      whole = ifFits("aw_size", whole);
    }
    sql.guarded(variable, whole, "NULL");
    sql.set(
        isCut(row),
        "IFNULL(OCTET_LENGTH(%s) > %s, TRUE)".formatted(variable, Definition.MAX_IMAGE_BYTES));
    sql.when(
        isCut(row),
        () -> sql.guarded(variable, ColumnSql.image(row, definition.table().key()), "NULL"));
    return variable;
  }

  /** Whether the row must be measured first. */
  private boolean isBulky() {
    return !areShort(definition.captured());
  }

  /** Whether these columns' values are sure to fit an image. */
  static boolean areShort(List<Column> columns) {
    return columns.stream()
            .filter(column -> column.kind().isBulky())
            .mapToLong(column -> column.length() == 0 ? SHORT_TEXT + 1 : column.length())
            .sum()
        <= SHORT_TEXT;
  }

  private String row() {
    return requireNonNullElse(newRow(), OLD);
  }

  private List<String> rows() {
    return Stream.of(oldRow(), newRow()).filter(Objects::nonNull).toList();
  }

  private static String imageColumn(String row) {
    return row.equals(OLD) ? "old_image" : "new_image";
  }

  private static String follows(String oldGroup, String orderGroup) {
    return "IF(%1$s = %2$s, 0, %1$s)".formatted(oldGroup, orderGroup);
  }

  private static String ifFits(String bytes, String value) {
    return "IF(%s <= %s, %s, NULL)".formatted(bytes, Definition.MAX_IMAGE_BYTES, value);
  }
}
