package io.afterword.core.internal.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.StepFunction;
import io.afterword.StepNames;
import io.afterword.core.internal.mapping.ValueCodec;
import io.afterword.core.operations.StepEntry.Kind;
import io.afterword.core.spi.shared.Inputs;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The steps and lookups of one change during one call. */
final class StepRunner {
  private static final int MAX_STEPS = 100;

  private final Delivery delivery;
  private final Call call;
  private final Pipeline<?> pipeline;

  /** The steps that are under way in this call, or have returned in it. */
  private final Set<String> used = ConcurrentHashMap.newKeySet();

  StepRunner(Delivery delivery, Call call) {
    this.delivery = delivery;
    this.call = call;
    this.pipeline = call.caller.pipeline();
  }

  <V> V step(String name, Supplier<ValueCodec> type, StepFunction<V> step) throws Exception {
    ValueCodec codec = begin(name, type);
    try {
      String json = delivery.steps.content(Kind.STEP, name).orElse(null);
      return decode(name, codec, json == null ? store(name, codec, run(name, step)).get() : json);
    } catch (ExecutionException e) {
      used.remove(name);
      throw e.getCause() instanceof StepRefused refused ? refused : e;
    } catch (Exception e) {
      used.remove(name); // The handler may try it again.
      throw e;
    }
  }

  <V> CompletionStage<V> stepAsync(
      String name, Supplier<ValueCodec> type, StepFunction<? extends CompletionStage<V>> step) {
    ValueCodec codec = begin(name, type);
    CompletionStage<String> json;
    try {
      String stored = delivery.steps.content(Kind.STEP, name).orElse(null);
      json =
          stored == null
              ? call.cancelledWithIt(run(name, step))
                  .thenCompose(value -> store(name, codec, value))
              : CompletableFuture.completedFuture(stored);
    } catch (Exception e) {
      json = CompletableFuture.failedFuture(e);
    }
    return json.whenComplete(
            (text, error) -> {
              if (error != null) {
                used.remove(name);
              }
            })
        .thenApply(text -> decode(name, codec, text));
  }

  CompletionStage<String> input(String name, Inputs.Query query) {
    String stored = delivery.steps.content(Kind.LOOKUP, StepNames.checked(name)).orElse(null);
    return stored == null
        ? call.untimed(
            pipeline.lookups.add(query).thenCompose(text -> store(Kind.LOOKUP, name, text)))
        : CompletableFuture.completedFuture(stored);
  }

  /** Refuses what it can before the step has had its effect. */
  private ValueCodec begin(String name, Supplier<ValueCodec> type) {
    ValueCodec codec;
    try {
      StepNames.checked(name);
      codec = type.get();
    } catch (IllegalArgumentException e) {
      throw new StepRefused("Step \"%.80s\": %s".formatted(name, e.getMessage()));
    }
    if (!used.add(name)) {
      throw new StepRefused("Two steps are named \"%s\"; give each its own name".formatted(name));
    }
    return codec;
  }

  private <V> V run(String name, StepFunction<V> step) throws Exception {
    long stored =
        delivery.steps.entries().stream().filter(each -> each.kind() == Kind.STEP).count();
    if (Math.max(stored + 1, used.size()) > MAX_STEPS) {
      throw new StepRefused("A change may have at most " + MAX_STEPS + " steps");
    }
    checkStillCalled();
    delivery.ranStep = true;
    return step.run(StepNames.key(delivery.change.id(), name));
  }

  private CompletableFuture<String> store(String name, ValueCodec codec, @Nullable Object value) {
    String json;
    try {
      json = codec.write(value);
    } catch (IllegalArgumentException e) {
      throw new StepRefused(
          "The value of step \"%s\" is not stored: %s".formatted(name, e.getMessage()));
    }
    return call.untimed(store(Kind.STEP, name, json));
  }

  private CompletableFuture<String> store(Kind kind, String name, String content) {
    if (3L * content.length() > Inputs.MAX_BYTES
        && content.getBytes(UTF_8).length > Inputs.MAX_BYTES) {
      throw new StepRefused(
          "The value of \"%s\" has more than %s bytes; keep it elsewhere, and return its address"
              .formatted(name, Inputs.MAX_BYTES));
    }
    checkStillCalled();
    CompletableFuture<String> stored = new CompletableFuture<>();
    pipeline.stepWriter.add(
        delivery,
        kind,
        name,
        content,
        null,
        new StepWriter.Receiver(stored::complete, stored::completeExceptionally));
    return stored;
  }

  /** A handler that outlives its call must not go on beside the next attempt. */
  private void checkStillCalled() {
    if (call.hasEnded()) {
      throw new CancellationException("The call has ended, so no more of its steps count");
    }
  }

  /** The first call gets its value back this way too, so that it sees what later ones will. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals", "NullAway"})
  private static <V> V decode(String name, ValueCodec codec, String json) {
    try {
      return (V) codec.read(json);
    } catch (IllegalArgumentException e) {
      throw new StepRefused(
          "The stored value of step \"%s\" does not fit its type: %s"
              .formatted(name, e.getMessage()));
    }
  }
}
