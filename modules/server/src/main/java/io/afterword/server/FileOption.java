package io.afterword.server;

import static java.util.Objects.requireNonNullElse;

import io.afterword.server.config.ConfigFile;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Finds the configuration file. */
final class FileOption {
  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      description = "The configuration. Default: $AFTERWORD_CONFIG, or afterword.conf.")
  @Nullable Path given;

  ConfigFile file(Terminal terminal) {
    Map<String, String> environment = terminal.environment();
    Path usual = Path.of(environment.getOrDefault("AFTERWORD_CONFIG", "afterword.conf"));
    return new ConfigFile(requireNonNullElse(given, usual), environment);
  }
}
