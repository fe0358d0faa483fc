package io.afterword.dashboard;

import static io.afterword.dashboard.Shop.soon;
import static java.net.URLEncoder.encode;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.MariaDbServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ApiTest {
  @AutoClose private static final Shop SHOP = new Shop(MariaDbServer.shared().newDatabase());
  @AutoClose private static final Dashboard DASHBOARD = SHOP.dashboard().start();

  private final Client client = new Client(DASHBOARD);

  @BeforeEach
  void startWithNoDeadLetters() {
    SHOP.mended = false;
    act("discard", "all", true);
  }

  @Test
  void aTimelineKeepsALargeKeyExactAndCutsALongValue() {
    SHOP.handle(Long.MAX_VALUE, "x".repeat(2500));

    JsonNode timeline = client.get("/api/timeline?trigger=shout&key=" + Long.MAX_VALUE).ok();

    assertThat(timeline.at("/row/id").stringValue()).isEqualTo("9223372036854775807");
    assertThat(timeline.at("/entries/0/after/note").stringValue())
        .hasSizeLessThan(2010)
        .endsWith("…");
    assertThat(timeline.at("/entries/0/run/status").stringValue()).isEqualTo("done");
  }

  @Test
  void deadLettersAreGroupedPagedAndActedOnByError() {
    for (int id = 10; id < 15; id++) {
      SHOP.handle(id, id < 13 ? "bad & common" : "bad+rare");
    }
    JsonNode groups = client.get("/api/dead-letters/errors?trigger=shout").ok();
    String common = groups.at("/0/error").stringValue();
    assertThat(groups.findValuesAsString("count")).containsExactly("3", "2");

    String list = "/api/dead-letters?trigger=shout&size=2&error=" + encode(common, UTF_8);
    JsonNode first = client.get(list).ok();
    JsonNode second =
        client.get(list + "&cursor=" + encode(first.get("next").stringValue(), UTF_8)).ok();
    List<String> keys = new ArrayList<>(first.findValuesAsString("key"));
    keys.addAll(second.findValuesAsString("key"));
    assertThat(keys).containsExactlyInAnyOrder("10", "11", "12");

    SHOP.mended = true;
    assertThat(act("discard", "id", List.of(first.at("/items/0/id").stringValue()))).isEqualTo(1);
    assertThat(act("retry", "error", common)).isEqualTo(2);
    soon()
        .until(() -> SHOP.db.number("SELECT COUNT(*) FROM notes WHERE loud = 'BAD & COMMON'") == 2);
    assertThat(act("discard", "all", true)).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        ",\"eror\":\"x\"",
        ",\"id\":[]",
        ",\"id\":null",
        ",\"all\":false",
        ",\"all\":true,\"key\":\"1\""
      })
  void aDiscardThatDoesNotSayWhatItMeansDiscardsNothing(String choice) {
    SHOP.handle(1000 + SHOP.db.number("SELECT COUNT(*) FROM notes"), "bad");

    Client.Answer answer =
        client.send("POST", "/api/dead-letters/discard", "{\"trigger\":\"shout\"" + choice + "}");

    assertThat(answer.status()).as(answer.body()).isEqualTo(400);
    assertThat(act("discard", "all", true)).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({
    "runs, 400, trigger: expected a value",
    "runs?trigger=nobody, 404, nobody",
    "runs?trigger=shout&size=1001, 400, from 1 to 1000",
    "runs?trigger=shout&status=gone, 400, superseded",
    "runs?trigger=shout&from=yesterday, 400, a time such as",
    "runs?trigger=shout&trigger=shout, 400, twice",
    "runs?trigger=shout&cursor=x, 400, cursor",
    "job?job=987, 404, 987"
  })
  void badInputGetsAClearError(String path, int status, String text) {
    Client.Answer answer = client.get("/api/" + path);

    assertThat(answer.status()).as(answer.body()).isEqualTo(status);
    assertThat(answer.json().get("error").stringValue()).contains(text);
  }

  @Test
  void aBodyThatIsTooLargeOrNotAnObjectIsRefused() {
    assertThat(client.send("POST", "/api/pause", " ".repeat(Request.MAX_BYTES + 1)).status())
        .isEqualTo(413);
    for (String body : List.of("[]", "{", "trigger=shout", "[".repeat(5000))) {
      assertThat(client.send("POST", "/api/pause", body).status()).isEqualTo(400);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void anyTextInARowComesBackAsItWas(long seed) {
    String[] pieces = {"<b>", "\"", "'", "\\", "%", "&", "+", "\n", "\u0001", "é", "😀", "\u202e"};
    StringBuilder note = new StringBuilder();
    new Random(seed).ints(60, 0, pieces.length).forEach(i -> note.append(pieces[i]));
    SHOP.handle(100 + seed, note.toString());

    JsonNode timeline = client.get("/api/timeline?trigger=shout&key=" + (100 + seed)).ok();

    assertThat(timeline.at("/entries/0/after/note").stringValue()).isEqualTo(note.toString());
  }

  @Test
  void aDashboardWithNoEngineOfItsOwnShowsTheNodesAndChartsTheirWork() {
    try (Dashboard remote = Dashboard.builder(SHOP.db.dataSource()).port(0).start()) {
      Client viewer = new Client(remote);
      assertThat(viewer.get("/api/nodes").ok().at("/0/mailboxes/shout")).isNotEmpty();
      soon()
          .until(
              () -> {
                SHOP.handle(1000 + SHOP.db.number("SELECT COUNT(*) FROM notes"), "bad");
                return viewer
                    .get("/api/charts?trigger=shout")
                    .ok()
                    .valueStream()
                    .anyMatch(
                        point ->
                            point.get("rate").asDouble() > 0
                                && point.get("failures").asDouble() > 0
                                && point.get("p99").isNumber());
              });
    }
  }

  private int act(String action, String parameter, Object value) {
    return client
        .post("/api/dead-letters/" + action, Map.of("trigger", "shout", parameter, value))
        .ok()
        .get("count")
        .asInt();
  }
}
