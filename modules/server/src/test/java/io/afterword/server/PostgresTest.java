package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The same file, with another URL. */
class PostgresTest extends ServerCase {
  @Test
  void aWebhookWithALookupAndSqlServesTheDatabasesOwnTypes() {
    try (TestDatabase shop = PostgresServer.shared().newDatabase()) {
      shop.execute(
          """
          CREATE TYPE state AS ENUM ('new', 'found');
          CREATE TABLE owners (id UUID PRIMARY KEY, vip BOOL, since TIMESTAMPTZ);
          CREATE TABLE places (id UUID PRIMARY KEY, owner UUID, street TEXT, lat NUMERIC, spot JSONB);
          CREATE TABLE log (place UUID, state state, spot JSONB, day DATE, line TEXT);
          INSERT INTO owners VALUES (gen_random_uuid(), TRUE, '2020-01-02 03:04:05+01')
          """);
      service.replies(
          200, "{\"at\": {\"lat\": 53.80}, \"state\": \"found\", \"day\": \"2024-02-29\"}");
      write(
          """
          afterword {
            database { url = "%s" }
            triggers.locate { table = places, watch = [street]
              webhook { url = ${SERVICE}/find, write-back { lat = /at/lat, spot = /at } } }
            triggers.note { table = places, watch = [street], columns = [owner]
              lookups { owner = "SELECT vip, since FROM owners WHERE id = {{owner}}" }
              webhook { url = ${SERVICE}/find
                sql = "INSERT INTO log VALUES ({{id}}, {{reply:/state}}, {{reply:/at}}, {{reply:/day}}, CONCAT({{street}}, ' ', {{lookup.owner.vip}}, ' ', {{lookup.owner.since}}))" } }
          }
          """
              .formatted(shop.url()));
      afterword("check").ok();
      run();

      shop.execute("INSERT INTO places (id, owner, street) SELECT id, id, 'it''s' FROM owners");

      await().atMost(Duration.ofSeconds(60)).until(() -> shop.runs() == 2);
      assertThat(shop.strings("SELECT reason FROM afterword_waiting")).isEmpty();
      assertThat(shop.strings("SELECT lat::float8 || ' ' || (spot ->> 'lat')::float8 FROM places"))
          .containsExactly("53.8 53.8");
      assertThat(
              shop.strings(
                  "SELECT concat_ws('|', state, day, line) FROM log JOIN places ON id = place"))
          .containsExactly("found|2024-02-29|it's t 2020-01-02T02:04:05Z");
      assertThat(
              afterword(
                      "timeline",
                      "locate",
                      shop.strings("SELECT upper(id::text) FROM places").get(0))
                  .ok())
          .containsIgnoringCase("done");
      stop();
      afterword("uninstall", "--all", "--yes").ok();
    }
  }
}
