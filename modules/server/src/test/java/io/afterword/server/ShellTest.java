package io.afterword.server;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What reaches the program from a shell whose locale is C, as under cron or in a container. */
class ShellTest extends ServerCase {
  private static final String PRELUDE =
      """
      utf8=$(printf 'Jos\\303\\251'); latin1=$(printf 'Jos\\351')
      afterword() { "$LAUNCHER" "$@"; }
      jar() { "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -jar "$AFTERWORD_JAR" "$@"; }
      """;

  /** A jar that runs this build's classes. */
  @BeforeEach
  void writeJar() throws IOException {
    Manifest manifest = new Manifest();
    Attributes attributes = manifest.getMainAttributes();
    attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
    attributes.put(Attributes.Name.MAIN_CLASS, Cli.class.getName());
    attributes.put(
        Attributes.Name.CLASS_PATH,
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> Path.of(entry).toUri().toString())
            .collect(joining(" ")));
    new JarOutputStream(Files.newOutputStream(folder.resolve("cli.jar")), manifest).close();
  }

  @Test
  void aFileNamedWithoutAFolderIncludesItsNeighbours() throws Exception {
    Files.writeString(
        folder.resolve("more.conf"), "triggers.extra { table = addresses, sql = \"DO 1\" }");
    configure("include \"more.conf\"");
    Files.move(file(), folder.resolve("afterword.conf"));
    assertThat(shell("afterword plan").ok()).contains("extra");
  }

  @Test
  void accentsArriveFromArgumentsInputAndVariables() throws Exception {
    db.execute("CREATE TABLE archive (body TEXT) CHARSET utf8mb4");
    configure("queues.q.subscribers.archive.sql = \"INSERT INTO archive VALUES ({{body}})\"");
    run();
    shell(
            """
            cp shop.conf "$utf8.conf" && export AFTERWORD_CONFIG="$utf8.conf" &&
            afterword queues send q "$utf8" && printf %s "$utf8" | jar queues send q - -c shop.conf""")
        .ok();
    awaitRows("archive", "HEX(body) = '4A6F73C3A9'", 2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          echo "$latin1" | afterword queues send q - -c shop.conf ; Standard input is not UTF-8
          afterword queues send q "$latin1" -c shop.conf          ; Argument 4 has bytes
          jar queues send q x --key "$utf8" -c shop.conf          ; Argument 6 has bytes
          AFTERWORD_CONFIG="$utf8.conf" jar check                 ; AFTERWORD_CONFIG has bytes
          NAME="$utf8" jar check -c shop.conf                     ; subscribers.s.sql: its value has bytes
          """)
  void bytesThatCannotBeDecodedAreRefused(String command, String message) throws Exception {
    configure("queues.q.subscribers.s.sql = \"DO '\"${?NAME}\"'\"");
    afterword("install").ok();
    assertThat(shell(command).refused(2)).contains(message).doesNotContain("Jos");
    assertThat(afterword("queues", "list").ok()).containsPattern("q +text +no +0 ");
  }

  private Result shell(String script) throws IOException, InterruptedException {
    Path out = folder.resolve("out.txt");
    Path err = folder.resolve("err.txt");
    ProcessBuilder command =
        new ProcessBuilder("bash", "-c", PRELUDE + script)
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    command
        .environment()
        .putAll(
            Map.of(
                "LC_ALL", "C",
                "JAVA_HOME", System.getProperty("java.home"),
                "AFTERWORD_JAR", folder.resolve("cli.jar").toString(),
                "LAUNCHER", Path.of("src/dist/bin/afterword").toAbsolutePath().toString()));
    int code = command.start().waitFor();
    return new Result(code, Files.readString(out), Files.readString(err));
  }
}
