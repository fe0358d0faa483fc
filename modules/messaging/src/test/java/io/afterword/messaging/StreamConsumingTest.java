package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.afterword.core.Afterword;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamConsumingTest extends StreamCase {
  @BeforeEach
  void createTables() {
    db.execute("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)");
    db.execute("CREATE TABLE copy (id INT)");
  }

  @Test
  void aTransactionSeesFixedChangesAndOnlyItsCommitAdvancesTheStream() throws Exception {
    streams.create(STREAM);
    db.execute("INSERT INTO t VALUES (1)");
    Sql consumer = transaction();
    try (Connection connection = consumer.connection()) {
      assertThat(streams.consume(connection, "s")).isEqualTo(1);
      connection.rollback();
      assertThat(read(consumer, "id")).isEmpty();

      streams.consume(connection, "s");
      db.execute("INSERT INTO t VALUES (2)");
      assertThat(streams.consume(connection, "s")).as("a second call").isEqualTo(1);
      assertThat(read(consumer, "id")).containsExactly("INSERT 1");
      connection.commit();

      streams.consume(connection, "s");
      assertThat(read(consumer, "id")).containsExactly("INSERT 2");
      connection.rollback();
    }
    assertThatThrownBy(
            () -> streams.consume("s", connection -> new Sql(connection).execute("oops")))
        .hasMessageContaining("Cannot consume stream s");
    assertThatThrownBy(() -> db.execute("CALL afterword_consume('s')"))
        .hasMessageContaining("run BEGIN first");
    assertThatThrownBy(() -> client("BEGIN; CALL afterword_consume('x')"))
        .hasMessageContaining("no stream x");
    assertThat(consume("id")).containsExactly("INSERT 2");
  }

  @ParameterizedTest
  @ValueSource(
      ints = {Connection.TRANSACTION_READ_COMMITTED, Connection.TRANSACTION_REPEATABLE_READ})
  void writersAndAConsumerNeverWaitForEachOther(int isolation) throws Exception {
    streams.create(STREAM);
    streams.create(ChangeStream.named("other", "t"));
    Sql writer = transaction();
    Sql consumer = transaction();
    try (Connection writing = writer.connection();
        Connection consuming = consumer.connection()) {
      consuming.setTransactionIsolation(isolation);
      writer.execute("SET innodb_lock_wait_timeout = 0");
      consumer.execute("SET innodb_lock_wait_timeout = 0, sql_safe_updates = 1");
      db.execute("INSERT INTO t VALUES (1)");
      writer.execute("INSERT INTO t VALUES (2)");
      db.execute("INSERT INTO t SELECT seq FROM seq_3_to_3000");

      assertThat(streams.consume(consuming, "s")).isEqualTo(2999);
      writer.execute("INSERT INTO t VALUES (0), (4000)");
      writing.commit();
      assertThat(streams.consume(writing, "other")).as("another stream").isEqualTo(3002);
      writing.commit();
      consuming.commit();
    }
    assertThat(consume("id")).hasSize(3).contains("INSERT 2", "INSERT 4000");
  }

  @Test
  void aConsumerWithAnOldSnapshotGetsNothingThatAnotherTook() throws Exception {
    streams.create(STREAM);
    db.execute("INSERT INTO t VALUES (1)");
    Sql late = transaction();
    try (Connection connection = late.connection()) {
      late.strings("SELECT COUNT(*) FROM t");
      assertThat(consume("id")).containsExactly("INSERT 1");

      assertThat(streams.consume(connection, "s")).isZero();
      db.execute("SET STATEMENT innodb_lock_wait_timeout = 0 FOR INSERT INTO t VALUES (2)");
    }
  }

  @Test
  void aStreamBegunUnderWritersGivesCompetingConsumersEachRowOnce() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    AtomicBoolean stop = new AtomicBoolean();
    List<Future<?>> loops = new ArrayList<>();
    Consumer<Runnable> loop =
        step ->
            loops.add(
                threads.submit(
                    () -> {
                      while (!stop.get()) {
                        step.run();
                      }
                    }));
    Runnable copy =
        () ->
            streams.consume(
                "s",
                connection -> new Sql(connection).execute("INSERT INTO copy SELECT id FROM s"));
    try {
      db.execute("INSERT INTO t SELECT seq FROM seq_1_to_2500");
      loop.accept(() -> db.execute("INSERT INTO t VALUES ()"));
      loop.accept(() -> db.execute("INSERT INTO t VALUES (), ()"));
      streams.create(STREAM.existingRows(true));
      long atStart = db.number("SELECT COUNT(*) FROM t");
      loop.accept(copy);
      loop.accept(copy);
      await().atMost(PATIENCE).until(() -> db.number("SELECT COUNT(*) FROM copy") > atStart + 1000);
    } finally {
      stop.set(true);
      threads.shutdown();
    }
    for (Future<?> each : loops) {
      each.get();
    }
    copy.run();

    assertThat(db.strings("SELECT id FROM copy ORDER BY id"))
        .isEqualTo(db.strings("SELECT id FROM t ORDER BY id"));
  }

  @Test
  void aTaskRunsWheneverThereIsDataAndAFailedOneConsumesNothing() {
    db.execute("INSERT INTO t VALUES (1)");
    ChangeStream stream =
        STREAM
            .existingRows(true)
            .settings(SMALL)
            .task(
                List.of(
                    "INSERT INTO copy SELECT id FROM s",
                    "INSERT INTO audit SELECT COUNT(*) FROM s;"));
    streams.create(stream);
    Afterword engine = start(builder -> streams.attach(stream, builder));
    engine.drain(PATIENCE);
    assertThat(db.number("SELECT COUNT(*) FROM copy")).isZero();
    assertThat(streams.list())
        .containsExactly(new StreamStatus("s", "t", false, 1, "s-task", null));

    db.execute("CREATE TABLE audit (n INT)");
    clock.advance(Duration.ofMinutes(1));
    engine.drain(PATIENCE);
    db.execute("INSERT INTO t SELECT seq FROM seq_2_to_500");
    engine.drain(PATIENCE);

    assertThat(db.number("SELECT COUNT(*) FROM copy")).isEqualTo(500);
    assertThat(db.strings("SELECT n FROM audit")).containsExactly("1", "499");
    assertThat(streams.status("s").depth()).isZero();
  }

  @Test
  void whatCannotHaveAStreamIsRefusedByName() {
    db.execute("CREATE TABLE plain (id INT) ENGINE=MyISAM");
    Map.of(
            ChangeStream.named("s", "plain"), "plain is MyISAM",
            ChangeStream.named("s", "nope"), "no table nope",
            ChangeStream.named("copy", "t"), "would hide the existing one")
        .forEach(
            (stream, error) ->
                assertThatThrownBy(() -> streams.create(stream)).hasMessageContaining(error));
    assertThat(streams.list()).isEmpty();
  }

  @Test
  void repeatedCallsForTwoStreamsKeepTheChangesOfBoth() {
    streams.create(STREAM);
    streams.create(ChangeStream.named("other", "t"));
    db.execute("INSERT INTO t VALUES (1)");
    String both = "CALL afterword_consume('s'); CALL afterword_consume('other');";

    assertThat(client("BEGIN;" + both + both + "SELECT s.id + other.id FROM s, other; COMMIT"))
        .isEqualTo("2");
    assertThat(consume("id")).isEmpty();

    db.execute("INSERT INTO t VALUES (2)");
    client(
        "BEGIN; CALL afterword_consume('other'); SAVEPOINT mine; CALL afterword_consume('s'); ROLLBACK TO mine; COMMIT");
    assertThat(consume("id")).containsExactly("INSERT 2");
  }

  @Test
  void savepointsAndImplicitCommitsNeitherLoseNorRepeatChanges() throws Exception {
    streams.create(STREAM);
    db.execute("INSERT INTO t VALUES (1)");
    Sql consumer = transaction();
    try (Connection connection = consumer.connection()) {
      consumer.execute("INSERT INTO copy VALUES (0)", "SAVEPOINT mine");
      streams.consume(connection, "s");
      consumer.execute("ROLLBACK TO SAVEPOINT mine");
      assertThat(streams.consume(connection, "s")).as("taken afresh").isEqualTo(1);

      consumer.execute("RELEASE SAVEPOINT mine");
      assertThatThrownBy(() -> streams.consume(connection, "s"))
          .hasMessageContaining("COMMIT or ROLLBACK");
      assertThat(read(consumer, "id")).containsExactly("INSERT 1");
      connection.rollback();

      assertThat(streams.consume(connection, "s")).isEqualTo(1);
      connection.setAutoCommit(true);
      connection.setAutoCommit(false);
      assertThat(streams.consume(connection, "s")).isZero();
    }
  }

  @Test
  void aChangeThatCommitsDuringADropIsKept() throws Exception {
    streams.create(STREAM);
    Sql writer = transaction();
    try (Connection connection = writer.connection()) {
      writer.execute("INSERT INTO t VALUES (1)");
      long tries = db.number(DROPS_TRIED);
      CompletableFuture<Void> drop = CompletableFuture.runAsync(() -> streams.drop("s", false));
      await().atMost(PATIENCE).until(() -> db.number(DROPS_TRIED) > tries);
      connection.commit();
      assertThatThrownBy(drop::join).hasMessageContaining("changes arrived");
    }

    assertThat(consume("id")).containsExactly("INSERT 1");
    streams.drop("s", false);
    assertThat(streams.exists("s")).isFalse();
  }
}
