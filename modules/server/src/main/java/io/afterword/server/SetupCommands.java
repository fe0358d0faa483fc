package io.afterword.server;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.ClusterKeys;
import io.afterword.server.config.Configuration;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The commands that check, install and run what a file describes. */
final class SetupCommands {
  private SetupCommands() {}

  abstract static class OnFile extends Subcommand {
    @Mixin FileOption config = new FileOption();

    abstract void run(AfterwordBuilder builder, List<String> names);

    @Override
    public void run() {
      try (Configuration configuration = config.file(terminal()).configuration();
          HikariDataSource pool = configuration.openPool()) {
        configuration.withBuilder(
            pool,
            builder -> {
              run(builder, configuration.triggerNames());
              return builder;
            });
      }
    }
  }

  @Command(
      name = "check",
      description = "Check the file against the database. Changes nothing.",
      footer = "  afterword check --config shop.conf")
  static final class Check extends OnFile {
    @Override
    void run(AfterwordBuilder builder, List<String> names) {
      builder.check().forEach(warning -> out().println("Warning: " + warning));
      out().println("OK: " + String.join(", ", names));
    }
  }

  @Command(
      name = "plan",
      description = "Print the DDL that install would run. Changes nothing.",
      footer = "  afterword plan --config shop.conf | mariadb shop")
  static final class Plan extends OnFile {
    @Override
    void run(AfterwordBuilder builder, List<String> names) {
      out().print(builder.plan());
    }
  }

  @Command(
      name = "install",
      description = "Start capturing changes, without handling any yet.",
      footer = "  afterword install --config shop.conf")
  static final class Install extends OnFile {
    @Override
    void run(AfterwordBuilder builder, List<String> names) {
      builder.install();
      out().println("Installed: " + String.join(", ", names));
    }
  }

  @Command(
      name = "cluster-keys",
      description = "Make the key with which a cluster's nodes recognise each other.",
      footer = "  afterword cluster-keys /etc/afterword")
  @SuppressWarnings("NullAway.Init")
  static final class Keys extends Subcommand {
    @Parameters(paramLabel = "DIR", description = "Where to write cluster.p12.")
    Path directory;

    @Override
    public void run() {
      out()
          .println(
              "Wrote "
                  + ClusterKeys.create(directory)
                  + ". Copy it to every node, and name it in cluster.key-file.");
    }
  }

  @Command(
      name = "run",
      description = "Install what is missing, and handle changes until SIGTERM or Ctrl-C.",
      footer = "  DB_PASSWORD=... afterword run --config shop.conf")
  static final class Run extends Subcommand {
    @Mixin FileOption config = new FileOption();

    @Override
    public void run() {
      Configuration configuration = config.file(terminal()).configuration();
      Server server = Server.start(configuration);
      CompletableFuture<Boolean> stopped = new CompletableFuture<>();
      terminal()
          .onStop()
          .accept(
              () -> {
                server.stop();
                stopped.complete(true);
              });
      server.announce(configuration);
      stopped.join();
    }
  }
}
