package io.afterword.server;

import io.afterword.server.config.ConfigFile;
import java.nio.file.Path;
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
    Path path =
        given != null
            ? given
            : Path.of(terminal.variable("AFTERWORD_CONFIG").orElse("afterword.conf"));
    return new ConfigFile(path, terminal.environment());
  }
}
