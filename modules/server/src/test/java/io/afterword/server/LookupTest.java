package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class LookupTest extends ServerCase {
  private static final String LONG_LOOKUP =
      """
      triggers.t { table = addresses, status-column = state, repeatable = true
        lookups.n = "SELECT REPEAT({{street}}, 100) AS text"
        webhook { url = ${SERVICE}, body = "{{lookup.n}}" } }""";

  @Test
  void aLookupsValuesLookAsInTheDefaultBody() {
    db.execute(
        """
        CREATE TABLE kinds (id INT PRIMARY KEY, a DECIMAL(30,10), b BIGINT UNSIGNED, c TINYINT(1), d BIT(1), e BIT(9), f FLOAT, g DOUBLE,
          h DATE, i TIME, j DATETIME(6), k TIMESTAMP NULL, l YEAR, m VARBINARY(9), n TEXT, o JSON, p ENUM('x'), q DATETIME, r UUID, s BLOB)""");
    db.execute(
        """
        INSERT INTO kinds VALUES (1, 12345678901234567890.5, 18446744073709551615, 5, 1, 300, 0.1, 1e-7, '2024-02-29', '12:00:00',
          '2024-02-29 12:00:00.25', '2024-02-29 12:00:00', 2024, x'00ff', '😀 "', '{"a": 1}', 'x', '0000-00-00 00:00:00', UUID(), 'b')""");
    db.execute("INSERT INTO kinds (id) VALUES (2)");
    for (String id : List.of("1", "2")) {
      configure("triggers.t { table = kinds, columns = \"*\", webhook.url = ${SERVICE} }");
      afterword("try", "t", id, "--call").ok();
      JsonNode captured = lastBody().get("new");
      configure(
          """
          triggers.t { table = kinds, lookups.own = "SELECT * FROM kinds WHERE id = {{id}} AND k <=> {{k}}"
            webhook { url = ${SERVICE}, body = "{{lookup.own}}" } }""");
      afterword("try", "t", id, "--call").ok();
      assertThat(lastBody()).containsExactly(captured);
    }
  }

  @Test
  void rowsThatALaterStepCannotUseAreNotStored() {
    db.execute("CREATE TABLE plans AS SELECT seq AS n FROM seq_1_to_2");
    configure(
        """
   triggers.t { table = addresses, status-column = state, lookups.p = "SELECT n FROM plans"
     steps = [{ name = a, url = ${SERVICE}, body = "{{lookup.p}}" }
              { name = b, url = ${SERVICE}, body.n = "{{lookup.p.n}}" }] }""");
    run();
    insert(1);
    awaitRows("addresses", "state = 'failed'", 1);
    assertThat(service.calls).isEmpty();
    db.execute("DELETE FROM plans WHERE n = 1");
    afterword("dead-letters", "retry", "t", "--yes").ok();
    awaitRows("addresses", "state = 'done'", 1);
    assertThat(lastBody().get("n").intValue()).isEqualTo(2);
  }

  @Test
  void anEditedQueryDoesNotGetTheOldOnesRows() {
    String file =
        """
   triggers.t { table = addresses, status-column = state, lookups.p = "SELECT '%1$s' AS %1$s"
     steps = [{ name = a, url = ${SERVICE}/a }
              { name = b, url = ${SERVICE}/b, body.n = "{{lookup.p.%1$s}}" }] }""";
    service.answer = call -> new Service.Reply(call.body().contains("former") ? 422 : 200, "{}");
    configure(file.formatted("former"));
    run();
    insert(1);
    awaitRows("addresses", "state = 'failed'", 1);
    stop();
    configure(file.formatted("edited"));
    run();
    afterword("dead-letters", "retry", "t", "--yes").ok();
    awaitRows("addresses", "state = 'done'", 1);
    assertThat(lastBody().get("n").asString()).isEqualTo("edited");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT nope FROM addresses WHERE id = {{id}}",
        "SELECT 1 FROM nowhere",
        "SELECT 1 FROM"
      })
  void checkRefusesAQueryThatCannotRun(String query) {
    configure(
        """
   triggers.t { table = addresses, lookups.p = "%s"
     webhook { url = ${SERVICE}, body = "{{lookup.p}}" } }"""
            .formatted(query));
    assertThat(afterword("check").refused(2)).contains("lookup p is not valid SQL");
  }

  @Test
  void valuesAreBoundAndOnlyTheRowWhoseLookupIsUnusableFails() {
    configure(
        """
        triggers.t { table = addresses, status-column = state
          lookups.n = "SELECT REPEAT({{street}}, {{lat}}) AS text FROM seq_1_to_3 WHERE seq <= {{lon}}"
          webhook { url = ${SERVICE}, body = ["{{lookup.n.TEXT}}"], batch {} } }""");
    run();
    db.execute(
        "INSERT INTO addresses (street, lat, lon) VALUES (?, 1, 1), ('none', 1, 0), ('two', 1, 2), ('large', 100000, 1)",
        "' OR 1; -- \\");

    awaitRows("addresses", "state = IF(id < 3, 'done', 'failed')", 4);
    assertThat(
            service.calls.stream()
                .flatMap(call -> call.json().valueStream())
                .map(JsonNode::toString))
        .containsExactlyInAnyOrder("\"' OR 1; -- \\\\\"", "null");
    assertThat(deadLetters("t"))
        .anyMatch(text -> text.contains("returns 2 rows"))
        .anyMatch(text -> text.contains("256 KiB"));
  }

  @Test
  void aLookupHoldsNoConnectionDuringTheCall() {
    service.answer =
        call -> {
          eventually(() -> assertThat(service.calls).hasSize(40));
          return new Service.Reply(200, "{}");
        };
    configure(LONG_LOOKUP);
    run();
    insert(40);
    awaitRows("addresses", "state = 'done'", 40);
  }

  @Test
  void anEndedChangeWithALookupCanBeRedelivered() {
    configure(LONG_LOOKUP);
    run();
    insert(1);
    awaitRows("addresses", "state = 'done'", 1);
    afterword("redeliver", "t", service.calls.get(0).headers().getFirst("Idempotency-Key"), "--yes")
        .ok();
    eventually(() -> assertThat(service.calls).hasSize(2));
    assertThat(service.calls.get(1).body()).isEqualTo(service.calls.get(0).body());
  }

  private JsonNode lastBody() {
    return service.calls.get(service.calls.size() - 1).json();
  }
}
