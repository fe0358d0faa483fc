package io.afterword.webhook;

import io.afterword.Outcome;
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
  /** What it reads of its call's reply. With nothing, any 2xx reply will do, in any format. */
  Stream<ReplyPath> paths() {
    return Stream.concat(
        columns.stream().map(ColumnMapping::path),
        Placeholder.among(templates(), Placeholder.FromReply.class)
            .filter(Placeholder.FromReply::isOwn)
            .map(Placeholder.FromReply::path));
  }

  Stream<Template> templates() {
    return statements.stream().map(SqlStatement::template);
  }

  /** The values of one step's reply that its statements store. */
  Stream<ReplyAssignment> assignmentsOf(String step) {
    return statements.stream()
        .flatMap(SqlStatement::replyAssignments)
        .filter(each -> each.source().step().equals(step));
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

  /**
   * @throws EarlyOutcome if the reply lacks a value, or has one that no column could hold
   */
  Outcome outcome(TemplateValues values) {
    return statements.isEmpty()
        ? update(values.reply(TemplateValues.OWN_REPLY))
        : Outcome.transaction(
            new StatementWork(statements.stream().map(each -> each.bind(values)).toList()));
  }

  private Outcome update(ReplyValues reply) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (ColumnMapping column : columns) {
      JsonNode node = reply.at(column.path());
      if (!node.isMissingNode()) {
        values.put(column.name(), column.value(node));
      } else if (column.whenMissing() == WhenMissing.CLEAR) {
        values.put(column.name(), null);
      } else if (column.whenMissing() == WhenMissing.FAIL) {
        throw column.path().missing("column " + column.name());
      }
    }
    return values.isEmpty() ? Outcome.done() : new Outcome.Update(values, null);
  }
}
