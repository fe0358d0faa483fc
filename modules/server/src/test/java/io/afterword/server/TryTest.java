package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TryTest extends ServerCase {
  @BeforeEach
  void aRow() {
    db.execute("INSERT INTO addresses (id, street, city) VALUES (7, '1 Main St', 'Leeds')");
  }

  @Test
  void itPrintsTheRequestWithNoSecretAndSendsNothing() throws IOException {
    Files.writeString(folder.resolve("token"), "from a/file");
    environment.put("ACCOUNT", "from-a-variable");
    configure(
        """
        triggers.geocode { table = addresses, watch = [street, city]
          lookups { n = "SELECT COUNT(*) AS n FROM addresses WHERE city = {{city}}" }
          webhook {
            url = ${SERVICE}"/T0aB1cD2eF3gH4iJ5kL6/find?q={{street}}&api_key=in-the-query&t={{secret.t}}&appid=hunter22"
            secrets { t-file = token }
            headers { X-Custom = in-a-header }
            oauth2 { token-url = ${SERVICE}/token, client-id = shop, client-secret = of-the-client }
            body { account = ${ACCOUNT}, password = in-the-body, model = small, near = "{{lookup.n.n}}" }
            write-back { lat = /location/lat } } }""");

    assertThat(afterword("try", "geocode", "7").ok())
        .startsWith(
            "POST " + service.url() + "/***/find?q=1%20Main%20St&api_key=***&t=***&appid=***\n")
        .contains("authorization: Bearer ***", "x-custom: ***", "\"model\":\"small\"", "\"near\":1")
        .doesNotContain("from-a", "in-the", "in-a", "of-the");
    assertThat(service.calls).isEmpty();
  }

  @Test
  void withCallItShowsTheReplyAndTheWritesAndWritesNothing() {
    configure(
        """
        triggers.geocode { table = addresses, status-column = state, steps = [
          { name = find, url = ${SERVICE}/find, bearer = top-secret, write-back { lat = /lat } }
          { name = note, url = ${SERVICE}"/note/{{step.find:/lat}}", sql = "DELETE FROM addresses WHERE id = {{id}}" } ] }""");
    service.replies(200, "{\"lat\": 53.8, \"echo\": \"top-secret\"}");

    assertThat(afterword("try", "geocode", "7", "--call").ok())
        .contains(
            "HTTP 200",
            "/note/53.8",
            "Would set lat = 53.8",
            "Would set state = \"done\"",
            "Would run: DELETE FROM addresses WHERE id = 7",
            "Would end as done")
        .doesNotContain("top-secret");
    assertThat(db.number("SELECT COUNT(*) FROM addresses WHERE lat IS NULL")).isOne();
    assertThat(db.strings("SHOW TABLES")).containsExactly("addresses");
    assertThat(db.strings("SHOW TRIGGERS")).isEmpty();
  }

  @Test
  void aBodysNumbersAreSentAsWrittenOrRefusedByName() {
    String file = "triggers.t { table = addresses, webhook { url = ${SERVICE}, body { %s } } }";
    configure(file.formatted("n = 12345678901234567890123, s = \"12345678901234567890123\""));
    afterword("try", "t", "7", "--call").ok();
    assertThat(service.calls.get(0).body())
        .isEqualTo("{\"n\":12345678901234567890123,\"s\":\"12345678901234567890123\"}");
    configure(file.formatted("to { zip = 01234 }"));
    assertThat(afterword("try", "t", "7").err()).contains("to.zip", "quotes");
  }

  @Test
  void aRuleInABatchCanBeForItems() {
    configure(
        """
 triggers.t { table = addresses, batch.size = 5, webhook { url = ${SERVICE}, batch.items = /data
   replies = [{ item = true, pointer = /status, not-equals = sent, then = fail }] } }""");
    service.replies(200, "{\"status\": \"sent\", \"data\": [{}]}");
    assertThat(afterword("try", "t", "7", "--call").out())
        .contains("item in the reply matches reply rule 1");
  }

  @Test
  void itSaysWhyARowWouldNotSucceed() {
    geocoder("");
    service.replies(200, "{\"location\": {\"lat\": \"north\", \"lon\": 1}}");
    Result misfit = afterword("try", "geocode", "7", "--call");
    assertThat(misfit.code()).isOne();
    assertThat(misfit.out()).contains("Would become a dead letter", "lat");
    service.replies(503, "{}");
    assertThat(afterword("try", "geocode", "7", "--call").out())
        .contains("Would wait for the service: HTTP 503");

    assertThat(afterword("try", "geocode", "8").refused(1)).contains("no row with that key");
    assertThat(afterword("try", "geocode", "x").refused(2)).contains("Expected a key");
    assertThat(afterword("try", "geocod", "7").refused(2)).contains("did you mean geocode?");
    configure("triggers.t { table = addresses, sql = \"DO 1\" }");
    assertThat(afterword("try", "t", "7").refused(2)).contains("Only a webhook");
  }
}
