package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.ColumnSql.present;
import static java.util.stream.Collectors.joining;

import io.afterword.Operation;
import io.afterword.core.internal.change.ValueState;
import io.afterword.core.internal.dialect.ChangeEntry;
import io.afterword.core.internal.dialect.HookRules;
import io.afterword.core.internal.dialect.HookText;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.util.Codes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The body of one hook, in MariaDB's SQL, with the short cuts that pay there. */
final class HookBody extends RoutineText implements HookText {
  private final Definition definition;
  private final Table table;
  private final int trigger;

  private HookBody(Definition definition) {
    this.definition = definition;
    this.table = definition.table();
    this.trigger = definition.mailboxIds().trigger();
  }

  static String after(Operation operation, Definition definition) {
    HookBody body = new HookBody(definition);
    HookRules rules = new HookRules(body, definition);
    body.scope(
        switch (operation) {
          case INSERT -> rules::insert;
          case UPDATE -> () -> body.update(rules);
          case DELETE -> rules::delete;
        });
    return body.text();
  }

  /** The BEFORE UPDATE hook of clear-on-change. */
  static String clear(Definition definition) {
    HookBody body = new HookBody(definition);
    body.scope(body::clearResults);
    return body.text();
  }

  @Override
  public String same(String one, String other) {
    return one + " <=> " + other;
  }

  @Override
  public String choose(String condition, String then, String otherwise) {
    return "IF(%s, %s, %s)".formatted(condition, then, otherwise);
  }

  @Override
  public String orElse(String value, String ifNull) {
    return "IFNULL(%s, %s)".formatted(value, ifNull);
  }

  @Override
  public String remainder(String value, int divisor) {
    return value + " MOD " + divisor;
  }

  @Override
  public Author author() {
    return new Author(Authorship.TRIGGER, Authorship.ROW, Authorship.DEPTH);
  }

  @Override
  public String differs(List<Column> columns) {
    return ColumnSql.differs(OLD, NEW, columns);
  }

  @Override
  public String keyHash(String row) {
    return ColumnSql.keyHash(row, definition);
  }

  @Override
  public String orderHash(String row, SqlExpression orderBy) {
    return ColumnSql.orderHash(row, definition, orderBy);
  }

  @Override
  public String priority(String value) {
    return ColumnSql.priority(value);
  }

  @Override
  public String image(String row, List<Column> columns) {
    return ColumnSql.image(row, columns);
  }

  @Override
  public String size(String row, List<Column> columns) {
    return ColumnSql.size(row, columns);
  }

  @Override
  public String detail(String text) {
    return MariaDbDialect.textLiteral(text);
  }

  /** UPDATE IGNORE fires for a row that a key made it skip, so look whether NEW is really there. */
  @Override
  public void checkStored() {
    List<Column> key = table.key();
    List<Column> constrained = table.columns(Trait.CONSTRAINED);
    guarded("aw_stored", "NOT (" + differs(constrained) + ")", "1");
    when("NOT aw_stored", () -> guarded("aw_stored", present(table, NEW, key, constrained), "1"));
    when(
        "aw_stored AND aw_moved",
        () -> guarded("aw_stored", "NOT " + present(table, OLD, key, key), "1"));
  }

  /** With VALUES, which takes no table-wide AUTO-INC lock. */
  @Override
  public void insert(Map<String, Object> values) {
    values.put("captured_at", MariaDbDialect.MICROS);

    line("INSERT INTO afterword_outbox (" + String.join(", ", values.keySet()) + ")");
    line(values.values().stream().map(String::valueOf).collect(joining(", ", "  VALUES (", ");")));
  }

  @Override
  public void keepValues(String row, String keyHash) {
    List<Column> columns = definition.captured();
    declare("aw_value");
    for (int i = 0; i < columns.size(); i++) {
      set("aw_state", String.valueOf(Codes.of(ValueState.KEPT)));
      line(
          "BEGIN DECLARE EXIT HANDLER FOR %s SET aw_state = %s;",
          RoutineText.NO_COLUMN, Codes.of(ValueState.ABSENT));
      line(
          "  DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_state = %s;",
          Codes.of(ValueState.UNREADABLE));
      line("  SET aw_value = " + ColumnSql.bytes(row, columns.get(i)) + "; END;");
      line(
          "REPLACE INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content)");
      line(
          "  VALUES (%s, LAST_INSERT_ID(), %s, %s, %s, aw_state, aw_value);",
          definition.mailboxIds().trigger(), row.equals(OLD), i, keyHash);
    }
  }

  @Override
  public void capture(ChangeEntry entry) {
    // A subquery inside our insert could take the outbox's columns for its own.
    if (Stream.of(definition.orderBy(), definition.priority())
        .allMatch(expression -> expression == null || !expression.hasSubquery())) {
      attempt(() -> atOnce(entry), entry::inStepsUnlessOwn);
    } else {
      entry.inStepsUnlessOwn();
    }
  }

  /**
   * Each statement costs the writer time, so one insert tries to do it all. It fails before it has
   * written if a value raises a warning, which the hook's strict mode makes an error. A NULL fails
   * it on purpose: for a large image, and for an insert that may be the trigger's own.
   */
  private void atOnce(ChangeEntry entry) {
    Map<String, Object> values = new LinkedHashMap<>();
    if (entry.operation() == Operation.INSERT) {
      String hash = ColumnSql.keyHashDigits(NEW, definition);
      values.put("key_hash", "IF(%s IS NULL, %s, NULL)".formatted(Authorship.DEPTH, hash));
    } else {
      values.put("key_hash", "aw_key");
      values.put("depth", entry.depth());
    }
    values.put("line", entry.orderGroup(entry.row(), "key_hash"));
    if (entry.operation() == Operation.UPDATE) {
      values.put("follows", entry.follows(entry.orderGroup(OLD, "aw_old_key"), "line"));
    }
    SqlExpression priority = definition.priority();
    if (priority != null) {
      values.put("priority", entry.priority(priority));
    }
    List<Column> columns = definition.captured();
    String mailboxId = entry.mailboxId("line");
    for (String row : entry.rows()) {
      String image = ColumnSql.image(row, columns);
      if (entry.isBulky()) {
        values.put("size", ColumnSql.size(row, columns));
        image = entry.ifFits(ColumnSql.size(row, columns), image);
      }
      mailboxId = entry.ifFits("OCTET_LENGTH(" + ChangeEntry.imageColumn(row) + ")", mailboxId);
      values.put(ChangeEntry.imageColumn(row), ColumnSql.text(image));
    }

    values.put("lane", mailboxId);
    entry.insertChange(values);
  }

  /**
   * Most updates are of no concern, so quick tests come first. The server prepares each anew for
   * every row, and so they are kept small.
   */
  private void update(HookRules rules) {
    String own = Authorship.TRIGGER + " <=> " + trigger;
    String ownColumns = own + " AND " + Authorship.ROW + " IS NULL";
    List<Column> placing =
        Stream.concat(table.key().stream(), definition.orderedBy().stream()).distinct().toList();
    List<Column> compared =
        Stream.of(placing, definition.watch(), definition.writes())
            .flatMap(List::stream)
            .distinct()
            .toList();
    line("aw_update: BEGIN");
    block(
        "DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;",
        () -> {
          when(
              ownColumns,
              () -> {
                // It counts only if a trigger of the user's has made more of it.
                leaveIf(ColumnSql.same(OLD, NEW, definition.watchedInOwnWrites()));
                leaveIf(ColumnSql.same(OLD, NEW, definition.writes()));
              });
          // Under a condition, any column may matter. Long values are not worth comparing twice.
          if (definition.when() == null && ChangeEntry.areShort(compared)) {
            leaveIf(ColumnSql.same(OLD, NEW, compared));
          }
          when(
              own,
              () ->
                  leaveIf(
                      "%s = %s AND %s"
                          .formatted(
                              Authorship.ROW,
                              ColumnSql.keyHash(OLD, definition),
                              ColumnSql.same(OLD, NEW, placing))));
        });
    scope(rules::update);
    line("END aw_update;");
  }

  private void leaveIf(String condition) {
    line("IF " + condition + " THEN LEAVE aw_update; END IF;");
  }

  private void clearResults() {
    line("DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;");
    when(
        new HookRules(this, definition).clearsResults(),
        () -> definition.writes().forEach(column -> line("SET NEW." + column.sql() + " = NULL;")));
  }
}
