package io.afterword.webhook;

import io.afterword.Outcome;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Which rows of a batch go into its request, and the outcomes of those that do not. */
final class BatchSelection {
  private final Body body;
  private final NavigableMap<Integer, TemplateValues> sent = new TreeMap<>();
  private final Map<Integer, Outcome> unsent = new TreeMap<>();

  /**
   * @param rows each has completed
   */
  BatchSelection(List<CompletableFuture<TemplateValues>> rows, Body body, long maxBytes) {
    this.body = body;
    long upperBound = 0;
    for (int i = 0; i < rows.size(); i++) {
      try {
        TemplateValues row = rows.get(i).join();
        int size = body.render(List.of(row)).length;
        if (size > maxBytes) {
          throw EarlyOutcome.fail(
              "The row alone makes a body of %d bytes, and batch.max-bytes is %d"
                  .formatted(size, maxBytes));
        }
        upperBound += size;
        sent.put(i, row);
      } catch (EarlyOutcome | CompletionException e) {
        unsent.put(i, outcomeOf(e));
      }
    }
    int fitting = upperBound <= maxBytes ? sent.size() : longestStart(maxBytes);
    while (sent.size() > fitting) {
      unsent.put(
          sent.pollLastEntry().getKey(), Outcome.splitBatch("The batch is over batch.max-bytes"));
    }
  }

  List<TemplateValues> sent() {
    return List.copyOf(sent.values());
  }

  /** An outcome for every row, given those of the rows that were sent. */
  List<Outcome> merge(List<Outcome> outcomes) {
    List<Outcome> all = new ArrayList<>(outcomes);
    unsent.forEach(all::add);
    return all;
  }

  /** How many rows from the start fit. One always does. */
  private int longestStart(long maxBytes) {
    List<TemplateValues> rows = sent();
    int fits = 1;
    for (int tooMany = rows.size() + 1; tooMany - fits > 1; ) {
      int middle = (fits + tooMany) >>> 1;
      if (body.render(rows.subList(0, middle)).length <= maxBytes) {
        fits = middle;
      } else {
        tooMany = middle;
      }
    }
    return fits;
  }

  /** A query's error is one row's affair, and a lost connection is the engine's to judge. */
  private static Outcome outcomeOf(RuntimeException failure) {
    return failure.getCause() instanceof SQLException sql
            && !String.valueOf(sql.getSQLState()).startsWith("08")
        ? Outcome.retry(Texts.describe(sql), Duration.ZERO)
        : EarlyOutcome.of(failure);
  }
}
