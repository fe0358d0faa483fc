package io.afterword.messaging;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.afterword.AsyncHandler;
import io.afterword.BatchHandler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.Installation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QueueDeliveryTest extends MessagingCase {
  private final List<String> got = new CopyOnWriteArrayList<>();

  @Test
  void plainSqlSendsFromAClientAndFromTheUsersOwnTrigger() {
    Afterword engine = start(MessageQueue.named("new-users").subscriber(collecting("mail", got)));
    queues.create(MessageQueue.named("unheard"));
    db.execute(
        "CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY, name TEXT) AUTO_INCREMENT = 70");
    db.execute(
        "CREATE TRIGGER welcome AFTER INSERT ON users FOR EACH ROW CALL afterword_send('new-users', NEW.name)");

    String lastId =
        client(
            """
            INSERT INTO users (name) VALUES ('Zoë 🌱');
            CALL afterword_send_with('new-users', 'later', 'k', 3600, 7200.5, 3);
            SELECT LAST_INSERT_ID();
            BEGIN; INSERT INTO users (name) VALUES ('undone'); ROLLBACK;
            """);
    engine.awaitIdle(PATIENCE);

    assertThat(lastId).isEqualTo("70");
    assertThat(got).containsExactly("Zoë 🌱");
    assertThat(
            client(
                "SELECT ordering_key, priority, due_at - sent_at, expires_at - sent_at FROM `afterword_queue_new-users` WHERE body = 'later'"))
        .isEqualTo("k\t3\t3600000000\t7200500000");
    Map.of(
            "afterword_send('nope', 'a')", "There is no queue nope",
            "afterword_send('unheard', 'a')", "has no subscriber",
            "afterword_send('new-users', NULL)", "found NULL",
            "afterword_send_with('new-users', 'a', NULL, 5, 5, NULL)", "an expiry above it",
            "afterword_send_with('new-users', 'a', REPEAT('k', 191), NULL, NULL, NULL)",
                "at most 190")
        .forEach(
            (call, error) ->
                assertThatThrownBy(() -> db.execute("CALL " + call)).hasMessageContaining(error));
  }

  @Test
  void aKeysMessagesArriveInOrderAndUrgentOnesFirst() throws Exception {
    MessageQueue queue =
        MessageQueue.named("q")
            .subscriber(collecting("s", got).settings(SMALL.concurrency(1).manual(true)));
    Afterword engine = start(queue);
    Random random = new Random(1);
    List<String> sent = IntStream.range(0, 200).mapToObj(i -> random.nextInt(5) + ":" + i).toList();
    send(
        "q",
        sent.stream()
            .map(body -> Message.of(body).orderingKey(body.substring(0, 1)))
            .toArray(Message[]::new));
    send("q", Message.of("urgent").priority(9));
    engine.awaitIdle(PATIENCE);
    assertThat(got).isEmpty();

    assertThat(engine.drain(PATIENCE)).isEqualTo(201);

    assertThat(got.indexOf("urgent")).as("behind only what was in memory").isBetween(0, 64);
    got.remove("urgent");
    assertThat(got.stream().collect(groupingBy(body -> body.charAt(0))))
        .isEqualTo(sent.stream().collect(groupingBy(body -> body.charAt(0))));
  }

  @Test
  void anInvalidMessageIsADeadLetterWithItsPositionEvenIfNoRuleMatches() throws Exception {
    Afterword engine =
        start(
            MessageQueue.named("q")
                .format(MessageFormat.json())
                .subscriber(collecting("big", got).when("JSON_VALUE(NEW.body, '$.total') > 100")));

    send(
        "q",
        Message.of("{\n  \"total\": secret}"),
        Message.of("{\"total\": 101}"),
        Message.of("{}"));
    engine.awaitIdle(PATIENCE);

    assertThat(got).containsExactly("{\"total\": 101}");
    assertThat(deadLetters())
        .singleElement()
        .asString()
        .startsWith("JSON line 2, column")
        .doesNotContain("secret");
  }

  @Test
  void batchAndAsyncHandlersGetOnlyValidMessages() throws Exception {
    BatchHandler<Row> batch =
        changes ->
            changes.stream()
                .map(change -> Outcome.done().withSummary("batch " + Message.body(change)))
                .toList();
    AsyncHandler<Row> async =
        change ->
            CompletableFuture.completedFuture(
                Outcome.done().withSummary("async " + Message.body(change)));
    Afterword engine =
        start(
            MessageQueue.named("q")
                .format(
                    MessageFormat.xmlSchema(
                        "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='n' type='int'/></schema>"))
                .subscriber(Subscriber.withHandler("batch", batch).settings(SMALL))
                .subscriber(Subscriber.withHandler("async", async).settings(SMALL)));

    send("q", Message.of("<n>1</n>"), Message.of("\n<n>x</n>"), Message.of("<n>3</n>"));
    engine.drain(PATIENCE);

    assertThat(
            db.strings(
                "SELECT CONCAT(row_key, ' ', summary) FROM afterword_run WHERE row_key <> '2'"))
        .containsExactlyInAnyOrder(
            "1 batch <n>1</n>", "3 batch <n>3</n>", "1 async <n>1</n>", "3 async <n>3</n>");
    assertThat(deadLetters())
        .hasSize(2)
        .allMatch(reason -> reason.startsWith("XML line 2, column"));
  }

  @Test
  void uninstallingLeavesOnlyTheUsersObjects() {
    db.execute("CREATE TABLE t (id INT PRIMARY KEY)");
    queues.create(MessageQueue.named("q").subscriber(collecting("s", got)));
    streams.create(ChangeStream.named("s", "t").task(List.of("DO 1")));
    db.execute("INSERT INTO t VALUES (1)");
    assertThatThrownBy(() -> messaging.uninstall(false))
        .hasMessageContaining("Stream s has 1 changes");
    assertThat(queues.exists("q")).isTrue();

    messaging.uninstall(true);
    messaging.uninstall(true);
    Installation.in(db.dataSource()).uninstallAll(false);

    db.execute("INSERT INTO t VALUES (2)");
    assertThat(client("SHOW TABLES; SHOW TRIGGERS; SHOW PROCEDURE STATUS WHERE Db = DATABASE()"))
        .isEqualTo("t");
  }

  @Test
  void aDropThatIsRefusedHalfWayLeavesTheQueueClosedAndItsMessageKept() throws Exception {
    MessageQueue orders = MessageQueue.named("orders").subscriber(collecting("all", got));
    queues.create(orders);
    try (Connection connection = transaction().connection()) {
      queues.send(connection, "orders", Message.of("late"));
      long tries = db.number(DROPS_TRIED);
      CompletableFuture<Void> drop = CompletableFuture.runAsync(() -> queues.drop("orders", false));
      await().atMost(PATIENCE).until(() -> db.number(DROPS_TRIED) > tries);
      connection.commit();
      assertThatThrownBy(drop::join).hasMessageContaining("1 pending");
    }

    assertThatThrownBy(() -> send("orders", Message.of("refused")))
        .hasMessageContaining("no subscriber");
    start(orders).drain(PATIENCE);
    assertThat(got).containsExactly("late");
  }

  @Test
  void aSchemaCanComeFromAFile(@TempDir Path folder) throws Exception {
    Path schema =
        Files.writeString(
            folder.resolve("n.xsd"),
            "\uFEFF<schema xmlns='http://www.w3.org/2001/XMLSchema'>\r\n<element name='n' type='int'/></schema>");
    Afterword engine =
        start(
            MessageQueue.named("q")
                .format(MessageFormat.xmlSchema(schema))
                .subscriber(collecting("all", got)));

    send("q", Message.of("<n>1</n>"), Message.of("<n>x</n>"));
    engine.drain(PATIENCE);

    assertThat(got).containsExactly("<n>1</n>");
    assertThat(deadLetters()).singleElement().asString().contains("line 1");
  }
}
