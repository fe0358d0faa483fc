package io.afterword.core;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import akka.actor.ActorSystem;
import com.typesafe.config.ConfigFactory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The engine as a guest in someone's JVM. */
class EmbeddingTest extends EngineCase {
  @Test
  void theApplicationsAkkaSettingsNeitherReachTheEngineNorChange() {
    System.setProperty("akka.persistence.journal.plugin", "the.applications.own");
    closing(() -> System.clearProperty("akka.persistence.journal.plugin"));
    closing(ConfigFactory::invalidateCaches);
    ConfigFactory.invalidateCaches();
    start(sums().handle(this::add));
    insert(1, 1, 1);
    drain();
    assertThat(totals()).containsExactly("2");

    ActorSystem own = ActorSystem.create("application");
    closing(own::terminate);
    assertThat(own.settings().config().getString("akka.persistence.journal.plugin"))
        .isEqualTo("the.applications.own");
    assertThat(own.settings().config().getBoolean("akka.daemonic")).isFalse();
  }

  @Test
  void noPortIsOpenedAndNoThreadOutlivesTheEngine() throws Exception {
    Set<String> before = listeningSockets();
    start(sums().handle(this::add));
    insert(1, 1, 1);
    drain();
    assertThat(listeningSockets()).isEqualTo(before);
    engine.close();
    eventually(
        () ->
            assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .noneMatch(name -> name.startsWith("afterword-") && !name.contains("handler")));
  }

  /** This process's sockets in state LISTEN, as Linux lists them. */
  private static Set<String> listeningSockets() throws IOException {
    Set<String> listening = new HashSet<>();
    for (String table : List.of("tcp", "tcp6")) {
      Path file = Path.of("/proc/self/net", table);
      for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
        String[] fields = line.strip().split("\\s+");
        if (fields[3].equals("0A")) {
          listening.add("socket:[" + fields[9] + "]");
        }
      }
    }
    Set<String> ours = new HashSet<>();
    for (File descriptor :
        requireNonNull(new File("/proc/self/fd").listFiles(), "this test needs Linux")) {
      ours.add(descriptor.getCanonicalFile().getName());
    }
    listening.retainAll(ours);
    return listening;
  }
}
