package io.afterword.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.core.StartupException;
import io.afterword.fixtures.TestDatabase;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GuardTest {
  private static final Map<String, String> SHOUT = Map.of("trigger", "shout");

  @AutoClose private static final Shop SHOP = new Shop(TestDatabase.h2());

  @AutoClose
  private static final Dashboard OPEN =
      SHOP.dashboard().allowedHosts(List.of("Ops.Example", "proxy.example:8443")).start();

  private final Client client = new Client(OPEN);

  @ParameterizedTest
  @CsvSource({
    "localhost:9000, 200",
    "[::1]:9000, 200",
    "OPS.example, 200",
    "other.example, 403",
    "localhost.other.example, 403",
    "127.0.0.1.other.example, 403",
    "localhost:80@other.example, 403",
    "'', 403"
  })
  void onlyOurOwnHostNamesAreServed(String host, int status) {
    for (String path : List.of("/", "/api/status", "/metrics", "/health/live")) {
      assertThat(client.with("Host", host).get(path).status()).as(path).isEqualTo(status);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://other.example",
        "null",
        "https://proxy.example:9",
        "http://127.0.0.1:1",
        "http://127.0.0.1"
      })
  void aForeignOriginChangesNothing(String origin) {
    assertThat(client.with("Origin", origin).post("/api/pause", SHOUT).status()).isEqualTo(403);
    assertThat(isPaused()).isFalse();
  }

  @Test
  void thePagesOwnOriginAndAnAllowedProxysAreAccepted() {
    for (String origin :
        List.of(
            "http://127.0.0.1:" + OPEN.port(),
            "https://ops.example",
            "https://proxy.example:8443")) {
      assertThat(client.with("Origin", origin).post("/api/resume", SHOUT).status()).isEqualTo(200);
    }
  }

  @Test
  void aChangeNeedsPost() {
    Client.Answer answer = client.get("/api/pause?trigger=shout");

    assertThat(answer.status()).isEqualTo(405);
    assertThat(answer.head()).contains("Allow: POST");
    assertThat(isPaused()).isFalse();
  }

  @Test
  void everyAnswerHasTheStrictPolicy() {
    for (String path : List.of("/", "/app.js", "/api/status", "/missing")) {
      assertThat(client.get(path).head())
          .contains("default-src 'none'; script-src 'self';", "frame-ancestors 'none'", "nosniff")
          .doesNotContain("unsafe");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"/../Dashboard.class", "/%2e%2e/assets/app.js", "/missing.js"})
  void nothingButThePagesFilesIsServedFromTheJar(String path) {
    assertThat(client.get(path).status()).isEqualTo(404);
  }

  @Test
  void aTokenGuardsEverythingButThePagesFilesAndTheBareHealthStatus() {
    try (Dashboard dashboard = SHOP.dashboard().token("right-token").start()) {
      Client nobody = new Client(dashboard);
      Client owner = nobody.with("Authorization", "Bearer right-token");
      for (Client stranger : List.of(nobody, nobody.with("Authorization", "Bearer right"))) {
        assertThat(stranger.get("/api/status").status()).isEqualTo(401);
        assertThat(stranger.get("/metrics").status()).isEqualTo(401);
        assertThat(stranger.post("/api/pause", SHOUT).status()).isEqualTo(401);
        assertThat(stranger.get("/health").body()).isEqualTo("{\"status\":\"up\"}");
        assertThat(stranger.get("/").status()).isEqualTo(200);
      }
      assertThat(owner.get("/metrics").status()).isEqualTo(200);
      assertThat(owner.get("/health").ok().has("problems")).isTrue();
      assertThat(isPaused()).isFalse();
    }
  }

  @Test
  void aSqlConditionIsTakenOnlyWithAToken() {
    Map<String, String> backfill =
        Map.of("trigger", "shout", "kind", "backfill", "where", "id = 1");
    SHOP.handle(1, "one");
    SHOP.handle(2, "two");

    assertThat(client.post("/api/job/estimate", backfill).status()).isEqualTo(403);
    try (Dashboard dashboard = SHOP.dashboard().token("t0ken").start()) {
      Client owner = new Client(dashboard).with("Authorization", "Bearer t0ken");
      assertThat(owner.post("/api/job/estimate", backfill).ok().get("calls").asInt()).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "pause",
        "resume",
        "dead-letters/retry",
        "dead-letters/retry-late",
        "dead-letters/discard",
        "job/estimate",
        "job/start",
        "job/cancel"
      })
  void readOnlyModeRefusesEveryChange(String path) {
    try (Dashboard dashboard = SHOP.dashboard().readOnly(true).start()) {
      Client.Answer answer = new Client(dashboard).post("/api/" + path, SHOUT);

      assertThat(answer.status()).isEqualTo(403);
      assertThat(answer.body()).contains("read-only");
      assertThat(new Client(dashboard).get("/api/runs?trigger=shout").status()).isEqualTo(200);
    }
  }

  @Test
  void aTakenPortIsNamed() {
    assertThatThrownBy(() -> SHOP.dashboard().port(OPEN.port()).start())
        .isInstanceOf(StartupException.class)
        .hasMessageContaining("port " + OPEN.port());
  }

  private static boolean isPaused() {
    return SHOP.engine.operations().triggers().status("shout").paused();
  }
}
