package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.jdbc.SqlText.indexes;
import static io.afterword.core.internal.mariadb.MariaDbDialect.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.afterword.Operation;
import io.afterword.core.internal.schema.Column;
import java.util.List;
import java.util.Map;

/**
 * Writes the hook after a parent's change. It compares each stashed row with the table, and gives
 * the difference to the ordinary hook bodies. Row variables hide the parent's OLD and NEW from
 * them.
 */
final class AfterCascade extends CascadeText {
  /** An invisible column has become visible. */
  private static final int COLUMN_TWICE = 1060;

  private final Map<Operation, String> bodies;

  /** The places in the key of the columns that can follow the parent to a new value. */
  private final List<Integer> movable;

  AfterCascade(Cascades.Owner owner, Cascade cascade, String head) {
    super(owner, cascade, head);
    this.bodies = owner.bodies();
    this.movable = indexes(table.key()).stream().filter(i -> !sources(i).isEmpty()).toList();
  }

  String body() {
    scope(() -> when(head + " IS NOT NULL", () -> scope(this::report)));
    return text();
  }

  private void report() {
    line("DECLARE aw_mode TEXT CHARACTER SET ascii DEFAULT @@sql_mode;");
    line("DECLARE aw_found BIGINT;");
    declareValues();
    line("SET aw_entry = %1$s, %1$s = NULL;", head);
    line(LENIENT);
    if (movable.isEmpty()) {
      reportAll();
    } else {
      List<String> sources = movable.stream().map(i -> sources(i).get(0)).distinct().toList();
      withParent("aw_parent", "NEW", sources, this::reportAll);
    }
  }

  /**
   * If a column is gone, the rows get those that the table has now. The bodies then miss it as they
   * do in an ordinary hook.
   */
  private void reportAll() {
    List<Column> columns = parts.stream().flatMap(List::stream).toList();
    String present =
        columns.stream()
            .filter(column -> column.is(Column.Trait.INVISIBLE))
            .map(column -> ", c." + column.sql())
            .collect(joining("", "SELECT c.*", " FROM " + table.sql() + " c"));
    reportAs(select(table.name(), names(columns)));
    when("aw_entry IS NOT NULL", () -> reportAs(present));
    when("aw_entry IS NOT NULL", () -> scope(this::noteMiss));
  }

  private void reportAs(String shape) {
    block(
        "DECLARE EXIT HANDLER FOR %s, %s BEGIN END;".formatted(NO_COLUMN, COLUMN_TWICE),
        () -> withRows("OLD, NEW", shape, () -> eachEntry("OLD", this::reportRow)));
  }

  private void reportRow() {
    assign("NEW", table.key());
    for (int i = 1; i < parts.size(); i++) {
      List<Column> part = parts.get(i);
      line("SELECT %s INTO %s %s FOR UPDATE;", stashColumns(part), variables(part), inStash(i));
      assign("OLD", part);
    }
    for (int i = 0; i < parts.size(); i++) {
      line("DELETE " + inStash(i) + ";");
    }
    find();
    if (cascade.operation() == Operation.DELETE && bodies.containsKey(Operation.DELETE)) {
      when("NOT aw_found", () -> run(Operation.DELETE));
    }
    if (!changed.isEmpty()) {
      when("aw_found", this::reportUpdate);
    }
  }

  /** Looks under the old key first: the row is still there if UPDATE IGNORE skipped the parent. */
  private void find() {
    String count = "SELECT COUNT(*) INTO aw_found " + inTable("NEW") + ";";
    line(count);
    if (!movable.isEmpty()) {
      when(
          "NOT aw_found",
          () -> {
            for (int i : movable) {
              String target = table.key().get(i).in("NEW");
              String source = quote(sources(i).get(0));
              when("aw_moves & " + (1L << i), () -> line("SET %s = aw_parent.%s;", target, source));
            }
            line(count);
          });
    }
  }

  private void reportUpdate() {
    for (List<Column> part : parts) {
      read(part, "NEW");
      assign("NEW", part);
    }
    guarded("aw_differs", ColumnSql.differs("OLD", "NEW", changed), "1");
    when("aw_differs", () -> run(Operation.UPDATE));
  }

  private void run(Operation operation) {
    line("SET sql_mode = aw_mode;");
    line(requireNonNull(bodies.get(operation)) + ";");
    line(LENIENT);
  }

  private List<String> sources(int keyPart) {
    return cascade.sources(Cascades.name(table.key().get(keyPart)));
  }
}
