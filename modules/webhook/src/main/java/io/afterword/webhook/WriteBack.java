package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.SqlWork;
import io.afterword.core.spi.shared.Destination;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Turns a reply, or one item of a batch's reply, into an outcome: by columns or by statements. */
record WriteBack(List<ColumnMapping> columns, List<SqlStatement> statements) {
  /** If not, any 2xx reply will do, JSON or not. */
  boolean readsReply() {
    return !columns.isEmpty() || templates().anyMatch(Template::readsReply);
  }

  Stream<Template> templates() {
    return statements.stream().map(SqlStatement::template);
  }

  Set<String> writes() {
    Set<String> names = new LinkedHashSet<>();
    columns.forEach(column -> names.add(column.name()));
    return Collections.unmodifiableSet(names);
  }

  void checkTable(List<Destination> table, Consumer<String> problems) {
    for (ColumnMapping column : columns) {
      table.stream()
          .filter(found -> found.name().equalsIgnoreCase(column.name()))
          .forEach(found -> column.check(found, problems));
    }
  }

  Outcome outcome(Change<Row> change, JsonNode reply) {
    try {
      return statements.isEmpty() ? update(reply) : transaction(change, reply);
    } catch (EarlyOutcome early) {
      return early.outcome();
    }
  }

  private Outcome update(JsonNode reply) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (ColumnMapping column : columns) {
      JsonNode node = reply.at(column.pointer());
      if (!node.isMissingNode()) {
        values.put(column.name(), column.value(node));
      } else if (column.whenMissing() == WhenMissing.CLEAR) {
        values.put(column.name(), null);
      } else if (column.whenMissing() == WhenMissing.FAIL) {
        return Outcome.fail(
            "The reply has no value at \"" + column.pointer() + "\" for column " + column.name());
      }
    }
    return values.isEmpty() ? Outcome.done() : new Outcome.Update(values, null);
  }

  private Outcome transaction(Change<Row> change, JsonNode reply) {
    List<SqlWork> bound = statements.stream().map(each -> each.bind(change, reply)).toList();
    return Outcome.transaction(
        connection -> {
          for (SqlWork work : bound) {
            work.run(connection);
          }
        });
  }
}
