package io.afterword.core.internal.dialect;

import static io.afterword.core.internal.dialect.HookText.NEW;
import static io.afterword.core.internal.dialect.HookText.OLD;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Operation;
import io.afterword.core.internal.change.ChangeKind.Remark;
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
public record ChangeEntry(HookText sql, Definition definition, Operation operation) {
  /** This many characters fit an image however they are escaped. */
  private static final long SHORT_TEXT = 10_000;

  void write() {
    sql.capture(this);
  }

  /** Sets the variable to 0 if an ALTER TABLE has left no key to hash. */
  static void hashKey(HookText sql, String variable, String row) {
    sql.guarded(variable, sql.orElse(sql.keyHash(row), "0"), "0");
  }

  /** Whether the trigger's own write-back is writing the row with this key. */
  static String ownWrite(HookText sql, Definition definition, String keyHash) {
    String own =
        sql.same(sql.author().trigger(), String.valueOf(definition.mailboxIds().trigger()));
    return "%1$s AND (%2$s IS NULL OR %2$s = %3$s)".formatted(own, sql.author().row(), keyHash);
  }

  @Nullable String newRow() {
    return operation == Operation.DELETE ? null : NEW;
  }

  @Nullable String oldRow() {
    return operation == Operation.INSERT ? null : OLD;
  }

  /** A change that asks for the row to be handled again, as it is then. */
  void writeErased() {
    Map<String, Object> values = place();
    sql.guarded("aw_new", sql.image(NEW, definition.table().key()), "NULL");
    sql.guarded("aw_size", sql.size(NEW, definition.captured()), "0");
    values.put("new_image", "aw_new");
    values.put("size", "aw_size");
    values.put("operation", Codes.of(operation));
    values.put("layout", definition.layout().id());
    values.put("remark", Codes.of(Remark.ERASED));
    sql.insert(values);
  }

  public void inStepsUnlessOwn() {
    if (operation == Operation.INSERT) {
      hashKey(sql, "aw_key", NEW);
      sql.when("NOT (" + ownWrite(sql, definition, "aw_key") + ")", this::inSteps);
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
    values.put("depth", depth());
    return values;
  }

  private boolean hasValues() {
    return definition.captured().size() > definition.table().key().size();
  }

  /** The variable that tells whether the row's image holds the key alone. */
  private static String isCut(String row) {
    return row.equals(OLD) ? "aw_old_cut" : "aw_new_cut";
  }

  public void insertChange(Map<String, Object> values) {
    if (operation != Operation.INSERT) { // which is the default
      values.put("operation", Codes.of(operation));
    }
    values.put("layout", definition.layout().id());
    if (definition.when() != null) {
      values.put(
          "remark",
          sql.choose("aw_match IS NULL", String.valueOf(Codes.of(Remark.WHEN_FAILED)), "0"));
    }
    sql.insert(values);
  }

  private String orderGroup(String variable, String row, String keyHash) {
    if (definition.orderBy() == null) {
      return keyHash;
    }
    sql.guarded(variable, orderGroup(row, keyHash), keyHash);
    return variable;
  }

  public String orderGroup(String row, String keyHash) {
    SqlExpression orderBy = definition.orderBy();
    return orderBy == null ? keyHash : sql.orElse(sql.orderHash(row, orderBy), keyHash);
  }

  public String priority(SqlExpression priority) {
    return sql.priority(priority.render(definition.table(), row(), oldRow()));
  }

  public String mailboxId(String orderGroup) {
    return definition.mailboxIds().first()
        + " + "
        + sql.remainder(orderGroup, definition.mailboxIds().count());
  }

  /** The whole image or, if it is too large or cannot be made, the key alone. */
  private String image(String variable, String row) {
    String whole = sql.image(row, definition.captured());
    if (isBulky()) {
      sql.guarded("aw_size", sql.size(row, definition.captured()), "0");
      whole = ifFits("aw_size", whole);
    }
    sql.guarded(variable, whole, "NULL");
    sql.set(
        isCut(row),
        sql.orElse(
            "OCTET_LENGTH(%s) > %s".formatted(variable, Definition.MAX_IMAGE_BYTES), "TRUE"));
    sql.when(
        isCut(row), () -> sql.guarded(variable, sql.image(row, definition.table().key()), "NULL"));
    return variable;
  }

  /** Whether the row must be measured first. */
  public boolean isBulky() {
    return !areShort(definition.captured());
  }

  /** Whether these columns' values are sure to fit an image. */
  public static boolean areShort(List<Column> columns) {
    return columns.stream()
            .filter(column -> column.kind().isBulky())
            .mapToLong(column -> column.length() == 0 ? SHORT_TEXT + 1 : column.length())
            .sum()
        <= SHORT_TEXT;
  }

  public String row() {
    return requireNonNullElse(newRow(), OLD);
  }

  public List<String> rows() {
    return Stream.of(oldRow(), newRow()).filter(Objects::nonNull).toList();
  }

  public static String imageColumn(String row) {
    return row.equals(OLD) ? "old_image" : "new_image";
  }

  public String follows(String oldGroup, String orderGroup) {
    return sql.choose(oldGroup + " = " + orderGroup, "0", oldGroup);
  }

  public String ifFits(String bytes, String value) {
    return sql.choose(bytes + " <= " + Definition.MAX_IMAGE_BYTES, value, "NULL");
  }

  public String depth() {
    return sql.orElse(sql.author().depth(), "0");
  }

  private void keepValues(String row) {
    sql.keepValues(row, operation == Operation.UPDATE && row.equals(OLD) ? "aw_old_key" : "aw_key");
  }
}
