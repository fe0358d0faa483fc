package io.afterword.server.config;

import io.afterword.core.AfterwordBuilder;
import io.afterword.core.TriggerSettings;
import io.afterword.core.spi.Tables;
import io.afterword.messaging.ChangeStream;
import io.afterword.messaging.MessageFormat;
import io.afterword.messaging.MessageQueue;
import io.afterword.messaging.Messaging;
import io.afterword.messaging.Subscriber;
import io.afterword.webhook.AlertWebhook;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The blocks under {@code queues} and {@code streams}. */
final class MessagingBlocks {
  private enum Format {
    TEXT,
    JSON,
    XML
  }

  private static final Set<String> MESSAGE_COLUMNS =
      Set.of("id", "body", "ordering_key", "priority", "sent_at", "due_at", "expires_at");

  private final List<MessageQueue> queues = new ArrayList<>();
  private final Map<ChangeStream, Section> streams = new LinkedHashMap<>();
  private final Map<String, Section> byTrigger = new HashMap<>();

  /** The subscribers' handlers, by the names of their triggers. */
  final Map<String, Action> actions = new HashMap<>();

  private final List<AlertWebhook> alerts = new ArrayList<>();
  private final List<String> names = new ArrayList<>();

  /** The queues with a subscriber, and the streams with a task. */
  private final Set<String> active = new HashSet<>();

  MessagingBlocks(Section root) {
    Section queueBlocks = root.section("queues");
    queueBlocks.names().forEach(name -> readQueue(name, queueBlocks.section(name)));
    Section streamBlocks = root.section("streams");
    streamBlocks.names().forEach(name -> readStream(name, streamBlocks.section(name)));
  }

  private void readQueue(String name, Section section) {
    names.add(label("queue", name));
    Steps<MessageQueue> steps = new Steps<>();
    steps.add(Optional.of(format(section)), MessageQueue::format);
    Optional<Duration> retention = section.duration("retention");
    Section blocks = section.section("subscribers");
    for (String subscriber : blocks.names()) {
      active.add(label("queue", name));
      String trigger = (name + "-" + subscriber).toLowerCase(Locale.ROOT);
      byTrigger.put(trigger, blocks.section(subscriber));
      steps.add(
          subscriber(subscriber, trigger, blocks.section(subscriber)), MessageQueue::subscriber);
    }
    steps.add(retention, MessageQueue::retention);
    section.apply("", () -> queues.add(steps.applyTo(MessageQueue.named(name))));
  }

  private static MessageFormat format(Section section) {
    Optional<Format> format = section.choice("format", Format.class);
    Optional<Path> schema = section.file("schema");
    if (schema.isPresent()) {
      section.check(
          format.orElse(Format.XML) == Format.XML, "schema", "an XML Schema needs format = xml");
      return section
          .attempt("schema", () -> MessageFormat.xmlSchema(schema.get()))
          .orElse(MessageFormat.xml());
    }
    return switch (format.orElse(Format.TEXT)) {
      case TEXT -> MessageFormat.text();
      case JSON -> MessageFormat.json();
      case XML -> MessageFormat.xml();
    };
  }

  private Optional<Subscriber> subscriber(String name, String trigger, Section section) {
    Steps<Subscriber> steps = new Steps<>();
    steps.add(section.text("when"), Subscriber::when);
    steps.add(section.flag("repeatable"), Subscriber::repeatable);
    steps.add(Optional.of(Tuning.read(section)), Subscriber::settings);
    Optional<AlertWebhook> alert = WebhookBlock.alertOf(section);
    alert.ifPresent(alerts::add);
    steps.add(alert, Subscriber::alert);
    Optional<Action> action = Action.read(section);
    action.ifPresent(handler -> actions.put(trigger, handler));
    action.ifPresent(handler -> checkColumns(section, handler));
    return action.flatMap(
        given ->
            section.attempt(
                "", () -> steps.applyTo(Subscriber.withHandler(name, given.handler()))));
  }

  private static void checkColumns(Section section, Action handler) {
    section.check(
        handler.writes().isEmpty(),
        "",
        "a message has no columns to write back to; use sql for another table");
    for (String column : handler.reads()) {
      if (!MESSAGE_COLUMNS.contains(column.toLowerCase(Locale.ROOT))) {
        String advice = Problems.suggestion(column, new TreeSet<>(MESSAGE_COLUMNS));
        section.problem("", "a message has no column " + column + "; " + advice);
      }
    }
  }

  private void readStream(String name, Section section) {
    names.add(label("stream", name));
    byTrigger.put(name.toLowerCase(Locale.ROOT) + "-task", section);
    String table = section.text("table", "the name of a table");
    Steps<ChangeStream> steps = new Steps<>();
    steps.add(section.flag("append-only"), ChangeStream::appendOnly);
    steps.add(section.flag("existing-rows"), ChangeStream::existingRows);
    String[] gaps = section.texts("accept-gaps").toArray(String[]::new);
    List<String> task = section.texts("task");
    if (!task.isEmpty()) {
      active.add(label("stream", name));
    }
    TriggerSettings settings = Tuning.read(section);
    steps.add(stream -> stream.acceptGaps(gaps).settings(settings));
    steps.add(stream -> section.has("task") ? stream.task(task) : stream);
    section.apply("", () -> streams.put(steps.applyTo(ChangeStream.named(name, table)), section));
  }

  void checkTables(Tables tables) {
    for (Section section : streams.values()) {
      String table = section.text("table").orElseThrow();
      section.check(
          tables.named(table).isPresent(),
          "table",
          "table " + table + " does not exist, or the account has no rights on it");
    }
  }

  void create(Messaging messaging) {
    queues.forEach(messaging.queues()::create);
    streams.keySet().forEach(messaging.streams()::create);
  }

  /** Attaches those that exist, and returns the names of the others. */
  List<String> attach(Messaging messaging, AfterwordBuilder builder) {
    List<String> absent = new ArrayList<>();
    for (MessageQueue queue : queues) {
      if (messaging.queues().exists(queue.name())) {
        messaging.queues().attach(queue, builder);
      } else {
        absent.add(label("queue", queue.name()));
      }
    }
    for (ChangeStream stream : streams.keySet()) {
      if (messaging.streams().exists(stream.name())) {
        messaging.streams().attach(stream, builder);
      } else {
        absent.add(label("stream", stream.name()));
      }
    }
    return absent;
  }

  /** What is wrong with the streams that exist, such as a dropped definer. */
  List<String> streamProblems(Messaging messaging) {
    return streams.keySet().stream()
        .map(ChangeStream::name)
        .filter(messaging.streams()::exists)
        .map(messaging.streams()::status)
        .filter(status -> status.problem() != null)
        .map(status -> label("stream", status.name()) + ": " + status.problem())
        .toList();
  }

  /** Whether any but these gives an engine work. */
  boolean hasTriggers(List<String> absent) {
    return !new HashSet<>(absent).containsAll(active);
  }

  private static String label(String kind, String name) {
    return kind + " " + name.toLowerCase(Locale.ROOT);
  }

  List<String> names() {
    return names;
  }

  Optional<Section> sectionOf(String trigger) {
    return Optional.ofNullable(byTrigger.get(trigger));
  }

  void close() {
    actions.values().forEach(Action::close);
    alerts.forEach(AlertWebhook::close);
  }
}
