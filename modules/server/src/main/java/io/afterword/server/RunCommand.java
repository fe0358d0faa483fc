package io.afterword.server;

import io.afterword.server.config.Deployment;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "run",
    description = "Install what is missing, and handle changes until SIGTERM or Ctrl-C.",
    footer = "  DB_PASSWORD=... afterword run --config shop.conf")
final class RunCommand extends Subcommand {
  @Mixin FileOption config = new FileOption();

  @Override
  public void run() {
    Logger log = LoggerFactory.getLogger(RunCommand.class);
    CompletableFuture<Boolean> stopRequested = new CompletableFuture<>();
    CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    try (Deployment deployment = new Deployment(config.file(terminal()).configuration())) {
      Optional<URI> dashboard = deployment.start();
      terminal()
          .onStop()
          .accept(
              () -> {
                stopRequested.complete(true);
                stopped.join();
              });
      log.info(
          "Afterword is ready: {}{}",
          String.join(", ", deployment.names()),
          dashboard.map(url -> "; dashboard at " + url).orElse(""));
      stopRequested.join();
      log.info("Stopping; calls in progress may finish first");
    } catch (RuntimeException e) {
      stopped.completeExceptionally(e);
      throw e;
    }
    log.info("Stopped");
    stopped.complete(true);
  }
}
