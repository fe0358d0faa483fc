package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.RunStatus;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Run;
import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"mariadb", "postgres", "h2"})
class QueueTest extends MessagingCase {
  private final List<String> got = new CopyOnWriteArrayList<>();
  private final MessageQueue orders =
      MessageQueue.named("orders").subscriber(collecting("all", got));
  @Parameter String database;

  @Override
  TestDatabase newDatabase() {
    return switch (database) {
      case "h2" -> TestDatabase.h2();
      case "postgres" -> PostgresServer.shared().newDatabase();
      default -> super.newDatabase();
    };
  }

  @Test
  void eachSubscriberGetsTheCommittedMessagesThatMatchItsRule() throws Exception {
    List<String> urgent = new CopyOnWriteArrayList<>();
    MessageQueue queue =
        orders
            .subscriber(collecting("urgent", urgent).when("NEW.body LIKE 'urgent%' -- a comment"))
            .subscriber(Subscriber.named("broken", change -> Outcome.fail("no")).settings(SMALL));
    queues.create(queue);
    try (Connection connection = transaction().connection()) {
      queues.send(connection, "orders", Message.of("rolled back"));
      connection.rollback();
      queues.send(connection, "Orders", List.of(Message.of("urgent 🚚"), Message.of("it's plain")));
      connection.commit();
    }

    start(queue).awaitIdle(PATIENCE);

    assertThat(got).containsExactlyInAnyOrder("urgent 🚚", "it's plain");
    assertThat(urgent).containsExactly("urgent 🚚");
    assertThat(deadLetters()).containsExactly("no", "no");
  }

  @Test
  void delayHoldsAMessageAndItsKeyAndExpiryEndsOneWithoutACall() throws Exception {
    Afterword engine = start(orders);
    Duration hour = Duration.ofHours(1);
    send(
        "orders",
        Message.of("late").delay(hour).orderingKey("k"),
        Message.of("too late").expiry(hour.dividedBy(2)).orderingKey("k"),
        Message.of("behind").expiry(hour.multipliedBy(2)).orderingKey("k"),
        Message.of("now"));
    engine.awaitIdle(PATIENCE);
    assertThat(got).containsExactly("now");

    clock.advance(hour);
    engine.awaitIdle(PATIENCE);

    assertThat(got).containsExactly("now", "late", "behind");
    assertThat(db.strings("SELECT summary FROM afterword_run WHERE row_key = '2'"))
        .singleElement()
        .asString()
        .contains("expired");
    assertThat(engine.operations().history().runs("orders-all", Filter.all(), null, 10).items())
        .extracting(Run::key, Run::status, Run::attempts)
        .contains(tuple("2", RunStatus.EXPIRED, 0), tuple("3", RunStatus.DONE, 1));
  }

  @Test
  void aDeadLetterThatIsRetriedAfterItsExpiryEndsAsExpired() throws Exception {
    Subscriber failing = Subscriber.named("all", change -> Outcome.fail("no")).settings(SMALL);
    Afterword engine = start(MessageQueue.named("orders").subscriber(failing));
    send("orders", Message.of("a").expiry(Duration.ofMinutes(1)));
    engine.awaitIdle(PATIENCE);

    clock.advance(Duration.ofMinutes(2));
    engine.operations().deadLetters().retry("orders-all", Filter.all());
    engine.awaitIdle(PATIENCE);

    assertThat(engine.operations().history().runs("orders-all", Filter.all(), null, 10).items())
        .extracting(Run::status)
        .containsExactly(RunStatus.EXPIRED);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aStoppedQueueKeepsItsMessagesEvenForANewSubscriber() throws Exception {
    queues.create(MessageQueue.named("orders"));
    queues.stop("orders");
    queues.stop("orders");
    Afterword engine = start(orders);
    send("orders", Message.of("a"), Message.of("b"));
    engine.awaitIdle(PATIENCE);
    assertThat(got).isEmpty();
    assertThat(queues.list())
        .singleElement()
        .returns(true, QueueStatus::stopped)
        .returns(2L, QueueStatus::depth);

    queues.start("orders");
    queues.start("orders");
    engine.awaitIdle(PATIENCE);

    assertThat(got).containsExactlyInAnyOrder("a", "b");
    assertThat(queues.status("orders").depth()).isZero();
    assertThatThrownBy(() -> queues.drop("orders", true)).hasMessageContaining("stop that engine");
  }

  @Test
  void noMessageIsLostToAMissingSubscriberOrADrop() throws Exception {
    assertThat(queues.list()).isEmpty();
    assertThatThrownBy(() -> send("orders", Message.of("a")))
        .hasMessageContaining("no queue orders");
    queues.create(MessageQueue.named("orders"));
    assertThatThrownBy(() -> send("orders", Message.of("a"))).hasMessageContaining("no subscriber");
    queues.create(orders);
    send("orders", Message.of("a"));

    assertThatThrownBy(() -> queues.drop("orders", false)).hasMessageContaining("1 waiting");
    assertThatThrownBy(() -> queues.unsubscribe("orders", "all", false))
        .hasMessageContaining("1 pending");
    queues.drop("orders", true);
    queues.drop("orders", true);

    assertThat(queues.exists("orders")).isFalse();
    assertThat(db.number("SELECT COUNT(*) FROM afterword_outbox WHERE lane > 0")).isZero();
  }

  @Test
  void sweepingRemovesOnlyWhatNoSubscriberNeeds() throws Exception {
    String large = "x".repeat(600_000);
    CountDownLatch called = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    MessageQueue queue =
        orders
            .retention(Duration.ofHours(1))
            .subscriber(
                Subscriber.named(
                        "slow",
                        change -> {
                          if (Message.body(change).equals("held")) {
                            called.countDown();
                            release.await();
                          }
                          return Message.body(change).equals("bad")
                              ? Outcome.fail("no")
                              : Outcome.done();
                        })
                    .settings(SMALL));
    queues.create(queue);
    send(
        "orders",
        Message.of("plain"),
        Message.of("bad"),
        Message.of(large).delay(Duration.ofDays(1)));
    clock.advance(Duration.ofHours(2));
    assertThat(queues.sweep(queue)).as("all are in the outbox").isZero();
    Afterword engine = start(queue);
    engine.awaitIdle(PATIENCE);
    send("orders", Message.of("held"));
    assertThat(called.await(60, TimeUnit.SECONDS)).isTrue();
    clock.advance(Duration.ofHours(2));

    assertThat(queues.sweep(queue)).as("dead, delayed and running ones stay").isEqualTo(1);

    release.countDown();
    clock.advance(Duration.ofDays(1));
    send("orders", Message.of("young"));
    engine.awaitIdle(PATIENCE);
    assertThat(got).contains(large);
    assertThat(queues.sweep(queue)).isEqualTo(2);
    assertThat(db.strings("SELECT body FROM afterword_queue_orders WHERE id > 0 ORDER BY id"))
        .containsExactly("bad", "young");
  }

  @Test
  void instancesThatStartTogetherMakeOneQueue() {
    Stream.generate(
            () ->
                CompletableFuture.runAsync(
                    () -> Messaging.in(db.dataSource()).queues().create(orders),
                    task -> new Thread(task).start()))
        .limit(3)
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(queues.exists("orders")).isTrue();
    db.execute("UPDATE afterword_messaging SET version = 2");
    assertThatThrownBy(() -> queues.create(orders)).hasMessageContaining("upgrade Afterword");
  }
}
