package io.afterword.server.config;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.spi.Tables;
import io.afterword.core.spi.Tables.Table;
import io.afterword.core.spi.shared.Destination;
import io.afterword.webhook.AlertWebhook;
import io.afterword.webhook.StatusColumns;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** One block under {@code triggers}. */
final class TriggerBlock {
  private static final String STATUS = "status-column";
  private static final String ERROR = "error-column";

  /** Where the database gives no length in characters, this many fit the smallest text type. */
  private static final int TINY_TEXT = 63;

  private final Section section;
  private final Trigger<Row> declared;
  private final TriggerSettings settings;
  private final Optional<Action> action;
  private final Optional<AlertWebhook> alert;
  private final StatusColumns status;
  private final Optional<String> errorColumn;
  private final Optional<String> counter;

  TriggerBlock(String name, Section section) {
    this.section = section;
    declared =
        Trigger.named(name)
            .formerly(section.text("formerly").orElse(""))
            .table(section.text("table", "the name of a table"))
            .on(
                section
                    .list("on", value -> Values.choice(value, Operation.class))
                    .toArray(Operation[]::new))
            .watch(array(section.texts("watch").stream()))
            .columns(array(section.texts("columns").stream()))
            .when(section.text("when").orElse(""))
            .acceptGaps(array(section.texts("accept-gaps").stream()))
            .overwrites(array(section.texts("overwrites").stream()))
            .repeatable(section.flag("repeatable").orElse(false));
    section.check(
        !section.has("on") || !section.texts("on").isEmpty(),
        "on",
        "expected insert, update or delete, found an empty list");
    settings = Tuning.read(section);
    status = readStatus();
    errorColumn = section.text(ERROR);
    counter = section.text("increments");
    action = Action.read(section);
    alert = WebhookBlock.alertOf(section);
  }

  private StatusColumns readStatus() {
    if (!section.has(STATUS)) {
      return StatusColumns.none();
    }
    boolean plain = !section.isBlock(STATUS);
    Section words = plain ? section : section.section(STATUS);
    return StatusColumns.none()
        .status(
            words.text(plain ? STATUS : "name", "a column"),
            plain ? "done" : words.text("done").orElse("done"),
            plain ? "failed" : words.text("failed").orElse("failed"));
  }

  Action action() {
    return action.orElseThrow();
  }

  String formerName() {
    return declared.formerName();
  }

  TriggerSettings settings() {
    return settings;
  }

  void addTo(AfterwordBuilder builder, Tables tables) {
    builder.trigger(complete(tables)).settings(declared.name(), settings);
  }

  /** Completes the trigger from its table, and notes what does not fit. */
  Trigger<Row> complete(Tables tables) {
    Action handler = action.orElseThrow();
    Optional<Table> table = tables.named(declared.table());
    table.ifPresent(found -> checkReads(found, handler));
    StatusColumns marks =
        table.flatMap(found -> errorColumn.map(name -> withError(found, name))).orElse(status);
    Set<String> written = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    written.addAll(handler.writes());
    for (String mark : marks.writes()) {
      section.check(
          written.add(mark),
          errorColumn.filter(mark::equals).isPresent() ? ERROR : STATUS,
          "column " + mark + " is written twice; give it one purpose");
    }
    Trigger<Row> trigger =
        declared
            .columns(
                array(Stream.concat(declared.extraColumns().stream(), handler.reads().stream())))
            .writes(array(written.stream()))
            .handler(handler.handler());
    if (!marks.writes().isEmpty()) {
      trigger = trigger.mapOutcome(marks::marked).onDeadLetter(marks::failed);
    }
    trigger = alert.map(trigger::alert).orElse(trigger);
    return counter.map(trigger::increments).orElse(trigger);
  }

  /** A column that only a placeholder names must not slip into the default body. */
  private void checkReads(Table table, Action handler) {
    Set<String> listed = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    listed.addAll(declared.watchedColumns());
    listed.addAll(declared.extraColumns());
    table.key().forEach(column -> listed.add(column.name()));
    String key = Action.KINDS.stream().filter(section::has).findFirst().orElseThrow();
    for (String name : handler.reads()) {
      if (column(table, key, name).isPresent() && handler.sendsRow()) {
        section.check(
            listed.contains(name) || listed.contains("*"),
            "columns",
            "a placeholder names column %s, and the default body sends every captured column; add it to columns, or give the webhook a body"
                .formatted(name));
      }
    }
  }

  private StatusColumns withError(Table table, String name) {
    return column(table, ERROR, name)
        .filter(
            column ->
                section.check(
                    column.javaType() == String.class,
                    ERROR,
                    "expected a text column, found " + column.type()))
        .map(column -> status.error(name, room(column), column.isNullable() ? null : ""))
        .orElse(status);
  }

  private static int room(Destination column) {
    if (column.length() > 0) {
      return (int) Math.min(column.length(), Integer.MAX_VALUE);
    }
    return column.type().equalsIgnoreCase("tinytext") ? TINY_TEXT : Integer.MAX_VALUE;
  }

  private Optional<Destination> column(Table table, String key, String name) {
    section.check(
        table.column(name).isPresent(),
        key,
        "table %s has no column %s; %s"
            .formatted(table.name(), name, Problems.suggestion(name, table.columnNames())));
    return table.column(name);
  }

  void close() {
    action.ifPresent(Action::close);
    alert.ifPresent(AlertWebhook::close);
  }

  private static String[] array(Stream<String> names) {
    return names.map(String::strip).toArray(String[]::new);
  }
}
