package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The standalone server's configuration for the job of {@link Sums}. */
final class ServerFile {
  private ServerFile() {}

  /** Writes a temporary file and returns its path. */
  static String write(TestDatabase database, int servicePort) throws IOException {
    Path file = Files.createTempFile("afterword", ".conf");
    file.toFile().deleteOnExit();
    Files.writeString(
        file,
        """
        afterword {
          database { url = "%s", user = root }
          http { host = "127.0.0.1", port = 0 }
          triggers.sums {
            table = sums
            on = [insert, update]
            watch = [a, b]
            repeatable = true
            webhook { url = "http://127.0.0.1:%d/", write-back { total = "/total" } }
          }
        }
        """
            .formatted(database.url(), servicePort));
    return file.toString();
  }
}
