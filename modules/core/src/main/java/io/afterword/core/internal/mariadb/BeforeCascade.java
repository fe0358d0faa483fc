package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.jdbc.SqlText.allOf;
import static io.afterword.core.internal.jdbc.SqlText.indexes;
import static io.afterword.core.internal.jdbc.SqlText.numbered;
import static io.afterword.core.internal.mariadb.MariaDbDialect.quote;

import io.afterword.Operation;
import io.afterword.core.internal.mariadb.Cascade.Step;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ForeignKey;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes the hook before a parent's change. It walks down the foreign keys and notes the key of
 * each row that it reaches, and then stashes those rows' values.
 */
final class BeforeCascade extends CascadeText {
  /** A column or a table is gone, or a comparison's types no longer fit. */
  private static final String DRIFT = NO_COLUMN + ", 1146, 1267";

  /** The index is gone, or the writer's statement uses the table, which forbids FOR UPDATE. */
  private static final String NOT_EXCLUSIVELY = "1176, 1442";

  private static final String ROOT = "aw_row0";

  BeforeCascade(Cascades.Owner owner, Cascade cascade, String head) {
    super(owner, cascade, head);
  }

  String body() {
    scope(
        () -> {
          line("DECLARE EXIT HANDLER FOR " + DRIFT);
          // In the handler, this costs a writer nothing.
          block(
              "DECLARE aw_routes TEXT DEFAULT '%s';".formatted(String.join(" ", cascade.routes())),
              this::noteMiss);
          line("SET " + head + " = NULL;");
          when("@@foreign_key_checks AND " + changes(cascade.steps()), () -> scope(this::stash));
        });
    return text();
  }

  private void stash() {
    line("DECLARE aw_batch CHAR(36) CHARACTER SET ascii DEFAULT UUID();");
    line("DECLARE aw_head BINARY(16);");
    line("DECLARE aw_refused BOOLEAN DEFAULT FALSE;");
    declareValues();
    line(LENIENT);
    withParent(ROOT, "OLD", needed(cascade.steps(), startsInOwnTable()), this::walkDown);
    if (parts.size() > 1) {
      List<String> key = names(table.key());
      when("aw_head IS NOT NULL", () -> withRows("aw_row", table.name(), key, this::stashValues));
    }
    line("SET " + head + " = aw_head;");
  }

  private void walkDown() {
    walkAll(true);
    when("aw_refused", () -> walkAll(false));
  }

  private void walkAll(boolean exclusively) {
    for (Step step : cascade.steps()) {
      when(changes(List.of(step)), () -> walk(step, 1, exclusively));
    }
  }

  /** The cascade takes exclusive locks, so taking them first cannot deadlock on an upgrade. */
  private void walk(Step step, int depth, boolean exclusively) {
    String row = "aw_row" + depth;
    List<String> columns = needed(step.next(), step.captured());
    String rows = children(step.key(), columns, "aw_row" + (depth - 1), exclusively);
    withRows(
        row,
        step.key().child(),
        columns,
        () -> {
          line("DECLARE aw_rows CURSOR FOR %s;", rows);
          line("DECLARE EXIT HANDLER FOR NOT FOUND BEGIN END;");
          if (exclusively) {
            line("DECLARE EXIT HANDLER FOR " + NOT_EXCLUSIVELY + " SET aw_refused = TRUE;");
          }
          line("OPEN aw_rows;");
          line("LOOP FETCH aw_rows INTO " + row + ";");
          if (step.captured()) {
            when(isNotTheParent(row), () -> noteKey(step, row));
          }
          step.next().forEach(next -> walk(next, depth + 1, exclusively));
          line("END LOOP;");
        });
  }

  /** A scan of a small table would lock all its rows, so the index is forced. */
  private static String children(
      ForeignKey key, List<String> columns, String parent, boolean exclusively) {
    String index =
        exclusively && !key.index().isEmpty() ? " FORCE INDEX (" + quote(key.index()) + ")" : "";
    List<String> theirs = key.parentColumns();
    String match =
        allOf(
            indexes(theirs),
            i ->
                "c.%s = %s.%s"
                    .formatted(quote(key.columns().get(i)), parent, quote(theirs.get(i))));
    String lock = exclusively ? "FOR UPDATE" : "LOCK IN SHARE MODE";
    return "%s%s WHERE %s LIMIT %s %s"
        .formatted(select(key.child(), columns), index, match, Long.MAX_VALUE, lock);
  }

  /** A row that is reached again keeps its entry. {@code moved} has a bit for each key column. */
  private void noteKey(Step step, String row) {
    List<Column> key = table.key();
    long moved =
        IntStream.range(0, key.size())
            .filter(i -> step.effect().changed().contains(Cascades.name(key.get(i))))
            .mapToLong(i -> 1L << i)
            .sum();
    encode(key, i -> key.get(i).in(row), " LIMIT 1");
    line(
        "SET aw_entry = UNHEX(MD5(CONCAT_WS(',', aw_batch, %s)));",
        numbered(key.size(), i -> "HEX(aw_v" + i + ")"));
    line(
        "INSERT INTO afterword_cascade (entry, part, previous, moved, %s) VALUES (aw_entry, 0, aw_head, %s, %s) ON DUPLICATE KEY UPDATE moved = moved | %2$s;",
        stashColumns(key), moved, variables(key));
    line(
        "SELECT IF(previous <=> aw_head, entry, aw_head) INTO aw_head "
            + inStash(0)
            + " FOR UPDATE;");
  }

  private void stashValues() {
    line("SET aw_entry = aw_head;");
    eachEntry(
        "aw_row",
        () -> {
          for (int i = 1; i < parts.size(); i++) {
            List<Column> part = parts.get(i);
            read(part, "aw_row");
            line(
                "INSERT INTO afterword_cascade (entry, part, %s) VALUES (aw_entry, %s, %s);",
                stashColumns(part), i, variables(part));
          }
        });
  }

  /** The columns that the next steps start from, and the key of a row that is noted. */
  private List<String> needed(List<Step> next, boolean withKey) {
    Stream<String> referenced = next.stream().flatMap(step -> step.key().parentColumns().stream());
    Stream<String> key = withKey ? names(table.key()).stream() : Stream.empty();
    return Stream.concat(referenced, key).distinct().toList();
  }

  private boolean startsInOwnTable() {
    return cascade.parent().equals(table.name());
  }

  /** A row that refers to itself is left to its ordinary hook. */
  private String isNotTheParent(String row) {
    return startsInOwnTable() ? "NOT (" + sameKey(row, ROOT) + ")" : "TRUE";
  }

  /** Whether the parent's change starts any of these steps. InnoDB compares bytes. */
  private String changes(List<Step> steps) {
    String same = "OLD.%1$s <=> NEW.%1$s AND CAST(OLD.%1$s AS BINARY) <=> CAST(NEW.%1$s AS BINARY)";
    String allSame = allOf(needed(steps, false), column -> same.formatted(quote(column)));
    return cascade.operation() == Operation.DELETE ? "TRUE" : "NOT (" + allSame + ")";
  }
}
