package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The standalone server's configuration for the job of {@link Sums}. */
final class ServerFile {
  static final String PLAIN =
      """
      webhook { url = "http://127.0.0.1:%d/", write-back { total = "/total" } }""";

  /** The service gets {@code b} from {@link #TERMS}, so a wrong lookup makes a wrong total. */
  static final String LOOKUP =
      """
      lookups { term = "SELECT amount FROM terms WHERE id = {{b}}" }
      webhook {
        url = "http://127.0.0.1:%d/"
        body { new { id = "{{id}}", a = "{{a}}", b = "{{lookup.term.amount}}" } }
        write-back { total = "/total" }
      }""";

  static final String XML_REPLY =
      """
      webhook { url = "http://127.0.0.1:%d/soap", write-back { total { xpath = "//AddResult" } } }""";

  static final String TERMS =
      "CREATE TABLE terms (PRIMARY KEY (id)) SELECT seq AS id, seq AS amount FROM seq_0_to_976";

  private ServerFile() {}

  /** Writes a temporary file and returns its path. */
  static String write(TestDatabase database, int servicePort) throws IOException {
    return write(database, servicePort, PLAIN);
  }

  /** The same with another of the handlers above. */
  static String write(TestDatabase database, int servicePort, String handler) throws IOException {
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
            %s
          }
        }
        """
            .formatted(database.url(), handler.formatted(servicePort)));
    return file.toString();
  }
}
