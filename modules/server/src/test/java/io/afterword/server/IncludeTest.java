package io.afterword.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IncludeTest extends ServerCase {
  private static final String TRIGGER = "triggers.extra { table = addresses, sql = \"DO 1\" }";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\"more.conf\"",
        "\"more\"",
        "file(\"more.conf\")",
        "required(\"more.conf\")",
        "required(file(\"./more.conf\"))"
      })
  void aFileBesideTheConfigurationIsIncluded(String target) throws IOException {
    save("more.conf", "\uFEFF" + TRIGGER + "\r\n");
    configure("include " + target);
    assertThat(afterword("plan").ok()).contains("extra");
  }

  @Test
  void anIncludedFileHasItsOwnFolderAndTheSameVariables() throws IOException {
    save("parts/all.conf", "include \"one.conf\"");
    save("parts/one.conf", "triggers.extra { table = ${TABLE}, sql = \"DO 1\", sql = ${?SQL} }");
    configure("include \"parts/all.conf\"");
    assertThat(afterword("check").refused(2))
        .contains("one.conf:1: the environment variable TABLE is not set");

    environment.put("TABLE", "addresses");
    environment.put("SQL", "UPDATE addresses SET note = 'seen' WHERE id = {{id}}");
    run();
    insert(1);
    awaitRows("addresses", "note = 'seen'", 1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          include "gone.conf"              | gone.conf, but there is no such file
          include file("gone.conf")        | gone.conf, but there is no such file
          include required("gone.conf")    | gone.conf, but there is no such file
          include "parts/*.conf"           | *.conf, but there is no such file
          include "shop.conf"              | shop.conf, which is already being read
          include classpath("more.conf")   | more.conf: include: expected a file
          include url("file:more.conf")    | more.conf: include: expected a file
          conections = 5                   | more.conf:1: conections: unknown key
          database.password = a:b          | more.conf:1: not valid HOCON
          database.password = "café"       | more.conf: expected UTF-8 text
          """)
  void aFaultInAnIncludedFileIsNamed(String line, String message) throws IOException {
    Files.writeString(folder.resolve("more.conf"), line, ISO_8859_1);
    configure("include \"more.conf\"");
    assertThat(afterword("check").refused(2)).contains(message);
  }

  private void save(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }
}
