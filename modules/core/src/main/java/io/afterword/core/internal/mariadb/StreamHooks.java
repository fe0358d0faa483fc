package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.ColumnSql.differs;
import static io.afterword.core.internal.mariadb.ColumnSql.equalRows;
import static io.afterword.core.internal.mariadb.ColumnSql.present;

import io.afterword.Operation;
import io.afterword.core.internal.dialect.StreamLayout;
import io.afterword.core.internal.schema.Column;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/**
 * Writes a stream's database triggers. As in a trigger's, whatever names a user's column runs under
 * an error handler, and the insert stays outside every handler and uses VALUES.
 */
record StreamHooks(StreamLayout layout) {
  /** The statements that create or replace each hook, by its name. */
  Map<String, List<String>> statements() {
    Map<String, List<String>> hooks = new LinkedHashMap<>(cascades().hooks());
    String table = layout.table().name();
    if (!layout.appendOnly() && layout.key().isEmpty() && !constrained().isEmpty()) {
      String name = StreamLayout.countingHook(layout.name());
      hooks.put(name, List.of(Ddl.trigger(name, "BEFORE UPDATE", table, countTwins())));
    }
    for (Operation operation : layout.operations()) {
      String name = StreamLayout.hook(layout.name(), operation);
      hooks.put(name, List.of(Ddl.trigger(name, "AFTER " + operation, table, body(operation))));
    }
    return hooks;
  }

  Cascades cascades() {
    Map<Operation, String> bodies = Cascades.bodies(layout.operations(), this::body);
    String owner = StreamLayout.owner(layout.name());
    return new Cascades(
        new Cascades.Owner(
            owner, layout.table(), bodies, layout.columns(), Map.of(), layout.acceptedGaps()));
  }

  private String body(Operation operation) {
    boolean update = operation == Operation.UPDATE;
    List<String> rows =
        update ? List.of("OLD", "NEW") : List.of(operation == Operation.INSERT ? "NEW" : "OLD");
    StringJoiner variables = new StringJoiner(", ");
    StringBuilder reads = new StringBuilder(update ? skipCheck() : "");
    StringJoiner images = new StringJoiner(", ");
    for (String row : rows) {
      StringJoiner image = new StringJoiner(", ", "(", ")");
      image.add(row.equals("NEW") ? "1" : "-1").add(String.valueOf(update));
      for (int i = 0; i < layout.columns().size(); i++) {
        String variable = "aw_" + row.toLowerCase(Locale.ROOT) + i;
        variables.add(variable);
        image.add(variable);
        reads.append(
            "    SET %s = %s;\n"
                .formatted(variable, StreamValues.encode(row, layout.columns().get(i))));
      }
      images.add(image.toString());
    }
    return """
        BEGIN
          DECLARE aw_suspect, aw_skipped BOOLEAN;
          DECLARE %s LONGBLOB;
          BEGIN
            DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;
        %s  END;
          IF aw_skipped IS NOT TRUE THEN
            INSERT INTO %s (metadata$sign, metadata$paired, %s) VALUES %s;
          END IF;
        END"""
        .formatted(
            variables, reads, StreamValues.table(layout.name()), layout.list(Column::sql), images);
  }

  /**
   * UPDATE IGNORE fires for a row that a key made it skip, so look whether NEW is really there.
   * Without a key, a row that equals NEW may be the very one that was in the way, so there must be
   * more of them than before, or none left that equals OLD.
   */
  private String skipCheck() {
    List<Column> constrained = constrained();
    if (constrained.isEmpty()) {
      return "";
    }
    List<Column> key = layout.key();
    // Without a key the search may pass other rows, and SELECT ... INTO does not lock them.
    String check =
        key.isEmpty()
            ? "SELECT COUNT(*) = 0 OR (COUNT(*) <= %s AND %s) INTO aw_skipped %s"
                .formatted(
                    twins(),
                    present(layout.table(), "OLD", constrained, layout.columns()),
                    equalRows(layout.table(), "NEW", constrained, layout.columns()))
            : "SET aw_skipped = NOT %s OR (%s AND %s)"
                .formatted(
                    present(layout.table(), "NEW", key, constrained),
                    differs("OLD", "NEW", key),
                    present(layout.table(), "OLD", key, key));
    return "    SET aw_suspect = %s;\n    IF aw_suspect THEN %s; END IF;\n"
        .formatted(differs("OLD", "NEW", constrained), check);
  }

  private String countTwins() {
    return """
        BEGIN
          DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;
          SET %1$s = 0;
          IF %2$s THEN SELECT COUNT(*) INTO %1$s %3$s; END IF;
        END"""
        .formatted(
            twins(),
            differs("OLD", "NEW", constrained()),
            equalRows(layout.table(), "NEW", constrained(), layout.columns()));
  }

  /** The session's variable for how many rows equalled NEW before the update. */
  private String twins() {
    return "@" + MariaDbDialect.quote(StreamLayout.countingHook(layout.name()));
  }

  private List<Column> constrained() {
    return layout.table().columns(Column.Trait.CONSTRAINED);
  }
}
