package io.afterword.server;

import io.afterword.core.ClusterKeys;
import io.afterword.server.config.Deployment;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The commands that check and install what a file describes. */
final class SetupCommands {
  private SetupCommands() {}

  abstract static class OnFile extends Subcommand {
    @Mixin FileOption config = new FileOption();

    abstract void run(Deployment deployment);

    @Override
    public void run() {
      Deployment.with(config.file(terminal()).configuration(), this::run);
    }
  }

  @Command(
      name = "check",
      description = "Check the file against the database. Changes nothing.",
      footer = "  afterword check --config shop.conf")
  static final class Check extends OnFile {
    @Override
    void run(Deployment deployment) {
      deployment.check().forEach(warning -> out().println("Warning: " + warning));
      out().println("OK: " + String.join(", ", deployment.names()));
    }
  }

  @Command(
      name = "plan",
      description = "Print the DDL that install would run. Changes nothing.",
      footer = "  afterword plan --config shop.conf | mariadb shop")
  static final class Plan extends OnFile {
    @Override
    void run(Deployment deployment) {
      out().print(deployment.plan());
    }
  }

  @Command(
      name = "install",
      description = "Start capturing changes, without handling any yet.",
      footer = "  afterword install --config shop.conf")
  static final class Install extends OnFile {
    @Override
    void run(Deployment deployment) {
      deployment.install();
      out().println("Installed: " + String.join(", ", deployment.names()));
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
      Path file = ClusterKeys.create(directory);
      out().println("Wrote " + file + ". Copy it to every node, and name it in cluster.key-file.");
    }
  }
}
