package io.afterword.acceptance;

import io.afterword.acceptance.StandInService.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Notes what happens in a run, and saves it with the logs and the database if the run fails. */
final class Evidence {
  /** The project's folder. */
  static final Path ROOT = Path.of(System.getProperty("afterword.root", "")).toAbsolutePath();

  private final List<String> events = new CopyOnWriteArrayList<>();

  void note(String event) {
    events.add("%1$tT.%1$tL %2$s".formatted(System.currentTimeMillis(), event));
  }

  /** Returns the new folder that holds it. */
  Path save(Scene scene, Instances instances, Servers servers) throws IOException {
    Path target = Files.createDirectories(ROOT.resolve("modules/acceptance/target"));
    Path folder = Files.createTempDirectory(target, "chaos-");
    Files.write(folder.resolve("events.log"), events);
    List<String> logs = instances.logs();
    for (int i = 0; i < logs.size(); i++) {
      Files.writeString(folder.resolve("instance-" + (i + 1) + ".log"), logs.get(i));
    }
    Files.write(
        folder.resolve("calls.log"), scene.service().calls().stream().map(Call::toString).toList());
    try {
      Files.writeString(folder.resolve("database.sql"), servers.dump());
    } catch (IllegalStateException e) {
      Files.writeString(folder.resolve("no-database.log"), e.toString());
    }
    return folder;
  }
}
