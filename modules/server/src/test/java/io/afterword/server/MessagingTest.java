package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import org.junit.jupiter.api.Test;

class MessagingTest extends ServerCase {
  @Test
  void subscribersGetTheMessagesThatMatchTheirRules() {
    db.execute("CREATE TABLE archive (body TEXT)");
    configure(
        """
        queues.sales { format = JSON
          subscribers.archive { sql = "INSERT INTO archive VALUES ({{body}})" }
          subscribers.review { when = "JSON_VALUE(NEW.body, '$.total') > 100", concurrency = 2
            webhook { url = ${SERVICE}, body = "{{json:body}}" } } }""");
    run();
    afterword("queues", "send", "sales", "{\"total\": 5}").ok();
    input = "{\"total\":500}";
    afterword("queues", "send", "sales", "-", "--key", "k").ok();
    afterword("queues", "send", "sales", "{oops").ok();

    awaitRows("archive", "TRUE", 2);
    eventually(
        () -> assertThat(service.calls).extracting(Service.Call::body).containsExactly(input));
    eventually(
        () ->
            assertThat(afterword("dead-letters", "list", "sales-archive").ok())
                .contains("JSON line 1"));

    afterword("queues", "stop", "sales").ok();
    afterword("queues", "send", "sales", "1").ok();
    assertThat(afterword("queues", "list").ok()).containsPattern("sales +json +yes +1 ");
    afterword("queues", "start", "sales").ok();
    awaitRows("archive", "TRUE", 3);

    afterword("queues", "drop", "sales", "--yes").refused(1);
    stop();
    afterword("queues", "unsubscribe", "sales", "review", "--yes").ok();
    assertThat(afterword("queues", "drop", "sales").refused(4)).contains("1 dead letter");
    afterword("queues", "drop", "sales", "--yes").ok();
    assertThat(json("queues", "list")).isEmpty();
  }

  @Test
  void aMessageThatBreaksTheQueuesSchemaIsADeadLetter() throws Exception {
    db.execute("CREATE TABLE archive (body TEXT)");
    Files.writeString(
        folder.resolve("sale.xsd"),
        """
        <schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="sale" type="int"/></schema>""");
    configure(
        """
        queues.sales { schema = sale.xsd
          subscribers.archive { sql = "INSERT INTO archive VALUES ({{body}})" } }""");
    run();
    afterword("queues", "send", "sales", "<sale>five</sale>").ok();
    afterword("queues", "send", "sales", "<sale>5</sale>").ok();

    awaitRows("archive", "body = '<sale>5</sale>'", 1);
    eventually(
        () -> assertThat(afterword("dead-letters", "list", "sales-archive").ok()).contains("XML"));
    assertThat(db.number("SELECT COUNT(*) FROM archive")).isOne();
  }

  @Test
  void aStreamsTaskConsumesItsChanges() {
    db.execute("CREATE TABLE streets (street TEXT)");
    insert(2);
    configure(
        """
        streams.moves { table = addresses, existing-rows = true
          task = "INSERT INTO streets SELECT street FROM moves" }""");
    run();
    insert(3);
    awaitRows("streets", "TRUE", 5);
    assertThat(json("streams", "list").get(0).get("depth").asInt()).isZero();
  }

  @Test
  void aCascadeThatCannotBeCapturedIsAcceptedInTheFile() {
    db.execute("CREATE TABLE owners (id INT PRIMARY KEY)");
    db.execute(
        "CREATE TABLE tags (owner INT, CONSTRAINT tagged FOREIGN KEY (owner) REFERENCES owners (id) ON DELETE CASCADE)");
    configure("streams.tagging { table = tags }");
    assertThat(afterword("install").refused(1)).contains("tagged", "accept-gaps");

    db.execute("ALTER TABLE tags ADD id INT PRIMARY KEY");
    configure(
        """
        streams.tagging { table = tags, accept-gaps = [tagged] }
        triggers.untag { table = tags, on = [delete], accept-gaps = [tagged], sql = "DELETE FROM owners WHERE FALSE" }""");
    afterword("install").ok();
    assertThat(db.strings("SHOW TRIGGERS LIKE 'tags'")).hasSize(4);
    assertThat(db.strings("SHOW TRIGGERS LIKE 'owners'")).isEmpty();
  }

  @Test
  void aStreamWithNoTaskIsInstalledButGivesNothingToRun() {
    configure("streams.moves { table = addresses }");
    assertThat(afterword("plan").ok()).contains("Not included: stream moves");
    afterword("install").ok();
    assertThat(afterword("run").refused(2)).contains("nothing to run");
    insert(3);
    assertThat(afterword("forget", "addresses", "1").refused(4)).contains("what any stream holds");
    assertThat(json("forget", "addresses", "1", "--yes").get("changes").asInt()).isEqualTo(1);
    assertThat(afterword("streams", "drop", "moves").refused(4)).contains("2 unconsumed changes");
    afterword("streams", "drop", "moves", "--yes").ok();
    assertThat(db.strings("SHOW TRIGGERS")).isEmpty();
  }
}
