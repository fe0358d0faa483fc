package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.afterword.core.Afterword;
import io.afterword.core.StartupException;
import io.afterword.core.Trigger;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A reply on its whole way into a table. */
class EngineWriteBackTest extends WebhookFixture {
  private final TestDatabase database = closing(MariaDbServer.shared().newDatabase());

  @Test
  void startUpAsksHowABinaryColumnsValueIsEncoded() {
    database.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, a BINARY(8), b VARBINARY(9), c BLOB, d TEXT, g POINT)");
    WebhookBuilder builder = Webhook.to(answering(200, "{}")).writeBack("g", "/g");
    builder.writeBack("a", "/a").writeBack("B", "/b").writeBack("c", "/c");
    builder.writeBack("d", "/d", Encoding.BASE64);

    assertThatThrownBy(() -> insertThrough(builder))
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll(
            "column a", "column b", "column c", "encoding = base64", "column d")
        .hasMessageNotContaining("column g");
  }

  @Test
  void theEncodingDecidesWhatIsStored() {
    database.execute("CREATE TABLE t (id INT PRIMARY KEY, a VARBINARY(9), b BLOB, c BLOB, d BLOB)");
    String url = answering(200, "{\"v\": \"wikitext\", \"n\": 0.0000001, \"url\": \"AP_-\\nAA\"}");

    insertThrough(
        Webhook.to(url)
            .writeBack("a", "/v", Encoding.TEXT)
            .writeBack("b", "/v", Encoding.BASE64)
            .writeBack("c", "/n", Encoding.TEXT)
            .writeBack("d", "/url", Encoding.BASE64));

    assertThat(
            database.strings(
                "SELECT CONCAT_WS(' ', CONVERT(a USING utf8mb4), HEX(b), CONVERT(c USING utf8mb4), HEX(d)) FROM t"))
        .containsExactly("wikitext C22922B5EC6D 0.0000001 00FFFE00");
  }

  @Test
  void whatIsNotBase64IsADeadLetter() {
    for (String reply : new String[] {"\"not Base64!\"", "1234", "\"plain text\""}) {
      assertFails(
          call(Webhook.to(answering(200, reply)).writeBack("a", "", Encoding.BASE64)),
          "Base64",
          "column a");
    }
  }

  @Test
  void statementsConvertInsideTheEnginesTransaction() {
    database.execute("CREATE TABLE t (id INT PRIMARY KEY, lat DECIMAL(9,6), at TIMESTAMP NULL)");
    String url = answering(200, "{\"lat\": 53.8007554, \"at\": \"2024-03-04T15:30:00+0200\"}");

    insertThrough(
        Webhook.to(url)
            .sql("UPDATE t SET lat = {{reply:/lat}}, at = {{reply:/at}} WHERE id = {{id}}"));

    assertThat(database.strings("SELECT CONCAT(lat, ' ', UNIX_TIMESTAMP(at)) FROM t"))
        .containsExactly("53.800755 1709559000");
  }

  @Test
  void aVectorTravelsAsAJsonArray() {
    assumeTrue(MariaDbServer.shared().isAtLeast(11, 7), "VECTOR came with MariaDB 11.7");
    database.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, v VECTOR(2) DEFAULT VEC_FromText('[0.1,2]'), a VECTOR(3), b VECTOR(1))");
    String url = answering(200, "{\"list\": [0.1, 0.2, 0.3], \"packed\": \"AADAPw==\"}");

    insertThrough(
        Webhook.to(url).writeBack("a", "/list").writeBack("b", "/packed", Encoding.BASE64));

    assertThat(last().body()).contains("\"v\":[0.1,2.0]");
    assertThat(database.strings("SELECT CONCAT(VEC_ToText(a), VEC_ToText(b)) FROM t"))
        .containsExactly("[0.1,0.2,0.3][1.5]");
  }

  private void insertThrough(WebhookBuilder builder) {
    Webhook webhook = closing(builder.build());
    String[] writes = webhook.writes().toArray(String[]::new);
    try (Afterword engine =
        Afterword.builder(database.dataSource())
            .trigger(Trigger.named("t").table("t").columns("*").writes(writes).handler(webhook))
            .start()) {
      database.execute("INSERT INTO t (id) VALUES (1)");
      engine.drain(Duration.ofMinutes(1));
    }
  }
}
