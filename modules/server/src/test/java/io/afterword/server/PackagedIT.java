package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.Ports;
import io.afterword.server.Installed.Launch;
import io.afterword.server.Service.Reply;
import java.io.IOException;
import java.lang.module.ModuleDescriptor.Version;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Drives the release archive as separate processes. */
class PackagedIT extends ServerCase {
  private static final List<String> PAGES =
      List.of(
          "/",
          "/health",
          "/metrics",
          "/api/status",
          "/api/definition?trigger=geocode",
          "/api/runs?trigger=geocode",
          "/api/timeline?trigger=geocode&key=1",
          "/api/dead-letters?trigger=geocode");

  private static Installed release;

  @BeforeAll
  static void unpack(@TempDir Path home) throws Exception {
    release = Installed.unpack(home);
  }

  private Launch launch(String... arguments) throws IOException {
    return release.start(folder, environment, arguments);
  }

  private void createAccount(String password) {
    db.execute("CREATE USER " + db.name() + " IDENTIFIED BY '" + password + "'");
    db.execute("GRANT ALL ON " + db.name() + ".* TO " + db.name());
    environment.put("DB_PASSWORD", password);
  }

  @Test
  void theShopSampleRunsAndSigtermLetsACallInProgressFinish() throws Exception {
    createAccount("007");
    write(
        Files.readString(release.folder().resolve("config/shop.conf"))
            .replace("jdbc:mariadb://127.0.0.1:3306/shop", url())
            .replace("user = shop", "user = " + db.name())
            .replace("port = 8558", "port = 0")
            .replace("https://maps.example.com", service.url()));
    CompletableFuture<Reply> reply = new CompletableFuture<>();
    service.answer = call -> reply.join();

    try (Launch server = launch("run", "--config", "shop.conf").awaitReady()) {
      insert(1);
      eventually(() -> assertThat(service.calls).hasSize(1));
      int port =
          Integer.parseInt(
              server.err().replaceFirst("(?s).*dashboard at http://127.0.0.1:(\\d+).*", "$1"));
      assertThat(get(port, "/metrics", "").body()).contains("geocode");
      assertThat(JSON.readTree(launch("status", "--json").ok()).at("/0/pending").asInt())
          .isEqualTo(1);

      server.process().destroy();
      eventually(() -> assertThat(server.err()).contains("Stopping"));
      reply.complete(new Reply(200, LOCATION));
      assertThat(server.ok()).isEmpty();
      assertThat(server.err()).contains("Stopped").doesNotContain("WARN ", "ERROR", "Exception");
    }
    assertThat(db.strings("SELECT lat FROM addresses")).containsExactly("53.8");
  }

  @Test
  void initLeadsToATriggerThatLosesNothingToAKill() throws Exception {
    launch(
            "init",
            "addresses",
            "--url",
            url(),
            "--user",
            "root",
            "--watch",
            "street,city",
            "--webhook",
            service.url(),
            "--write-back",
            "lat=/location/lat")
        .ok();
    CompletableFuture<Reply> reply = new CompletableFuture<>();
    service.answer = call -> reply.join();
    try (Launch server = launch("run")) {
      server.awaitReady();
      insert(20);
      eventually(() -> assertThat(service.calls).hasSize(20));
    }
    insert(5);
    reply.complete(new Reply(200, LOCATION));
    try (Launch server = launch("run")) {
      server.awaitReady();
      awaitRows("addresses", "lat = 53.8", 25);
    }
    assertThat(service.calls.stream().map(call -> call.json().get("id")).distinct()).hasSize(25);
  }

  @Test
  void noSecretOrUncapturedValueReachesATableALogOrAnyOutput() throws Exception {
    createAccount("MARKER-password");
    int port = Ports.free();
    environment.put("AFTERWORD_LOG", "DEBUG");
    write(
        """
        afterword {
          database { url = "%s", user = %s, password = ${DB_PASSWORD} }
          http { port = %s, token = MARKER-token }
          triggers.geocode {
            table = addresses, watch = [street, city], error-column = problem, timeout = 3s
            retry { attempts = 2, min-backoff = 10ms }
            webhook {
              url = ${SERVICE}"/MARKER-path?key=MARKER-query", bearer = MARKER-bearer
              headers { X-Api-Key = MARKER-header }
              error-text = /error, write-back.lat = /lat
            }
          }
        }"""
            .formatted(url(), db.name(), port));
    CompletableFuture<Reply> never = new CompletableFuture<>();
    service.answer =
        call -> {
          String echo = call.target() + " " + call.headers().values();
          return switch (call.json().at("/key/id").asInt()) {
            case 1 -> new Reply(500, JSON.writeValueAsString(Map.of("error", echo)));
            case 2 -> new Reply(403, JSON.writeValueAsString(Map.of("error", echo)));
            case 3 -> new Reply(200, "<html>" + echo);
            case 4 -> new Reply(200, "{\"lat\": \"north\"}");
            default -> never.join();
          };
        };

    List<String> seen = new ArrayList<>();
    try (Launch server = launch("run").awaitReady()) {
      db.execute(
          "INSERT INTO addresses (id, street, note) SELECT seq, 'Main St', 'MARKER-column' FROM seq_1_to_5");
      awaitRows("addresses", "problem IS NOT NULL", 5);
      db.execute("UPDATE addresses SET note = 'MARKER-edit'");
      for (String command :
          List.of(
              "status",
              "status --json",
              "describe geocode --json",
              "plan",
              "history geocode",
              "timeline geocode 1 --json",
              "dead-letters list geocode --json")) {
        seen.add(afterword(command.split(" ")).ok());
      }
      for (String path : PAGES) {
        HttpResponse<String> page = get(port, path, "MARKER-token");
        assertThat(page.statusCode()).as(path).isEqualTo(200);
        seen.add(page.body());
      }
      server.process().destroy();
      seen.add(server.ok() + server.err());
    } finally {
      never.complete(new Reply(500, "{}"));
    }
    seen.addAll(db.strings("SELECT problem FROM addresses"));
    seen.addAll(
        db.strings(
            "SELECT action_statement FROM information_schema.triggers WHERE trigger_schema = DATABASE()"));
    for (String table : db.strings("SHOW TABLES LIKE 'afterword%'")) {
      seen.add(
          MariaDbServer.shared().client(db.name(), "SELECT * FROM " + table).replace("\\0", ""));
    }

    assertThat(service.calls).allMatch(call -> !call.body().contains("MARKER"));
    assertThat(service.calls.get(0).headers().getFirst("X-Api-Key")).isEqualTo("MARKER-header");
    assertThat(String.join("\n", seen)).contains("Main St", "HTTP 403").doesNotContain("MARKER");
  }

  @Test
  void aWrongPasswordIsOneLineAndExitCode3() throws Exception {
    configure("database.password = wrong");
    Launch status = launch("status");
    assertThat(status.exitCode()).isEqualTo(3);
    assertThat(status.out()).isEmpty();
    assertThat(status.err()).contains("Access denied").hasLineCount(1);
  }

  @Test
  void java24AndLaterStartWithoutWarnings() throws Exception {
    Optional<Path> java;
    try (Stream<Path> homes = Files.list(Path.of(System.getProperty("java.home")).getParent())) {
      java = homes.filter(PackagedIT::isJava24OrLater).findFirst();
    }
    assumeTrue(java.isPresent(), "no Java 24 or later is installed beside this one");
    environment.put("JAVA_HOME", java.orElseThrow().toString());
    geocoder("");
    try (Launch server = launch("run")) {
      server.awaitReady();
      insert(1);
      awaitRows("addresses", "lat = 53.8", 1);
      assertThat(server.err()).doesNotContain("WARNING");
    }
  }

  @Test
  void theJarsScalaLibraryIsOneWithoutKnownFlaws() throws IOException {
    Properties library = new Properties();
    try (JarFile jar = new JarFile(release.folder().resolve("lib/afterword.jar").toFile())) {
      library.load(jar.getInputStream(jar.getEntry("library.properties")));
    }
    assertThat(Version.parse(library.getProperty("maven.version.number")))
        .isGreaterThanOrEqualTo(Version.parse("2.13.18"));
  }

  private static boolean isJava24OrLater(Path home) {
    try (Stream<String> lines = Files.lines(home.resolve("release"))) {
      return lines.anyMatch(line -> line.matches("JAVA_VERSION=\"(2[4-9]|[3-9]\\d).*"));
    } catch (IOException noJava) {
      return false;
    }
  }
}
