package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.ColumnSql.differs;
import static io.afterword.core.internal.mariadb.ColumnSql.present;
import static io.afterword.core.internal.mariadb.ColumnSql.same;
import static io.afterword.core.internal.mariadb.OutboxEntry.NEW;
import static io.afterword.core.internal.mariadb.OutboxEntry.OLD;

import io.afterword.Operation;
import io.afterword.core.internal.change.Note.Fact;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.util.Codes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the body of one hook. Whatever names a user's column runs inside an error handler, so that
 * no later ALTER TABLE and no value can fail the writer. An insert that fails is made again outside
 * every handler, so that no change is lost silently.
 */
final class HookBody extends RoutineText {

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
    String own = OutboxEntry.ownWrite(definition, ColumnSql.keyHash(OLD, definition));
    when(
        "NOT (%s) AND %s".formatted(own, watchedDiffer()),
        () -> definition.writes().forEach(column -> line("SET NEW." + column.sql() + " = NULL;")));
  }

  /** TRUNCATE fires nothing, so only the next row to get a key can show that its last is gone. */
  private void insert() {
    if (definition.notesEveryInsert()) {
      scope(this::noteArrival);
    }
    if (definition.fires(Operation.INSERT)) {
      captureIfMatching(Operation.INSERT);
    }
    if (definition.tracksRows() && !definition.notesEveryInsert() && definition.when() != null) {
      when("aw_match <=> 0", () -> scope(this::noteArrival));
    }
  }

  private void noteArrival() {
    OutboxEntry.hashKey(this, definition, "aw_key", NEW);
    note(Fact.ARRIVED, "aw_key", "0", "NULL");
  }

  private void delete() {
    OutboxEntry.hashKey(this, definition, "aw_key", OLD);
    if (definition.fires(Operation.DELETE)) {
      when(
          "NOT (" + OutboxEntry.ownWrite(definition, "aw_key") + ")",
          () -> captureIfMatching(Operation.DELETE));
    }
    if (definition.notesDeletes()) {
      note(Fact.LEFT, "aw_key", "0", "NULL");
    }
  }

  /**
   * Most updates are of no concern, so quick tests come first. The server prepares each anew for
   * every row, and so they are kept small.
   */
  private void update() {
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
                leaveIf(same(OLD, NEW, definition.watchedInOwnWrites()));
                leaveIf(same(OLD, NEW, definition.writes()));
              });
          // Under a condition, any column may matter. Long values are not worth comparing twice.
          if (definition.when() == null && OutboxEntry.areShort(compared)) {
            leaveIf(same(OLD, NEW, compared));
          }
          when(
              own,
              () ->
                  leaveIf(
                      "%s = %s AND %s"
                          .formatted(
                              Authorship.ROW,
                              ColumnSql.keyHash(OLD, definition),
                              same(OLD, NEW, placing))));
        });
    scope(this::examineUpdate);
    line("END aw_update;");
  }

  private void leaveIf(String condition) {
    line("IF " + condition + " THEN LEAVE aw_update; END IF;");
  }

  private void examineUpdate() {
    List<String> reasons = new ArrayList<>(List.of("aw_moved"));
    guarded("aw_moved", differs(OLD, NEW, table.key()), "0");
    if (definition.fires(Operation.UPDATE)) {
      decideWhetherUpdateFires();
      reasons.add("aw_fire");
    }
    if (notesEdits()) {
      guarded("aw_edited", differs(OLD, NEW, definition.writes()), "1");
      reasons.add("aw_edited");
    }
    if (!definition.orderedBy().isEmpty()) {
      guarded("aw_regrouped", differs(OLD, NEW, definition.orderedBy()), "0");
      reasons.add("aw_regrouped");
    }
    when(String.join(" OR ", reasons), () -> scope(this::recordUpdate));
  }

  /** In a column that only "*" watches, a column update by another trigger is no change. */
  private String watchedDiffer() {
    String any = differs(OLD, NEW, definition.watch());
    List<Column> named = definition.watchedByName();
    return named.size() == definition.watch().size()
        ? any
        : "IF(%s <> %s AND %s IS NULL, %s, %s)"
            .formatted(Authorship.TRIGGER, trigger, Authorship.ROW, differs(OLD, NEW, named), any);
  }

  private boolean notesEdits() {
    return definition.tracksRows() && !definition.writes().isEmpty();
  }

  private void decideWhetherUpdateFires() {
    guarded("aw_fire", "aw_moved OR " + watchedDiffer(), "1");
    SqlExpression condition = definition.when();
    if (condition != null) {
      match("aw_match", condition, NEW, OLD);
      when("NOT aw_fire AND NOT (aw_match <=> 0)", () -> match("aw_matched", condition, OLD, OLD));
      line("SET aw_fire = NOT (aw_match <=> 0) AND (aw_fire OR NOT (aw_matched <=> aw_match));");
    }
  }

  /** The order is that which {@link Fact} states. */
  private void recordUpdate() {
    OutboxEntry.hashKey(this, definition, "aw_key", NEW);
    set("aw_old_key", "aw_key");
    when("aw_moved", () -> OutboxEntry.hashKey(this, definition, "aw_old_key", OLD));
    checkStored();
    String moved = "aw_stored AND aw_old_key NOT IN (0, aw_key)";
    String edited =
        "aw_stored AND aw_edited AND NOT (" + OutboxEntry.ownWrite(definition, "aw_old_key") + ")";
    boolean fires = definition.fires(Operation.UPDATE);
    if (notesEdits()) {
      when(edited, this::noteEdits);
    }
    if (definition.notesMoves()) {
      when(moved, () -> note(Fact.ARRIVED, "aw_key", "aw_old_key", "NULL"));
    }
    if (!definition.orderedBy().isEmpty()) {
      when(
          "aw_stored AND aw_regrouped" + (fires ? " AND NOT aw_fire" : ""),
          () -> note(Fact.REGROUPED, "aw_key", "0", "NULL"));
    }
    if (fires) {
      when(
          "aw_stored AND aw_fire AND NOT (%s <=> %s AND %s <=> aw_old_key)"
              .formatted(Authorship.TRIGGER, trigger, Authorship.ROW),
          this::fire);
    }
    if (notesEdits() && definition.isRepeatable()) {
      when(
          fires ? "aw_erased AND NOT aw_fire" : "aw_erased",
          new OutboxEntry(this, definition, definition.operationOnCurrentRow())::writeErased);
    }
    if (definition.notesMoves()) {
      when(
          moved,
          () -> {
            guarded("aw_new", ColumnSql.image(NEW, table.key()), "NULL");
            note(Fact.LEFT, "aw_old_key", "aw_key", "aw_new");
          });
    }
  }

  private void fire() {
    if (definition.tracksRows() && definition.isAboutEvents()) {
      note(Fact.FIRED, "aw_old_key", "0", "NULL");
    }
    new OutboxEntry(this, definition, Operation.UPDATE).write();
  }

  /** UPDATE IGNORE fires for a row that a key made it skip, so look whether NEW is really there. */
  private void checkStored() {
    List<Column> key = table.key();
    List<Column> constrained = table.columns(Trait.CONSTRAINED);
    guarded("aw_stored", "NOT (" + differs(OLD, NEW, constrained) + ")", "1");
    when("NOT aw_stored", () -> guarded("aw_stored", present(table, NEW, key, constrained), "1"));
    when(
        "aw_stored AND aw_moved",
        () -> guarded("aw_stored", "NOT " + present(table, OLD, key, key), "1"));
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

  /** Sets the variable to 1 or 0, or to NULL if the condition raises an error. */
  private void match(
      String variable, SqlExpression condition, @Nullable String newRow, @Nullable String oldRow) {
    guarded(variable, "IF(" + condition.render(table, newRow, oldRow) + ", 1, 0)", "NULL");
  }

  /** Writes nothing for a key that could not be hashed. */
  private void note(Fact fact, String keyHash, String otherKeyHash, String detail) {
    when(keyHash + " <> 0", () -> insertNote(Codes.of(fact), keyHash, otherKeyHash, detail));
  }

  /**
   * One note for each written column that the update changed, or that cannot be read. It sets
   * {@code aw_erased} or leaves it NULL.
   */
  private void noteEdits() {
    for (Column column : definition.writes()) {
      String fact =
          "IF(%s IS NULL, %s, %s)"
              .formatted(column.in(NEW), Codes.of(Fact.ERASED), Codes.of(Fact.EDITED));
      String ifEdited = "IF(%s, %s, NULL)".formatted(differs(OLD, NEW, List.of(column)), fact);
      guarded("aw_fact", ifEdited, String.valueOf(Codes.of(Fact.GAP)));
      when(
          "aw_fact IS NOT NULL AND aw_old_key <> 0",
          () -> {
            insertNote("aw_fact", "aw_old_key", "0", MariaDbDialect.textLiteral(column.name()));
            if (definition.isRepeatable()) {
              set("aw_erased", "aw_erased OR aw_fact = " + Codes.of(Fact.ERASED));
            }
          });
    }
  }

  private void insertNote(Object fact, String keyHash, String otherKeyHash, String detail) {
    Map<String, Object> values = new LinkedHashMap<>();
    values.put("lane", "-" + keyHash);
    values.put("line", trigger);
    values.put("operation", fact);
    values.put("key_hash", otherKeyHash);
    values.put("new_image", detail);
    OutboxEntry.insert(this, values);
  }
}
