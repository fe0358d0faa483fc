package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.Programs;
import io.afterword.fixtures.Readme;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the README's commands from its text. Only the port and the service's URL are replaced. */
class ReadmeShellTest {
  @TempDir Path folder;
  @AutoClose final Service service = new Service();
  private final MariaDbServer server = MariaDbServer.shared();

  @Test
  void withNoJava() throws IOException {
    server.client(
        "mysql",
        """
        CREATE DATABASE shop;
        CREATE USER shop@'127.0.0.1' IDENTIFIED BY 'secret';
        GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, TRIGGER ON shop.* TO shop@'127.0.0.1';
        """);
    server.client("shop", Readme.block("sql", "CREATE TABLE"));
    service.replies(200, "{\"location\": {\"lat\": 53.8007554, \"lon\": -1.5490774}}");
    writeLauncher();

    String output =
        Programs.run(
            "",
            List.of(
                "bash",
                "-ec",
                """
                cd '%s'
                mariadb() { command mariadb --no-defaults --port=%s "$@"; }
                trap 'kill $!; wait' EXIT
                %s"""
                    .formatted(
                        folder,
                        server.port(),
                        Readme.block("sh", "afterword init")
                            .replace(":3306/", ":" + server.port() + "/")
                            .replace("https://maps.example.com", service.url()))));

    assertThat(server.client("shop", "SELECT id, lat, lon FROM addresses"))
        .as(output)
        .isEqualToIgnoringNewLines("7\t53.800755\t-1.549077");
  }

  /** Stands in for the checkout's script, which would build the jar from these classes first. */
  private void writeLauncher() throws IOException {
    Path launcher = Files.createDirectory(folder.resolve("bin")).resolve("afterword");
    Files.writeString(
        launcher,
        "#!/bin/sh\nexec '%s/bin/java' -XX:TieredStopAtLevel=1 -cp '%s' %s \"$@\"\n"
            .formatted(
                System.getProperty("java.home"),
                System.getProperty("java.class.path"),
                Cli.class.getName()));
    assertThat(launcher.toFile().setExecutable(true)).isTrue();
  }
}
