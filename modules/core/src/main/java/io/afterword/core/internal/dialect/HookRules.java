package io.afterword.core.internal.dialect;

import static io.afterword.core.internal.dialect.HookText.NEW;
import static io.afterword.core.internal.dialect.HookText.OLD;

import io.afterword.Operation;
import io.afterword.core.internal.change.Note.Fact;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.util.Codes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a trigger's hooks put in the outbox. Whatever names a user's column is guarded, so
 * that no later ALTER TABLE and no value can fail the writer. No insert is, so that no change is
 * lost silently.
 */
public record HookRules(HookText sql, Definition definition) {
  /** Whether the update that is under way must clear the results. */
  public String clearsResults() {
    return "NOT (%s) AND %s"
        .formatted(ChangeEntry.ownWrite(sql, definition, sql.keyHash(OLD)), watchedDiffer());
  }

  /** TRUNCATE fires nothing, so only the next row to get a key can show that its last is gone. */
  public void insert() {
    if (definition.notesEveryInsert()) {
      sql.scope(this::noteArrival);
    }
    if (definition.fires(Operation.INSERT)) {
      captureIfMatching(Operation.INSERT);
    }
    if (definition.tracksRows() && !definition.notesEveryInsert() && definition.when() != null) {
      sql.when(matchesNot(), () -> sql.scope(this::noteArrival));
    }
  }

  private void noteArrival() {
    ChangeEntry.hashKey(sql, "aw_key", NEW);
    note(Fact.ARRIVED, "aw_key", "0", "NULL");
  }

  public void delete() {
    ChangeEntry.hashKey(sql, "aw_key", OLD);
    if (definition.fires(Operation.DELETE)) {
      sql.when(
          "NOT (" + ChangeEntry.ownWrite(sql, definition, "aw_key") + ")",
          () -> captureIfMatching(Operation.DELETE));
    }
    if (definition.notesDeletes()) {
      note(Fact.LEFT, "aw_key", "0", "NULL");
    }
  }

  public void update() {
    List<String> reasons = new ArrayList<>(List.of("aw_moved"));
    sql.guarded("aw_moved", sql.differs(definition.table().key()), "0");
    if (definition.fires(Operation.UPDATE)) {
      decideWhetherUpdateFires();
      reasons.add("aw_fire");
    }
    if (notesEdits()) {
      sql.guarded("aw_edited", sql.differs(definition.writes()), "1");
      reasons.add("aw_edited");
    }
    if (!definition.orderedBy().isEmpty()) {
      sql.guarded("aw_regrouped", sql.differs(definition.orderedBy()), "0");
      reasons.add("aw_regrouped");
    }
    sql.when(String.join(" OR ", reasons), () -> sql.scope(this::recordUpdate));
  }

  /** In a column that only "*" watches, a column update by another trigger is no change. */
  private String watchedDiffer() {
    String any = sql.differs(definition.watch());
    List<Column> named = definition.watchedByName();
    return named.size() == definition.watch().size()
        ? any
        : sql.choose(
            "%s <> %s AND %s IS NULL"
                .formatted(sql.author().trigger(), trigger(), sql.author().row()),
            sql.differs(named),
            any);
  }

  private boolean notesEdits() {
    return definition.tracksRows() && !definition.writes().isEmpty();
  }

  private void decideWhetherUpdateFires() {
    sql.guarded("aw_fire", "aw_moved OR " + watchedDiffer(), "1");
    SqlExpression condition = definition.when();
    if (condition != null) {
      match("aw_match", condition, NEW, OLD);
      sql.when(
          "NOT aw_fire AND NOT (" + matchesNot() + ")",
          () -> match("aw_matched", condition, OLD, OLD));
      sql.set(
          "aw_fire",
          "NOT (%s) AND (aw_fire OR NOT (%s))"
              .formatted(matchesNot(), sql.same("aw_matched", "aw_match")));
    }
  }

  /** The order is that which {@link Fact} states. */
  private void recordUpdate() {
    ChangeEntry.hashKey(sql, "aw_key", NEW);
    sql.set("aw_old_key", "aw_key");
    sql.when("aw_moved", () -> ChangeEntry.hashKey(sql, "aw_old_key", OLD));
    sql.checkStored();
    String moved = "aw_stored AND aw_old_key NOT IN (0, aw_key)";
    String edited =
        "aw_stored AND aw_edited AND NOT ("
            + ChangeEntry.ownWrite(sql, definition, "aw_old_key")
            + ")";
    boolean fires = definition.fires(Operation.UPDATE);
    if (notesEdits()) {
      sql.when(edited, this::noteEdits);
    }
    if (definition.notesMoves()) {
      sql.when(moved, () -> note(Fact.ARRIVED, "aw_key", "aw_old_key", "NULL"));
    }
    if (!definition.orderedBy().isEmpty()) {
      sql.when(
          "aw_stored AND aw_regrouped" + (fires ? " AND NOT aw_fire" : ""),
          () -> note(Fact.REGROUPED, "aw_key", "0", "NULL"));
    }
    if (fires) {
      sql.when(
          "aw_stored AND aw_fire AND NOT (%s AND %s)"
              .formatted(
                  sql.same(sql.author().trigger(), String.valueOf(trigger())),
                  sql.same(sql.author().row(), "aw_old_key")),
          this::fire);
    }
    if (notesEdits() && definition.isRepeatable()) {
      sql.when(
          fires ? "aw_erased AND NOT aw_fire" : "aw_erased",
          new ChangeEntry(sql, definition, definition.operationOnCurrentRow())::writeErased);
    }
    if (definition.notesMoves()) {
      sql.when(
          moved,
          () -> {
            sql.guarded("aw_new", sql.image(NEW, definition.table().key()), "NULL");
            note(Fact.LEFT, "aw_old_key", "aw_key", "aw_new");
          });
    }
  }

  private void fire() {
    if (definition.tracksRows() && definition.isAboutEvents()) {
      note(Fact.FIRED, "aw_old_key", "0", "NULL");
    }
    new ChangeEntry(sql, definition, Operation.UPDATE).write();
  }

  private void captureIfMatching(Operation operation) {
    ChangeEntry entry = new ChangeEntry(sql, definition, operation);
    SqlExpression condition = definition.when();
    if (condition == null) {
      entry.write();
    } else {
      match("aw_match", condition, entry.newRow(), entry.oldRow());
      sql.when("NOT (" + matchesNot() + ")", entry::write);
    }
  }

  /** Sets the variable to 1 or 0, or to NULL if the condition raises an error. */
  private void match(
      String variable, SqlExpression condition, @Nullable String newRow, @Nullable String oldRow) {
    sql.guarded(
        variable,
        sql.choose(condition.render(definition.table(), newRow, oldRow), "1", "0"),
        "NULL");
  }

  /** Writes nothing for a key that could not be hashed. */
  private void note(Fact fact, String keyHash, String otherKeyHash, String detail) {
    sql.when(keyHash + " <> 0", () -> insertNote(Codes.of(fact), keyHash, otherKeyHash, detail));
  }

  /**
   * One note for each written column that the update changed, or that cannot be read. It sets
   * {@code aw_erased} or leaves it NULL.
   */
  private void noteEdits() {
    for (Column column : definition.writes()) {
      String fact =
          sql.choose(
              column.in(NEW) + " IS NULL",
              String.valueOf(Codes.of(Fact.ERASED)),
              String.valueOf(Codes.of(Fact.EDITED)));
      String ifEdited = sql.choose(sql.differs(List.of(column)), fact, "NULL");
      sql.guarded("aw_fact", ifEdited, String.valueOf(Codes.of(Fact.GAP)));
      sql.when(
          "aw_fact IS NOT NULL AND aw_old_key <> 0",
          () -> {
            insertNote("aw_fact", "aw_old_key", "0", sql.detail(column.name()));
            if (definition.isRepeatable()) {
              sql.set("aw_erased", "aw_erased OR aw_fact = " + Codes.of(Fact.ERASED));
            }
          });
    }
  }

  private void insertNote(Object fact, String keyHash, String otherKeyHash, String detail) {
    Map<String, Object> values = new LinkedHashMap<>();
    values.put("lane", "-" + keyHash);
    values.put("line", trigger());
    values.put("operation", fact);
    values.put("key_hash", otherKeyHash);
    values.put("new_image", detail);
    sql.insert(values);
  }

  private String matchesNot() {
    return sql.same("aw_match", "0");
  }

  private int trigger() {
    return definition.mailboxIds().trigger();
  }
}
