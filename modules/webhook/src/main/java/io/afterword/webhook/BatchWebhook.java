package io.afterword.webhook;

import io.afterword.BatchHandler;
import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
  private final Endpoint endpoint;
  private final JsonPointer items;
  private final @Nullable JsonPointer index;
  private final long maxBytes;

  BatchWebhook(Endpoint endpoint, JsonPointer items, @Nullable JsonPointer index, long maxBytes) {
    super(List.of(endpoint));
    this.endpoint = endpoint;
    this.items = items;
    this.index = index;
    this.maxBytes = maxBytes;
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
    return changes.isEmpty()
        ? CompletableFuture.completedFuture(List.of())
        : handleAll(changes, CallContext.ENGINE);
  }

  @Override
  CompletableFuture<Outcome> handle(Change<Row> change, CallContext context) {
    return handleAll(List.of(change), context).thenApply(outcomes -> outcomes.get(0));
  }

  private CompletableFuture<List<Outcome>> handleAll(
      List<Change<Row>> changes, CallContext context) {
    Map<String, String> headers = endpoint.service().template().askCallHeaders();
    List<CompletableFuture<TemplateValues>> values =
        changes.stream().map(change -> endpoint.values(change, context)).toList();
    // A lookup that fails concerns its own row, which the selection finds out.
    CompletableFuture<BatchSelection> selected =
        CompletableFuture.allOf(values.toArray(CompletableFuture<?>[]::new))
            .handle(
                (all, failure) ->
                    new BatchSelection(values, endpoint.service().template().body(), maxBytes));
    return Caller.start(
        changes.get(0),
        context,
        caller ->
            selected.thenCompose(
                rows -> call(rows.sent(), headers, caller).thenApply(rows::merge)));
  }

  private CompletableFuture<List<Outcome>> call(
      List<TemplateValues> rows, Map<String, String> headers, Caller caller) {
    if (rows.isEmpty()) {
      return CompletableFuture.completedFuture(List.of());
    }
    return CompletableFuture.completedFuture(rows)
        .thenCompose(sent -> endpoint.call(sent, headers, caller))
        .thenApply(reply -> outcomes(rows, reply))
        .exceptionally(failure -> Collections.nCopies(rows.size(), EarlyOutcome.of(failure)));
  }

  private List<Outcome> outcomes(List<TemplateValues> rows, ReplyContent reply) {
    WriteBack writeBack = endpoint.writeBack();
    ReplyRules rules = endpoint.service().rules();
    if (writeBack.paths().findAny().isEmpty()) {
      if (!rules.anyNeedsBodyAlone()) {
        return rows.stream().map(row -> EarlyOutcome.caught(() -> writeBack.outcome(row))).toList();
      } else if (!hasItems(reply)) {
        throw EarlyOutcome.fail(
            "The reply has no array of items at \"%s\" for the reply rules; give a status to a rule that is only for the whole reply"
                .formatted(items));
      }
    }
    Map<Integer, JsonNode> matched = match(reply.json().at(items), rows.size());
    return IntStream.range(0, rows.size())
        .mapToObj(i -> EarlyOutcome.caught(() -> outcome(rows.get(i), i, matched.get(i))))
        .toList();
  }

  private Outcome outcome(TemplateValues row, int position, @Nullable JsonNode item) {
    if (item == null) {
      return Outcome.fail("The reply has no item whose \"" + index + "\" is " + position);
    }
    ReplyContent content = ReplyContent.ofItem(item);
    endpoint.service().rules().checkBody("The row's item in the reply", content, false);
    return endpoint.writeBack().outcome(row.withReply(content));
  }

  private boolean hasItems(ReplyContent reply) {
    try {
      return reply.json().at(items).isArray();
    } catch (EarlyOutcome notJson) {
      return false;
    }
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
