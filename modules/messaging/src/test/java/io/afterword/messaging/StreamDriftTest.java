package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.afterword.core.Afterword;
import io.afterword.fixtures.LogLines;
import java.sql.Connection;
import java.util.ArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StreamDriftTest extends StreamCase {
  @BeforeEach
  void createTable() {
    createStream("id INT PRIMARY KEY, name VARCHAR(3), price DECIMAL(5,1), code INT");
  }

  @Test
  void widenedColumnsKeepTheirValuesWithNoRepair() {
    db.execute("ALTER TABLE t MODIFY name VARCHAR(20), MODIFY price DECIMAL(9,3)");
    db.execute("INSERT INTO t VALUES (1, 'much longer', 123456.789, 1)");

    assertThat(client("BEGIN; CALL afterword_consume('s'); SELECT name, price FROM s; COMMIT"))
        .isEqualTo("much longer\t123456.789");
  }

  @Test
  void noAlterationFailsAWriterAndCreatingAgainCompletesTheWaitingChanges() {
    db.execute("INSERT INTO t VALUES (1, 'a', 1, 1)");
    db.execute(
        "ALTER TABLE t CHANGE name title VARCHAR(3), DROP price, MODIFY code TEXT, ADD size INT DEFAULT 9");
    client(
        """
        INSERT INTO t VALUES (2, 'b', 'x1', 5), (3, 'c', '007', 6);
        UPDATE t SET title = 'B' WHERE id = 2; DELETE FROM t WHERE id = 3;
        """);
    assertThat(streams.status("s").problem()).isEqualTo("table t was altered");
    assertThatThrownBy(() -> streams.consume("s", connection -> {}))
        .hasMessageContaining("create the stream again");

    streams.create(STREAM);

    assertThat(streams.status("s").problem()).isNull();
    assertThat(consume("id, title, code, size"))
        .containsExactly("INSERT 1 a 1 9", "INSERT 2 B x1 5");
  }

  @Test
  void changesWithoutTheirKeyAreNotGuessedAt() {
    db.execute("ALTER TABLE t CHANGE id number INT");
    db.execute("INSERT INTO t VALUES (1, 'a', 1, 1)");
    db.execute("UPDATE t SET number = 2");

    assertThatThrownBy(() -> streams.create(STREAM)).hasMessageContaining("lack key column number");
  }

  @Test
  void aSwappedTableIsCapturedAgainAndTheGapReported() {
    client("CREATE TABLE fresh LIKE t; RENAME TABLE t TO old, fresh TO t;");
    assertThat(streams.status("s").problem()).contains("triggers are missing");

    streams.create(STREAM);
    client("INSERT INTO t (id) VALUES (1); INSERT INTO old (id) VALUES (2);");

    assertThat(consume("id")).containsExactly("INSERT 1");
    assertThat(streams.status("s").problem()).contains("may be missing");
  }

  @Test
  void anAttachedStreamFollowsItsTableByItself() {
    streams.attach(STREAM, Afterword.builder(db.dataSource()));
    client("ALTER TABLE t DROP name, ADD size INT; INSERT INTO t VALUES (1, 2, 3, 4);");

    await().atMost(PATIENCE).until(() -> streams.status("s").problem() == null);

    assertThat(consume("id, size")).containsExactly("INSERT 1 4");
  }

  @Test
  void aStreamThatCannotBeFittedIsInHealthAndOnceInTheLogUntilItCanBe() {
    MessageQueue queue = MessageQueue.named("q").subscriber(collecting("all", new ArrayList<>()));
    queues.create(queue);
    Afterword engine =
        start(
            builder -> {
              queues.attach(queue, builder);
              streams.attach(STREAM, builder);
            });
    try (LogLines log = new LogLines()) {
      db.execute("RENAME TABLE t TO elsewhere");
      await().atMost(PATIENCE).until(() -> !engine.health().warnings().isEmpty());
      assertThat(engine.health().warnings()).singleElement().asString().contains("stream s");

      db.execute("RENAME TABLE elsewhere TO t");
      await().atMost(PATIENCE).until(() -> engine.health().warnings().isEmpty());
      assertThat(log.with("Held up")).singleElement().asString().contains("stream s");
    }
  }

  @Test
  void creatingAgainRunsNoDdl() throws Exception {
    Sql reader = transaction();
    try (Connection connection = reader.connection()) {
      // DDL would wait for this transaction, and give up.
      reader.execute("INSERT INTO t (id) VALUES (1)");
      streams.create(STREAM);
      connection.commit();
    }
    assertThat(consume("id")).containsExactly("INSERT 1");
  }

  @Test
  void aWiderKeyStopsConsumingUntilTheStreamIsFitted() {
    db.execute("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, name)");
    db.execute("INSERT INTO t (id, name) VALUES (1, 'a'), (1, 'b')");

    assertThatThrownBy(() -> streams.consume("s", connection -> {}))
        .hasMessageContaining("create the stream again");
    streams.create(STREAM);
    assertThat(consume("id, name")).containsExactly("INSERT 1 a", "INSERT 1 b");
  }
}
