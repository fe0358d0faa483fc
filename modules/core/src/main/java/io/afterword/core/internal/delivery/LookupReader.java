package io.afterword.core.internal.delivery;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.spi.shared.Inputs;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Runs handlers' lookups, many on one borrowed connection, on the threads for handlers' SQL. */
final class LookupReader {
  /** After this long, the rest of a batch lets other triggers have the connection. */
  private static final long TURN_NANOS = Duration.ofMillis(50).toNanos();

  private final Pipeline<?> pipeline;
  private final Batcher<Item> batcher;

  private record Item(Inputs.Query query, CompletableFuture<String> result) {}

  LookupReader(Pipeline<?> pipeline) {
    this.pipeline = pipeline;
    this.batcher = new Batcher<>(pipeline.threads.transactions(), item -> 0, this::read);
  }

  CompletableFuture<String> add(Inputs.Query query) {
    Item item = new Item(query, new CompletableFuture<>());
    batcher.add(item);
    return item.result();
  }

  private void read(List<Item> batch) {
    List<Runnable> answers = new ArrayList<>();
    try {
      pipeline
          .stores()
          .database()
          .sealedTransaction(
              pipeline.bound.settings().timeout(), session -> read(session, batch, answers));
    } catch (SQLException | RuntimeException e) {
      if (answers.isEmpty()) {
        batch.forEach(item -> answers.add(() -> item.result().completeExceptionally(e)));
      }
    }
    batch.subList(answers.size(), batch.size()).forEach(batcher::add);
    Continuations.run(pipeline, answers);
  }

  private static boolean read(Session session, List<Item> batch, List<Runnable> answers) {
    long began = System.nanoTime();
    for (Item item : batch) {
      try {
        String text = item.query().read(session.connection());
        answers.add(() -> item.result().complete(text));
      } catch (SQLException | RuntimeException e) {
        answers.add(() -> item.result().completeExceptionally(e));
        return false; // It may have cost the connection.
      }
      if (System.nanoTime() - began > TURN_NANOS) {
        return false;
      }
    }
    return true;
  }
}
