package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.OutboxEntry.NEW;
import static io.afterword.core.internal.mariadb.OutboxEntry.OLD;

import io.afterword.core.internal.change.Note.Fact;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.util.Codes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes the parts of a hook that record notes. */
record NoteEntries(RoutineText sql, Definition definition) {

  /** Writes nothing for a key that could not be hashed. */
  void write(Fact fact, String keyHash, String otherKeyHash, String detail) {
    sql.when(keyHash + " <> 0", () -> insert(Codes.of(fact), keyHash, otherKeyHash, detail));
  }

  /**
   * One note for each written column that the update changed, or that cannot be read. It sets
   * {@code aw_erased} or leaves it NULL.
   */
  void edits() {
    for (Column column : definition.writes()) {
      sql.guarded(
          "aw_fact",
          "IF(%s, IF(%s.%s IS NULL, %s, %s), NULL)"
              .formatted(
                  ColumnSql.differs(OLD, NEW, List.of(column)),
                  NEW,
                  column.sql(),
                  Codes.of(Fact.ERASED),
                  Codes.of(Fact.EDITED)),
          String.valueOf(Codes.of(Fact.GAP)));
      sql.when(
          "aw_fact IS NOT NULL AND aw_old_key <> 0",
          () -> {
            insert("aw_fact", "aw_old_key", "0", MariaDbDialect.textLiteral(column.name()));
            if (definition.isRepeatable()) {
              sql.set("aw_erased", "aw_erased OR aw_fact = " + Codes.of(Fact.ERASED));
            }
          });
    }
  }

  private void insert(Object fact, String keyHash, String otherKeyHash, String detail) {
    Map<String, Object> values = new LinkedHashMap<>();
    values.put("lane", "-" + keyHash);
    values.put("line", definition.mailboxIds().trigger());
    values.put("operation", fact);
    values.put("key_hash", otherKeyHash);
    values.put("new_image", detail);
    OutboxEntry.insert(sql, values);
  }
}
