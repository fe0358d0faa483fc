package io.afterword.server;

import io.afterword.server.config.DatabaseAccess;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Reaches a database with no file. */
final class UrlOption {
  static final String PASSWORD = "DB_PASSWORD";

  @Option(
      names = "--url",
      paramLabel = "JDBC_URL",
      description = "The database, in place of a file. The password is read from $DB_PASSWORD.")
  @Nullable String url;

  @Option(names = "--user", paramLabel = "NAME", description = "The account for --url.")
  @Nullable String user;

  Optional<DatabaseAccess> access(Terminal terminal) {
    if (url == null && user != null) {
      throw Failure.badInput("--user goes with --url; a file names its own user");
    }
    try {
      return Optional.ofNullable(url)
          .map(given -> new DatabaseAccess(given, user, terminal.variable(PASSWORD).orElse(null)));
    } catch (IllegalArgumentException e) {
      throw Failure.badInput("--url: " + e.getMessage());
    }
  }
}
