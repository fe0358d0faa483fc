package io.afterword.server.config;

import io.afterword.core.AfterwordBuilder;
import io.afterword.core.ClusterSettings;
import io.afterword.core.StartupException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A whole file, read. */
public final class Configuration {
  /** Connections for the journal, heartbeats, jobs and the dashboard. */
  private static final int SPARE_CONNECTIONS = 12;

  private static final int USUAL_CONNECTIONS = 4;
  private static final Pattern SUBJECT = Pattern.compile("(?s)trigger (\\S+): (.*)");
  private static final Pattern JAVA_NAME =
      Pattern.compile(
          "\\b(m(in|ax)Backoff|max(Depth|Wait)|latestOnly|orderBy|clearOnChange|installTimeout"
              + "|shutdownGrace|handlerSlots|key(File|Password)|bind(Host|Port))\\b");

  final Section root;
  final DatabaseAccess database;
  final int poolSize;
  final boolean runDdl;
  final Steps<AfterwordBuilder> engine = new Steps<>();
  final Map<String, TriggerBlock> triggers = new LinkedHashMap<>();
  final MessagingBlocks messaging;
  final HttpBlock http;
  final ListenerBlock callbacks;
  final TracingBlock tracing;

  Configuration(Section root) {
    this.root = root;
    database = DatabaseAccess.read(root.section("database"));
    Optional<Integer> connections = root.integer("connections");
    callbacks = new ListenerBlock(root);
    poolSize =
        Math.max(USUAL_CONNECTIONS, connections.orElse(0))
            + SPARE_CONNECTIONS
            + callbacks.connections();
    runDdl = root.flag("run-ddl").orElse(true);
    engine.add(connections, AfterwordBuilder::connections);
    engine.add(Optional.of(runDdl), AfterwordBuilder::runDdl);
    engine.add(root.duration("install-timeout"), AfterwordBuilder::installTimeout);
    engine.add(root.duration("shutdown-grace"), AfterwordBuilder::shutdownGrace);
    engine.add(root.integer("handler-slots"), AfterwordBuilder::handlerSlots);
    engine.add(cluster(root.section("cluster")), AfterwordBuilder::cluster);
    http = new HttpBlock(root);
    tracing = new TracingBlock(root.section("tracing"));
    Section blocks = root.section("triggers");
    blocks
        .names()
        .forEach(name -> triggers.put(name, new TriggerBlock(name, blocks.section(name))));
    messaging = new MessagingBlocks(root);
    root.check(
        !names().isEmpty(),
        "triggers",
        "expected at least one trigger, queue or stream, found none");
  }

  private static Optional<ClusterSettings> cluster(Section cluster) {
    Steps<ClusterSettings> steps = new Steps<>();
    steps.add(cluster.text("host"), ClusterSettings::host);
    steps.add(cluster.port("port"), ClusterSettings::port);
    steps.add(cluster.text("bind-host"), ClusterSettings::bindHost);
    steps.add(cluster.port("bind-port"), ClusterSettings::bindPort);
    steps.add(cluster.file("key-file"), ClusterSettings::keyFile);
    steps.add(
        SecretKeys.changing(cluster, "key-password").map(Supplier::get),
        ClusterSettings::keyPassword);
    if (!cluster.isEmpty()) {
      cluster.require("enabled", "true or false");
    }
    return cluster
        .flag("enabled")
        .filter(on -> on)
        .map(on -> steps.applyTo(ClusterSettings.defaults()));
  }

  /** Its triggers, queues and streams. */
  public List<String> names() {
    return Stream.concat(triggers.keySet().stream(), messaging.names().stream()).toList();
  }

  /** The handlers of its triggers and subscribers, by trigger. */
  Map<String, Action> actions() {
    Map<String, Action> actions = new HashMap<>(messaging.actions);
    triggers.forEach((name, block) -> actions.put(name, block.action()));
    return actions;
  }

  /** The name that a trigger had before; empty if it says none. */
  String formerName(String trigger) {
    TriggerBlock block = triggers.get(trigger);
    return block == null ? "" : block.formerName();
  }

  /** What start-up refused, in the file's words and by its lines. */
  BadFileException refusal(StartupException refused) {
    return new BadFileException(refused.problems().stream().map(this::locate).toList());
  }

  private String locate(String problem) {
    String text =
        JAVA_NAME
            .matcher(problem)
            .replaceAll(name -> name.group().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT))
            .replaceAll("(: |from )writes\\b", "$1write-back")
            .replace("needs a BatchHandler", "needs a webhook")
            .replaceAll("plan\\(\\) or |\\(conn=\\d+\\) ", "");
    Matcher subject = SUBJECT.matcher(text);
    if (!subject.matches()) {
      return root.locate(text);
    }
    String name = subject.group(1);
    Optional<Section> section =
        triggers.containsKey(name)
            ? Optional.of(root.section("triggers").section(name))
            : messaging.sectionOf(name);
    return section.map(found -> found.locate(subject.group(2))).orElseGet(() -> root.locate(text));
  }
}
