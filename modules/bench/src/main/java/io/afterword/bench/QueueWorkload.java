package io.afterword.bench;

import io.afterword.AsyncHandler;
import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Trigger;
import io.afterword.messaging.Message;
import io.afterword.messaging.MessageQueue;
import io.afterword.messaging.Messaging;
import io.afterword.messaging.Subscriber;
import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

final class QueueWorkload implements Workload {
  private static final String QUEUE = "Queue";
  private static final String TABLE = "Table trigger";
  private static final int FILL = 10_000;

  @Override
  public String about() {
    return "Drain a queue, and a table trigger's backlog, with the same instant handler";
  }

  @Override
  public void run(Rig rig) {
    for (int items : List.of(100, rig.scaled(1_000_000))) {
      Results results =
          rig.compare("Drain %,d messages", items)
              .add(QUEUE, lab -> queue(lab, items))
              .add(TABLE, lab -> table(lab, items))
              .run();
      rig.atLeast(
          "%d items: queue ÷ table trigger".formatted(items),
          results.ratio(QUEUE, TABLE, Lab.RATE),
          0.7,
          Double.NaN);
    }
  }

  private static void queue(Lab lab, int items) throws Exception {
    Receiver receiver = new Receiver(lab);
    MessageQueue queue =
        MessageQueue.named("items").subscriber(Subscriber.withHandler("count", receiver));
    try (Messaging messaging = Messaging.in(lab.database().dataSource())) {
      messaging.queues().create(queue);
      try (Connection connection = lab.database().dataSource().getConnection()) {
        for (int from = 0; from < items; from += FILL) {
          messaging
              .queues()
              .send(
                  connection,
                  "items",
                  IntStream.rangeClosed(from + 1, Math.min(items, from + FILL))
                      .mapToObj(i -> Message.of(String.valueOf(i)))
                      .toList());
        }
      }
      AfterwordBuilder builder = Afterword.builder(lab.database().dataSource());
      messaging.queues().attach(queue, builder);
      receiver.drain(builder, items);
    }
  }

  private static void table(Lab lab, int items) throws Exception {
    Receiver receiver = new Receiver(lab);
    lab.database()
        .execute("CREATE TABLE items (id BIGINT AUTO_INCREMENT PRIMARY KEY, body LONGTEXT)");
    AfterwordBuilder builder =
        Afterword.builder(lab.database().dataSource())
            .trigger(Trigger.named("count").table("items").columns("body").handler(receiver));
    builder.install();
    for (int from = 0; from < items; from += FILL) {
      lab.database()
          .execute(
              "INSERT INTO items (body) SELECT seq FROM seq_%d_to_%d"
                  .formatted(from + 1, Math.min(items, from + FILL)));
    }
    receiver.drain(builder, items);
  }

  /** Adds up the numbers that it is sent, and times from the first until every run is committed. */
  private static final class Receiver implements AsyncHandler<Row> {
    private final Lab lab;
    private final Stopwatch stopwatch;
    private final LongAdder calls = new LongAdder();
    private final LongAdder sum = new LongAdder();

    Receiver(Lab lab) throws IOException {
      this.lab = lab;
      this.stopwatch = new Stopwatch(lab);
    }

    @Override
    public CompletionStage<Outcome> handle(Change<Row> change) {
      stopwatch.start();
      sum.add(Long.parseLong(Message.body(change)));
      calls.increment();
      return CompletableFuture.completedFuture(Outcome.done());
    }

    void drain(AfterwordBuilder builder, long items) {
      try (Afterword afterword = builder.start()) {
        Lab.await("the calls", () -> calls.sum() >= items);
        afterword.awaitIdle(Duration.ofMinutes(1));
        stopwatch.stop(System.nanoTime(), items);
      }
      Lab.expect("the sum", items * (items + 1) / 2, sum.sum());
      Lab.expect("runs", items, lab.database().runs());
    }
  }
}
