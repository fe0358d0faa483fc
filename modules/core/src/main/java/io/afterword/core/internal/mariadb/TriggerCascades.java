package io.afterword.core.internal.mariadb;

import io.afterword.Operation;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Says what cascades mean to a trigger. */
final class TriggerCascades {
  private TriggerCascades() {}

  static Cascades of(Definition definition) {
    Map<Operation, String> bodies = new EnumMap<>(Operation.class);
    for (Operation operation : definition.hooks()) {
      if (operation != Operation.INSERT) {
        bodies.put(operation, HookBody.after(operation, definition));
      }
    }
    Map<Column, String> uncapturable = new HashMap<>();
    if (definition.declaration().has(Declaration.Option.CLEAR_ON_CHANGE)) {
      for (Column column : definition.watch()) {
        uncapturable.put(
            column, "clearOnChange cannot clear results when a cascade sets " + column.name());
      }
    }
    return new Cascades(
        new Cascades.Owner(
            definition.firstName(),
            definition.table(),
            bodies,
            noticed(definition),
            uncapturable,
            definition.declaration().acceptedGaps()));
  }

  /** The columns whose change can fire the trigger, or decide about a result. */
  private static List<Column> noticed(Definition definition) {
    List<Column> columns = new ArrayList<>(definition.table().key());
    columns.addAll(definition.watch());
    columns.addAll(definition.writes());
    columns.addAll(definition.orderedBy());
    SqlExpression condition = definition.when();
    if (condition != null && definition.fires(Operation.UPDATE)) {
      condition
          .references()
          .forEach(each -> definition.table().column(each.column()).ifPresent(columns::add));
    }
    return columns;
  }
}
