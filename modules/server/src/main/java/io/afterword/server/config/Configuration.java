package io.afterword.server.config;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.StartupException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;

/** A whole file, read. Closing it closes its handlers' connections. */
public final class Configuration implements AutoCloseable {
  /** Connections for the journal, heartbeats, jobs and the dashboard. */
  private static final int SPARE_CONNECTIONS = 12;

  private static final Pattern SUBJECT = Pattern.compile("(?s)trigger (\\S+): (.*)");
  private static final Pattern JAVA_NAME =
      Pattern.compile(
          "\\b(m(in|ax)Backoff|maxDepth|maxWait|latestOnly|orderBy|clearOnChange|installTimeout|shutdownGrace|handlerSlots|key(File|Password)|bind(Host|Port))\\b");

  private final Section root;
  private final DatabaseAccess database;
  private final Optional<Integer> connections;
  private final List<Consumer<AfterwordBuilder>> engine = new ArrayList<>();
  private final Map<String, TriggerBlock> triggers = new LinkedHashMap<>();

  Configuration(Section root) {
    this.root = root;
    database = DatabaseAccess.read(root.section("database"));
    connections = root.integer("connections");
    set(connections, AfterwordBuilder::connections);
    set(root.flag("run-ddl"), AfterwordBuilder::runDdl);
    set(root.duration("install-timeout"), AfterwordBuilder::installTimeout);
    set(root.duration("shutdown-grace"), AfterwordBuilder::shutdownGrace);
    Section http = root.section("http");
    http.text("host");
    http.port("port");
    set(root.integer("handler-slots"), AfterwordBuilder::handlerSlots);
    set(ClusterBlock.read(root.section("cluster")), AfterwordBuilder::cluster);
    Section blocks = root.section("triggers");
    for (String name : blocks.names()) {
      triggers.put(name, new TriggerBlock(name, blocks.section(name), Map::of));
    }
    root.check(!triggers.isEmpty(), "triggers", "expected at least one trigger, found none");
  }

  public HikariDataSource openPool() {
    return database.open(Math.max(0, connections.orElse(0)) + SPARE_CONNECTIONS);
  }

  public List<String> triggerNames() {
    return List.copyOf(triggers.keySet());
  }

  /** Gives a step the engine's builder, and reports what start-up refuses by the file's lines. */
  public <T> T withBuilder(DataSource pool, Function<AfterwordBuilder, T> step) {
    AfterwordBuilder builder = Afterword.builder(pool).shutdownHook(false);
    engine.forEach(setting -> setting.accept(builder));
    Tables tables = new Tables(pool);
    triggers.values().forEach(trigger -> trigger.addTo(builder, tables));
    root.finish();
    try {
      return step.apply(builder);
    } catch (StartupException e) {
      throw new BadFileException(e.problems().stream().map(this::locate).toList());
    }
  }

  @Override
  public void close() {
    triggers.values().forEach(TriggerBlock::close);
  }

  private String locate(String problem) {
    String text =
        JAVA_NAME
            .matcher(problem)
            .replaceAll(name -> name.group().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT))
            .replaceAll("(: |from )writes\\b", "$1write-back")
            .replace("needs a BatchHandler", "needs a webhook")
            .replace("plan() or ", "");
    Matcher subject = SUBJECT.matcher(text);
    return subject.matches() && triggers.containsKey(subject.group(1))
        ? root.section("triggers").section(subject.group(1)).locate(subject.group(2))
        : root.locate(text);
  }

  private <T> void set(Optional<T> value, BiConsumer<AfterwordBuilder, T> setter) {
    value.ifPresent(given -> engine.add(builder -> setter.accept(builder, given)));
  }
}
