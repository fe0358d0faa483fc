package io.afterword.server;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.server.Service.Call;
import io.afterword.server.Service.Reply;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class HandlersTest extends ServerCase {
  @Test
  void sendsOnlyKeyWatchAndColumnsAndWritesTheReplyBack() {
    geocoder("columns = [country]");
    run();
    db.execute(
        "INSERT INTO addresses (id, street, city, country, note) VALUES (7, '1 Main St', 'Leeds', 'GB', 'private')");
    awaitRows("addresses", "lat = 53.8 AND lon = -1.55", 1);

    Call call = service.calls.get(0);
    String expected =
        """
        {"id": "%s", "trigger": "geocode", "table": "addresses", "operation": "INSERT",
         "key": {"id": 7}, "old": null,
         "new": {"id": 7, "street": "1 Main St", "city": "Leeds", "country": "GB"}}""";
    assertThat(call.json())
        .isEqualTo(JSON.readTree(expected.formatted(call.headers().getFirst("Idempotency-Key"))));

    service.replies(200, LOCATION.replace("53.8", "54"));
    db.execute("UPDATE addresses SET city = 'York'");
    awaitRows("addresses", "lat = 54", 1);
    assertThat(service.calls).hasSize(2);
    assertThat(service.calls.get(1).json().at("/old/city").asString()).isEqualTo("Leeds");
  }

  @Test
  void aServiceThatEchoesNewReproducesColumnsOfEveryType() {
    List<List<String>> types =
        """
        TINYINT | -128 | 127
        BOOLEAN | TRUE | 2
        SMALLINT UNSIGNED | 65535 | 0
        MEDIUMINT | -8388608 | 1
        INT(6) ZEROFILL | 42 | 0
        BIGINT | -9223372036854775808 | 9007199254740993
        BIGINT UNSIGNED | 18446744073709551615 | 0
        DECIMAL(65,30) | 12345678901234567890123456789012345.123456789012345678901234567890 | -1e-30
        DECIMAL(10,2) | 12.50 | 0
        FLOAT | 0.1 | 3.4028234e38
        FLOAT | 16777215 | 1.17549435e-38
        FLOAT(7,3) | 1234.567 | -0.001
        DOUBLE | 0.30000000000000004 | 1.7976931348623157e308
        DOUBLE | 4.9e-324 | -1e21
        BIT(1) | 1 | 0
        BIT(12) | b'101010101010' | 0
        BIT(64) | 18446744073709551615 | 1
        YEAR | 2155 | 0
        DATE | '2024-02-29' | '0000-00-00'
        DATE | '0001-01-01' | '2024-00-00'
        TIME(6) | '23:59:59.999999' | '-838:59:59'
        TIME | '12:00:00' | '100:00:00'
        DATETIME(6) | '9999-12-31 23:59:59.999999' | '0000-00-00 00:00:00'
        DATETIME | '2024-03-31 01:30:00' | '1000-01-01 00:00:00'
        TIMESTAMP(6) NULL | '2024-10-27 01:30:00.000001' | '0000-00-00 00:00:00'
        CHAR(5) | 'a b' | ''
        VARCHAR(40) | CONCAT('😀 "é" ', CHAR(92, 0, 10, 9 USING ascii), ' ') | 'null'
        VARCHAR(10) CHARACTER SET latin1 | 'café €' | '007'
        VARCHAR(10) CHARACTER SET utf16 | '日本😀' | ' '
        LONGTEXT | REPEAT('é', 100000) | 'AQID'
        JSON | '{"a":  [1.0, null]}' | '"text"'
        ENUM('a', '2', '1') | '1' | 'a'
        SET('a', 'b', 'c') | 'a,c' | ''
        BINARY(4) | x'00ff' | ''
        VARBINARY(8) | x'80ff0027' | ''
        MEDIUMBLOB | REPEAT(x'fe00', 50000) | 'text'
        UUID | '123e4567-e89b-12d3-a456-426614174000' | '00000000-0000-0000-0000-000000000000'
        INET6 | '2001:db8::1' | '::ffff:192.0.2.1'
        INET4 | '192.0.2.1' | '0.0.0.0'
        POINT | POINT(1.5, -2) | ST_GeomFromText('POINT(0 0)', 4326)
        GEOMETRY | ST_GeomFromText('LINESTRING(0 0, 1 1)') | POINT(0.1, 0.2)
        """
            .lines()
            .map(line -> List.of(line.split(" \\| ")))
            .toList();
    BiFunction<String, IntFunction<String>, String> each =
        (separator, part) ->
            IntStream.range(0, types.size()).mapToObj(part).collect(joining(separator));
    db.execute(
        "CREATE TABLE samples (id INT PRIMARY KEY, state VARCHAR(9), problem TEXT, %s)"
            .formatted(
                each.apply(", ", i -> "a%1$d %2$s, b%1$d %2$s".formatted(i, types.get(i).get(0)))));
    String sources = each.apply(", ", i -> "a" + i);
    configure(
        """
        triggers.echo { table = samples, watch = [%s], status-column = state, error-column = problem
          webhook { url = ${SERVICE}, write-back { %s } } }"""
            .formatted(sources, each.apply(", ", i -> mapping(i, types.get(i).get(0)))));
    service.answer = call -> new Reply(200, call.body());
    run();
    db.execute(
        "INSERT INTO samples (id, %s) VALUES (1, %s), (2, %s), (3, %s)"
            .formatted(
                sources,
                each.apply(", ", i -> types.get(i).get(1)),
                each.apply(", ", i -> types.get(i).get(2)),
                each.apply(", ", i -> "NULL")));

    awaitRows("samples", "state IS NOT NULL", 3);
    assertThat(db.strings("SELECT CONCAT_WS(' ', state, problem) FROM samples"))
        .containsOnly("done");
    assertThat(IntStream.range(0, types.size()).filter(this::differs).mapToObj(types::get))
        .isEmpty();
  }

  private static String mapping(int pair, String type) {
    return "b%1$d { pointer = /new/a%1$d%2$s }"
        .formatted(pair, type.matches(".*(BINARY|BLOB).*") ? ", encoding = base64" : "");
  }

  @Test
  void aBinaryColumnNeedsItsEncoding() {
    db.execute("ALTER TABLE addresses ADD model VARBINARY(32)");
    String trigger =
        "triggers.t { table = addresses, webhook { url = ${SERVICE}, write-back.model { pointer = /m%s } } }";
    configure(trigger.formatted(""));
    assertThat(afterword("check").refused(2)).contains("column model", "encoding = base64");

    configure(trigger.formatted(", encoding = text"));
    service.replies(200, "{\"m\": \"wikitext\"}");
    run();
    insert(1);
    awaitRows("addresses", "model = 'wikitext'", 1);
  }

  private boolean differs(int pair) {
    String same = "a# <=> b# AND BINARY a# <=> BINARY b#".replace("#", String.valueOf(pair));
    return db.number("SELECT COUNT(*) FROM samples WHERE " + same) != 3;
  }

  @Test
  void statusAndErrorColumnsShowAFailureUntilALaterChangeSucceeds() {
    geocoder("status-column = state, error-column = problem");
    service.replies(422, "{}");
    run();
    insert(1);
    awaitRows("addresses", "state = 'failed' AND problem LIKE 'HTTP 422%' AND lat IS NULL", 1);

    service.replies(200, LOCATION.replace("53.8", "\"north\""));
    insert(1);
    awaitRows("addresses", "state = 'failed' AND lat IS NULL AND lon IS NULL", 2);

    service.replies(200, LOCATION);
    db.execute("UPDATE addresses SET city = 'York'");
    awaitRows("addresses", "state = 'done' AND problem IS NULL AND lat = 53.8", 2);
  }

  @ParameterizedTest
  @CsvSource({
    "utf8mb4, é я 😀 ?",
    "utf8mb3, é я ? ?",
    "latin1, é ? ? ?",
    "cp1251, ? я ? ?",
    "sjis, ? ? ? ?"
  })
  void anErrorIsShownWithTheCharactersThatItsColumnHolds(String charset, String shown) {
    db.execute("ALTER TABLE addresses MODIFY problem TEXT CHARACTER SET " + charset);
    geocoder("status-column = state, error-column = problem, webhook.error-text = /why");
    service.replies(422, "{\"why\": \"é я 😀 \\ud800\"}");
    run();
    insert(1);
    awaitRows("addresses", "state = 'failed'", 1);
    assertThat(db.strings("SELECT problem FROM addresses"))
        .singleElement()
        .asString()
        .endsWith(shown);
  }

  @Test
  void anAlertInXmlIsSentWhateverTheErrorHolds() {
    geocoder(
        """
 webhook.error-text = /why
 on-dead-letter { url = ${SERVICE}/alert, content-type = text/xml, body-text = "<e>{{change.error}}</e>" }""");
    service.answer =
        call -> new Reply(call.target().equals("/alert") ? 200 : 422, "{\"why\": \"a\\uffffz\"}");
    run();
    insert(1);
    eventually(
        () -> assertThat(service.calls).anyMatch(call -> call.body().endsWith("a\uFFFDz</e>")));
  }

  @Test
  void callsAThirdPartyApiAsItIsAndWritesToASideTable() {
    db.execute("CREATE TABLE receipts (address BIGINT, receipt VARCHAR(9), fee DECIMAL(30,2))");
    environment.put("TOKEN", "t0ken");
    configure(
        """
        triggers.charge { table = addresses, status-column { name = state, done = paid }
          webhook {
            method = put, url = ${SERVICE}"/cities/{{CITY}}", bearer = ${TOKEN}
            headers { X-Street = "{{street}}" }
            body { id = "{{id}}", amount = 1234567890123456789.50, tags = [true, null] }
            sql = "INSERT INTO receipts VALUES ({{id}}, {{reply:/receipt}}, {{reply:/fee}})"
          } }""");
    service.replies(200, "{\"receipt\": \"r'1\", \"fee\": 12345678901234567890.10}");
    run();
    insert(1);

    awaitRows("addresses", "state = 'paid'", 1);
    assertThat(db.strings("SELECT CONCAT_WS(' ', address, receipt, fee) FROM receipts"))
        .containsExactly("1 r'1 12345678901234567890.10");
    Call call = service.calls.get(0);
    assertThat(call.method() + " " + call.target()).isEqualTo("PUT /cities/Leeds");
    assertThat(call.headers().getFirst("Authorization")).isEqualTo("Bearer t0ken");
    assertThat(call.headers().getFirst("X-Street")).isEqualTo("1 Main St");
    assertThat(call.body())
        .isEqualTo("{\"amount\":1234567890123456789.50,\"id\":1,\"tags\":[true,null]}");
  }

  @Test
  void sqlCanBeTheWholeHandler() {
    db.execute("CREATE TABLE ledger (n SERIAL, entry VARCHAR(50))");
    db.execute(
        "CREATE PROCEDURE book(op TEXT, city TEXT) INSERT INTO ledger (entry) VALUES (CONCAT(op, ' ', city))");
    configure(
        """
        triggers.book { table = addresses, on = [INSERT, Update, delete], watch = City
          sql = "CALL book({{change.operation}}, {{city}})" }""");
    run();
    insert(1);
    db.execute("UPDATE addresses SET city = 'York'");
    db.execute("DELETE FROM addresses");

    awaitRows("ledger", "TRUE", 3);
    assertThat(db.strings("SELECT entry FROM ledger ORDER BY n"))
        .containsExactly("INSERT Leeds", "UPDATE York", "DELETE York");
  }

  @Test
  void batchesAreMatchedByIndex() {
    configure(
        """
        triggers.embed { table = addresses, watch = street, batch { size = 10, max-wait = 1s }
          webhook { url = ${SERVICE}, body { input = ["{{street}}"] }
            batch { items = /data, index = /index }
            write-back { note = /text, city { pointer = /city, missing = clear } } } }""");
    service.answer =
        call -> {
          JsonNode input = call.json().get("input");
          return new Reply(
              200,
              IntStream.iterate(input.size() - 1, i -> i >= 0, i -> i - 1)
                  .mapToObj(i -> "{\"index\": %d, \"text\": %s}".formatted(i, input.get(i)))
                  .collect(joining(",", "{\"data\": [", "]}")));
        };
    run();
    insert(40);

    awaitRows("addresses", "note = street AND city IS NULL", 40);
    assertThat(service.calls)
        .hasSizeLessThan(40)
        .allMatch(call -> call.json().get("input").size() <= 10);
  }

  @Test
  void anUnavailableServiceUsesNoAttemptButAnErrorDoes() {
    geocoder("retry { attempts = 2, min-backoff = 10ms, max-backoff = 20ms }");
    Iterator<Integer> statuses = List.of(503, 429, 500, 200).iterator();
    service.answer = call -> new Reply(statuses.next(), LOCATION);
    run();
    insert(1);

    awaitRows("addresses", "lat = 53.8", 1);
    assertThat(service.calls)
        .extracting(call -> Integer.parseInt(call.headers().getFirst("Afterword-Attempt")))
        .containsExactly(1, 1, 1, 2);
    assertThat(service.calls.stream().map(Call::body).distinct()).hasSize(1);
  }

  @Test
  void loadsXmlFromAnAllowedUrl() {
    db.execute("CREATE TABLE imports (id INT PRIMARY KEY, url TEXT, loaded INT, state TEXT)");
    db.execute("CREATE TABLE books (id INT PRIMARY KEY, import_id INT, title TEXT)");
    db.execute("CREATE TABLE authors (book_id INT, name TEXT)");
    configure(
        """
        triggers.load { table = imports, status-column = state
          xml {
            url-column = url, counts { loaded = books }
            sources.library { allow = ${SERVICE}/in/, bearer = t0ken }
            mapping { rows = /list/book, into = books, from-row { import_id = id }
              columns { id { path = "@id", type = integer }, title = title }
              nested { rows = by, into = authors, from-parent { book_id = id }, columns.name = "." } }
          } }""");
    service.replies(200, "<list><book id='4'><title>T</title><by>A</by><by>B</by></book></list>");
    run();
    db.execute(
        "INSERT INTO imports (id, url) VALUES (1, ?), (2, ?)",
        service.url() + "/in/a.xml",
        service.url() + "/out/a.xml");

    awaitRows(
        "imports", "id = 1 AND loaded = 1 AND state = 'done' OR id = 2 AND state = 'failed'", 2);
    assertThat(
            db.strings(
                "SELECT CONCAT(import_id, title, name) FROM books JOIN authors ON book_id = id"))
        .containsExactlyInAnyOrder("1TA", "1TB");
    assertThat(service.calls)
        .extracting(call -> call.headers().getFirst("Authorization"))
        .containsExactly("Bearer t0ken");
  }
}
