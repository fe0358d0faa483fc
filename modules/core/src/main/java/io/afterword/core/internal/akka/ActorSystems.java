package io.afterword.core.internal.akka;

import akka.actor.BootstrapSetup;
import akka.actor.CoordinatedShutdown;
import akka.actor.setup.ActorSystemSetup;
import akka.actor.setup.Setup;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.Behavior;
import akka.persistence.Persistence;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigValueFactory;
import io.afterword.core.internal.dialect.Database;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Starts actor systems of our own, which no application.conf or system property reaches. */
final class ActorSystems {
  private static final String JOURNAL = "jdbc-journal.tables.event_journal";
  private static final String SNAPSHOT = "jdbc-snapshot-store.tables.snapshot";
  private static final String SERIALIZERS = "akka.actor.serializers";
  private static final String BINDINGS = "akka.actor.serialization-bindings";

  private ActorSystems() {}

  static <T> ActorSystem<T> start(
      Behavior<T> guardian, Database database, Config overrides, List<Setup> setups) {
    ClassLoader loader = ActorSystems.class.getClassLoader();
    Config config =
        overrides
            .withFallback(ConfigFactory.parseResources(ActorSystems.class, "akka.conf"))
            .withFallback(ConfigFactory.parseResources(loader, "reference.conf"))
            .resolve();
    if (config.getString("akka.actor.provider").equals("local")) {
      config = withoutRemoteSerializers(config);
    }
    ActorSystemSetup setup =
        ActorSystemSetup.create(
            BootstrapSetup.create(names(config, database).withFallback(config))
                .withClassloader(loader),
            new JournalConnections.Source(database));
    for (Setup extra : setups) {
      setup = setup.and(extra);
    }
    ActorSystem<T> system = ActorSystem.create(guardian, "afterword", setup);
    Persistence.get(system.classicSystem());
    return system;
  }

  /** Whether it ended in time. After a fatal error, a system may never report its end. */
  static boolean stop(ActorSystem<?> system, long seconds) {
    system.terminate();
    return system
        .getWhenTerminated()
        .thenApply(done -> true)
        .toCompletableFuture()
        .completeOnTimeout(false, seconds, TimeUnit.SECONDS)
        .join();
  }

  static boolean isEnding(ActorSystem<?> system) {
    return CoordinatedShutdown.get(system).getShutdownReason().isPresent();
  }

  /** Akka loads every serializer on the class path at start-up, with all its message classes. */
  private static Config withoutRemoteSerializers(Config config) {
    Map<String, Object> serializers = new HashMap<>(config.getObject(SERIALIZERS).unwrapped());
    serializers.values().removeIf(type -> type.toString().matches("akka\\.(cluster|remote)\\..*"));
    Map<String, Object> bindings = new HashMap<>(config.getObject(BINDINGS).unwrapped());
    bindings.values().retainAll(serializers.keySet());
    return config
        .withValue(SERIALIZERS, ConfigValueFactory.fromMap(serializers))
        .withValue(BINDINGS, ConfigValueFactory.fromMap(bindings));
  }

  /** The plugin quotes names, so it must spell them as the database stores them. */
  private static Config names(Config config, Database database) {
    Map<String, String> names = new HashMap<>();
    for (String table : List.of(JOURNAL, SNAPSHOT)) {
      for (var entry : config.getConfig(table).entrySet()) {
        String name = entry.getValue().unwrapped().toString();
        names.put(table + "." + entry.getKey(), database.fold(name));
      }
    }
    return ConfigFactory.parseMap(names);
  }
}
