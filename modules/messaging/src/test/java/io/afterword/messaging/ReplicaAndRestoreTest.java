package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ReplicaAndRestoreTest extends StreamCase {
  private static MariaDbServer server;

  @BeforeAll
  static void startServer() {
    server = MariaDbServer.start("--log-bin=log", "--innodb-flush-log-at-trx-commit=2");
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @Override
  TestDatabase newDatabase() {
    return server.newDatabase();
  }

  @Test
  void anApplicationStartsOnAReadOnlyServerAndTakesEffectAfterThePromotion() throws SQLException {
    List<String> got = new CopyOnWriteArrayList<>();
    queues.create(MessageQueue.named("orders"));
    createStream("id INT PRIMARY KEY");
    db.execute("ALTER TABLE t ADD size INT");
    db.execute("SET GLOBAL read_only = 1");
    List<String> written = db.strings("SELECT @@gtid_binlog_pos");
    Afterword engine;
    try {
      streams.create(STREAM);
      engine = start(MessageQueue.named("orders").subscriber(collecting("all", got)));

      assertThat(engine.health().problems()).singleElement().asString().contains("read_only");
      assertThat(db.strings("SELECT @@gtid_binlog_pos")).isEqualTo(written);
    } finally {
      db.execute("SET GLOBAL read_only = 0");
    }

    await().atMost(PATIENCE).until(() -> streams.status("s").problem() == null);
    await()
        .atMost(PATIENCE)
        .until(() -> db.number("SELECT subscribed + 0 FROM afterword_queues") == 1);
    send("orders", Message.of("first"));
    engine.awaitIdle(PATIENCE);
    assertThat(got).containsExactly("first");
  }

  @Test
  void aMessageSentAfterARestoreHasALostOnesNumberAndAnotherKey() throws SQLException {
    List<Change<Row>> got = new CopyOnWriteArrayList<>();
    Subscriber all =
        Subscriber.named(
            "all",
            change -> {
              got.add(change);
              return Outcome.done();
            });
    Afterword engine = start(MessageQueue.named("orders").subscriber(all.settings(SMALL)));
    String dump = server.dump(db.name());
    send("orders", Message.of("lost"));
    engine.awaitIdle(PATIENCE);

    server.client(db.name(), dump);
    send("orders", Message.of("later"));

    await().atMost(PATIENCE).until(() -> got.size() == 2);
    assertThat(got).map(Message::body).containsExactly("lost", "later");
    assertThat(got).map(change -> change.row().get("id", Long.class)).containsOnly(1L);
    assertThat(got).map(Change::id).doesNotHaveDuplicates();
  }

  @Test
  void aCopyUnderAnotherNameLeavesTheOriginalAlone() throws SQLException {
    queues.create(MessageQueue.named("orders").subscriber(collecting("all", List.of())));
    createStream("id INT PRIMARY KEY");
    db.execute("INSERT INTO t VALUES (1)");

    try (TestDatabase copy = server.newDatabase()) {
      server.client(copy.name(), server.dump(db.name()));
      String consumed =
          server.client(
              copy.name(),
              """
              INSERT INTO t VALUES (2);
              CALL afterword_send('orders', 'staged');
              BEGIN; CALL afterword_consume('s'); SELECT id FROM s ORDER BY id; COMMIT;
              """);

      assertThat(consumed.lines()).containsExactly("1", "2");
    }
    assertThat(consume("id")).containsExactly("INSERT 1");
    assertThat(db.number("SELECT COUNT(*) FROM afterword_queue_orders WHERE id > 0")).isZero();
  }

  /** The table takes longer to fill than the stream's hooks would go unrepaired. */
  @Test
  void anAttachedStreamLeavesItsHooksToADumpThatIsBeingRestored() {
    createStream("id INT PRIMARY KEY");
    db.execute("INSERT INTO t VALUES (1)");
    String dump = server.dump(db.name());
    db.execute("INSERT INTO t VALUES (2)");
    String filled = "/*!40000 ALTER TABLE `t` ENABLE KEYS */;\nUNLOCK TABLES;";
    assertThat(dump).contains(filled);
    streams.attach(STREAM, Afterword.builder(db.dataSource()));

    server.client(db.name(), dump.replace(filled, "DO SLEEP(7);" + filled + "DO SLEEP(0.3);"));

    assertThat(streams.status("s").problem()).isNull();
    assertThat(consume("id")).containsExactly("INSERT 1");
  }
}
