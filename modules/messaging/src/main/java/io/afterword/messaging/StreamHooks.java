package io.afterword.messaging;

import static io.afterword.messaging.StreamLayout.PAIRED;
import static io.afterword.messaging.StreamLayout.SIGN;
import static java.util.stream.Collectors.joining;

import io.afterword.Operation;
import io.afterword.core.internal.mariadb.ColumnSql;
import io.afterword.core.internal.mariadb.MariaDbDialect;
import io.afterword.core.internal.model.Column;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/**
 * Writes a stream's database triggers. As in the engine's own, whatever names a user's column runs
 * under an error handler, and the insert stays outside every handler and uses VALUES.
 */
record StreamHooks(StreamLayout layout) {
  /** The statement that creates or replaces each hook, by its name. */
  Map<String, String> statements() {
    Map<String, String> hooks = new LinkedHashMap<>();
    for (Operation operation :
        layout.appendOnly() ? List.of(Operation.INSERT) : List.of(Operation.values())) {
      String name = StreamLayout.hook(layout.name(), operation);
      hooks.put(
          name,
          "CREATE OR REPLACE TRIGGER %s AFTER %s ON %s FOR EACH ROW\n%s"
              .formatted(
                  MariaDbDialect.quote(name), operation, layout.table().sql(), body(operation)));
    }
    return hooks;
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
                .formatted(variable, StreamLayout.encode(row, layout.columns().get(i))));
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
            INSERT INTO %s (%s, %s, %s) VALUES %s;
          END IF;
        END"""
        .formatted(
            variables, reads, layout.changesSql(), SIGN, PAIRED, layout.list(Column::sql), images);
  }

  /** UPDATE IGNORE fires for a row that a key made it skip, so look whether NEW is really there. */
  private String skipCheck() {
    List<Column> constrained =
        layout.columns().stream().filter(column -> column.is(Column.Trait.CONSTRAINED)).toList();
    if (constrained.isEmpty()) {
      return "";
    }
    List<Column> key = layout.key();
    // Without a key the search may pass other rows, and SELECT ... INTO does not lock them.
    String check =
        key.isEmpty()
            ? "SELECT NOT " + present("NEW", constrained, layout.columns()) + " INTO aw_skipped"
            : "SET aw_skipped = NOT %s OR (%s AND %s)"
                .formatted(
                    present("NEW", key, constrained),
                    ColumnSql.differs("OLD", "NEW", key),
                    present("OLD", key, key));
    return "    SET aw_suspect = %s;\n    IF aw_suspect THEN %s; END IF;\n"
        .formatted(ColumnSql.differs("OLD", "NEW", constrained), check);
  }

  private String present(String row, List<Column> searched, List<Column> compared) {
    return "EXISTS (SELECT 1 FROM %s t WHERE %s AND NOT (%s))"
        .formatted(
            layout.table().sql(),
            searched.stream()
                .map(column -> "t.%1$s <=> %2$s.%1$s".formatted(column.sql(), row))
                .collect(joining(" AND ")),
            ColumnSql.differs("t", row, compared));
  }
}
