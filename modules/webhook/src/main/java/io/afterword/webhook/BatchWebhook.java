package io.afterword.webhook;

import io.afterword.BatchHandler;
import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.internal.ReplyMemory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * A webhook that sends many changes in one request. Write-back pointers are read within each
 * change's item of the reply. See {@link WebhookBuilder#buildBatch}.
 */
public final class BatchWebhook extends ServiceHandler implements BatchHandler<Row> {
  private final JsonPointer items;
  private final @Nullable JsonPointer index;

  BatchWebhook(
      Service service, WriteBack writeBack, JsonPointer items, @Nullable JsonPointer index) {
    super(service, writeBack);
    this.items = items;
    this.index = index;
  }

  /** Waits for {@link #handleAsync}. An interrupt aborts the request. */
  @Override
  public List<Outcome> handle(List<Change<Row>> changes) throws Exception {
    CompletableFuture<List<Outcome>> call = handleAsync(changes);
    try {
      return call.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    } finally {
      call.cancel(false);
    }
  }

  /** Calls the service. Cancelling the result aborts the request. */
  @Override
  public CompletableFuture<List<Outcome>> handleAsync(List<Change<Row>> changes) {
    Map<Integer, Outcome> unsent = unsendable(changes);
    List<Change<Row>> sent =
        IntStream.range(0, changes.size())
            .filter(i -> !unsent.containsKey(i))
            .mapToObj(changes::get)
            .toList();
    if (sent.isEmpty()) {
      return CompletableFuture.completedFuture(merge(List.of(), unsent));
    }
    return service.call(
        service.template().render(sent),
        ReplyMemory.of(sent.get(0)),
        reply -> merge(outcomes(sent, reply), unsent),
        outcome -> merge(Collections.nCopies(sent.size(), outcome), unsent));
  }

  /** The changes that do not fill the body's template, by position. Each fails alone. */
  private Map<Integer, Outcome> unsendable(List<Change<Row>> changes) {
    Map<Integer, Outcome> failures = new TreeMap<>();
    if (service.template().body() instanceof JsonBody body) {
      for (int i = 0; i < changes.size(); i++) {
        try {
          body.render(List.of(changes.get(i)));
        } catch (EarlyOutcome early) {
          failures.put(i, early.outcome());
        }
      }
    }
    return failures;
  }

  private static List<Outcome> merge(List<Outcome> sent, Map<Integer, Outcome> unsent) {
    List<Outcome> all = new ArrayList<>(sent);
    unsent.forEach(all::add);
    return all;
  }

  private List<Outcome> outcomes(List<Change<Row>> changes, Reply reply) {
    if (!readsReply) {
      return changes.stream().map(c -> writeBack.outcome(c, Json.MAPPER.missingNode())).toList();
    }
    Map<Integer, JsonNode> matched = match(reply.json().at(items), changes.size());
    List<Outcome> outcomes = new ArrayList<>();
    for (int i = 0; i < changes.size(); i++) {
      JsonNode item = matched.get(i);
      outcomes.add(
          item == null
              ? Outcome.fail("The reply has no item whose \"" + index + "\" is " + i)
              : writeBack.outcome(changes.get(i), item));
    }
    return outcomes;
  }

  /** Any doubt about which item is whose fails the whole batch. */
  private Map<Integer, JsonNode> match(JsonNode array, int rows) {
    if (!array.isArray()) {
      throw EarlyOutcome.fail("The reply has no array of items at \"" + items + "\"");
    } else if (index == null && array.size() != rows) {
      throw EarlyOutcome.fail("The reply has " + array.size() + " items for " + rows + " rows");
    }
    Map<Integer, JsonNode> matched = new HashMap<>();
    for (JsonNode item : array) {
      int row = index == null ? matched.size() : item.at(index).intValue(-1);
      if (row < 0 || row >= rows || matched.put(row, item) != null) {
        throw EarlyOutcome.fail(
            "Expected each item of the reply to have its own number from 0 to %d at \"%s\""
                .formatted(rows - 1, index));
      }
    }
    return matched;
  }
}
