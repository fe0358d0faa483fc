package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.Ports;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The {@code -file} form of secrets outside a webhook. */
class SecretFilesTest extends ServerCase {
  private void secret(String text) throws IOException {
    Files.writeString(folder.resolve("secret"), text + "\n");
  }

  private void geocoderWith(String block) throws IOException {
    geocoder("");
    write(Files.readString(file()) + "\nafterword." + block);
  }

  @Test
  void aNewConnectionUsesTheLatestPassword() throws IOException {
    String user = "u" + Ports.free();
    db.execute("CREATE USER " + user + "@'127.0.0.1' IDENTIFIED BY 'first'");
    db.execute("GRANT ALL ON " + db.name() + ".* TO " + user + "@'127.0.0.1'");
    secret("first");
    geocoderWith("database { password-file = secret, user = " + user + " }");
    run();

    db.execute("ALTER USER " + user + "@'127.0.0.1' IDENTIFIED BY 'second'");
    secret("second");
    db.execute("KILL USER " + user);
    insert(1);
    awaitRows("addresses", "lat IS NOT NULL", 1);
  }

  @Test
  void theDashboardFollowsItsTokenAndTrustsNobodyWithoutOne() throws IOException {
    int port = Ports.free();
    secret("first");
    geocoderWith("http { token-file = secret, port = " + port + " }");
    run();
    assertThat(get(port, "/metrics", "first").statusCode()).isEqualTo(200);

    secret("second");
    eventually(() -> assertThat(get(port, "/metrics", "second").statusCode()).isEqualTo(200));
    assertThat(get(port, "/metrics", "first").statusCode()).isEqualTo(401);

    Files.delete(folder.resolve("secret"));
    eventually(() -> assertThat(get(port, "/metrics", "second").statusCode()).isEqualTo(401));
    assertThat(get(port, "/metrics", "").statusCode()).isEqualTo(401);
    assertThat(get(port, "/health/live", "second").statusCode()).isEqualTo(200);
  }

  @Test
  void aDownloadWaitsUntilItsSecretIsRight() throws IOException {
    db.execute("CREATE TABLE feeds (id INT PRIMARY KEY, url TEXT)");
    db.execute("CREATE TABLE items (name TEXT)");
    service.answer =
        call ->
            new Service.Reply(
                "Bearer second".equals(call.headers().getFirst("Authorization")) ? 200 : 503,
                "<item>tea</item>");
    secret("first");
    configure(
        """
        triggers.load { table = feeds
          xml { url-column = url
            sources.shop { allow = ${SERVICE}/, bearer-file = secret }
            mapping { rows = /item, into = items, columns { name = "." } } } }""");
    run();
    Files.delete(folder.resolve("secret"));
    db.execute("INSERT INTO feeds VALUES (1, ?)", service.url() + "/feed.xml");
    eventually(
        () -> assertThat(afterword("timeline", "load", "1").ok()).contains("could not read"));

    secret("second");
    awaitRows("items", "name = 'tea'", 1);
  }

  @Test
  void aCollectorGetsAHeaderFromAFile() throws IOException {
    secret("Bearer abc");
    geocoderWith(
        "tracing { endpoint = ${SERVICE}/v1/traces, headers.Authorization-file = secret }");
    run();
    insert(1);
    awaitRows("addresses", "lat IS NOT NULL", 1);
    stop();

    assertThat(service.calls)
        .filteredOn(call -> call.target().equals("/v1/traces"))
        .extracting(call -> call.headers().getFirst("Authorization"))
        .containsOnly("Bearer abc");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          database { password-file = missing } | database.password-file: could not read
          http { token-file = secret } | http.token-file: expected a secret
          cluster { enabled = true, key-password-file = missing } | cluster.key-password-file: could not read
          database { url-file = secret } | expected url or url-file, found both
          """)
  void aFileThatCannotServeIsRefused(String block, String problem) throws IOException {
    secret("");
    geocoderWith(block);
    assertThat(afterword("check").refused(2)).contains(problem);
  }
}
