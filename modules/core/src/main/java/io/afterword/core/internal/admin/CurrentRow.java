package io.afterword.core.internal.admin;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.core.StartupException;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.trigger.TriggerBinder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads a row as a backfill would give it to a trigger, which need not be installed. */
public final class CurrentRow {
  private CurrentRow() {}

  /** Empty if there is no such row. */
  public static Optional<Change<Row>> read(
      Session session, Dialect dialect, Trigger<Row> trigger, String key) throws SQLException {
    List<String> problems = new ArrayList<>();
    Optional<Definition> bound =
        new TriggerBinder(dialect)
            .bind(
                session,
                trigger,
                trigger.name(),
                TriggerSettings.defaults(),
                problem -> problems.add("trigger " + trigger.name() + ": " + problem))
            .map(found -> found.definition());
    if (!problems.isEmpty()) {
      throw new StartupException(problems);
    }
    Definition definition = bound.orElseThrow();
    RowKey wire = RowRef.wire(definition.table(), List.of(key));
    return dialect.rows(definition).read(session, wire, null).map(row -> change(definition, row));
  }

  private static Change<Row> change(Definition definition, Row row) {
    Map<String, @Nullable Object> key = new LinkedHashMap<>();
    definition.table().key().forEach(column -> key.put(column.name(), row.get(column.name())));
    return Change.builder(definition.operationOnCurrentRow(), row)
        .trigger(definition.name())
        .table(definition.table().name())
        .key(Row.of(key))
        .build();
  }
}
