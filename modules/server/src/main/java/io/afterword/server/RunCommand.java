package io.afterword.server;

import io.afterword.server.config.Deployment;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;

@Command(
    name = "run",
    description = "Install what is missing, and handle changes until SIGTERM or Ctrl-C.",
    footer = "  DB_PASSWORD=... afterword run --config shop.conf")
final class RunCommand extends SetupCommands.OnFile {
  private final CompletableFuture<Boolean> stopRequested = new CompletableFuture<>();
  private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

  @Override
  public void run() {
    try {
      super.run();
    } catch (RuntimeException e) {
      stopped.completeExceptionally(e);
      throw e;
    }
    log().info("Stopped");
    stopped.complete(true);
  }

  @Override
  void run(Deployment deployment) {
    String dashboard = deployment.start().map(url -> "; dashboard at " + url).orElse("");
    terminal().onStop().accept(this::stop);
    log().info("Afterword is ready: {}{}", String.join(", ", deployment.names()), dashboard);
    stopRequested.join();
    log().info("Stopping; calls in progress may finish first");
  }

  private void stop() {
    stopRequested.complete(true);
    stopped.join();
  }

  /** Not a field, since every command is made for the help, which needs no logging. */
  private static Logger log() {
    return LoggerFactory.getLogger(RunCommand.class);
  }
}
