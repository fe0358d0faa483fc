package io.afterword;

import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Builds a {@link Change} for a unit test. What is not given has a plausible default. */
public final class ChangeBuilder<T> {
  private final Operation operation;
  private final T row;
  private String id = UUID.randomUUID().toString();
  private String trigger = "test";
  private String table = "test";
  private Row key = Row.of(Map.of("id", 1L));
  private @Nullable T before;
  private Set<String> changedColumns = Set.of();
  private int attempt = 1;
  private Instant capturedAt = Instant.now();
  private Origin origin = Origin.LIVE;
  private boolean incomplete;
  private final Map<String, Object> steps = new HashMap<>();
  private final Map<String, String> callbacks = new HashMap<>();
  private final Set<String> timedOut = new HashSet<>();

  ChangeBuilder(Operation operation, T row) {
    this.operation = operation;
    this.row = row;
  }

  public ChangeBuilder<T> id(String id) {
    this.id = id;
    return this;
  }

  public ChangeBuilder<T> trigger(String trigger) {
    this.trigger = trigger;
    return this;
  }

  public ChangeBuilder<T> table(String table) {
    this.table = table;
    return this;
  }

  public ChangeBuilder<T> key(Row key) {
    this.key = key;
    return this;
  }

  public ChangeBuilder<T> before(T before) {
    this.before = before;
    return this;
  }

  public ChangeBuilder<T> changedColumns(Set<String> changedColumns) {
    this.changedColumns = changedColumns;
    return this;
  }

  public ChangeBuilder<T> attempt(int attempt) {
    this.attempt = attempt;
    return this;
  }

  public ChangeBuilder<T> capturedAt(Instant capturedAt) {
    this.capturedAt = capturedAt;
    return this;
  }

  public ChangeBuilder<T> origin(Origin origin) {
    this.origin = origin;
    return this;
  }

  public ChangeBuilder<T> incomplete(boolean incomplete) {
    this.incomplete = incomplete;
    return this;
  }

  /** The value of a step that has finished. Other steps run each time. */
  public ChangeBuilder<T> step(String name, Object value) {
    steps.put(name, value);
    return this;
  }

  public ChangeBuilder<T> callback(String body) {
    return callback(Outcome.AwaitCallback.DEFAULT_NAME, body);
  }

  public ChangeBuilder<T> callback(String name, String body) {
    callbacks.put(name, body);
    return this;
  }

  public ChangeBuilder<T> callbackTimedOut() {
    return callbackTimedOut(Outcome.AwaitCallback.DEFAULT_NAME);
  }

  public ChangeBuilder<T> callbackTimedOut(String name) {
    timedOut.add(name);
    return this;
  }

  public Change<T> build() {
    return new Built<>(
        id,
        trigger,
        table,
        operation,
        key,
        row,
        before,
        changedColumns,
        attempt,
        capturedAt,
        origin,
        incomplete,
        Map.copyOf(steps),
        Map.copyOf(callbacks),
        Set.copyOf(timedOut));
  }

  private record Built<T>(
      String id,
      String trigger,
      String table,
      Operation operation,
      Row key,
      T row,
      @Nullable T before,
      Set<String> changedColumns,
      int attempt,
      Instant capturedAt,
      Origin origin,
      boolean incomplete,
      Map<String, Object> steps,
      Map<String, String> callbacks,
      Set<String> timedOut)
      implements Change<T> {
    @Override
    public void keepAlive() {}

    @Override
    public <V> V step(String name, Class<V> type, StepFunction<V> step) throws Exception {
      return value(name, step);
    }

    @Override
    public <V> List<V> listStep(String name, Class<V> elementType, StepFunction<List<V>> step)
        throws Exception {
      return value(name, step);
    }

    @Override
    public <V> CompletionStage<V> stepAsync(
        String name, Class<V> type, StepFunction<? extends CompletionStage<V>> step) {
      return stage(name, step);
    }

    @Override
    public <V> CompletionStage<List<V>> listStepAsync(
        String name, Class<V> elementType, StepFunction<? extends CompletionStage<List<V>>> step) {
      return stage(name, step);
    }

    @Override
    public String callbackToken(String name) {
      return StepNames.key(id + "/token", name);
    }

    @Override
    public Optional<String> callback(String name) {
      return Optional.ofNullable(callbacks.get(name));
    }

    @Override
    public boolean callbackTimedOut(String name) {
      return timedOut.contains(name);
    }

    @SuppressWarnings("unchecked")
    private <V> V value(String name, StepFunction<V> step) throws Exception {
      Object given = steps.get(name);
      return given == null ? step.run(StepNames.key(id, name)) : (V) given;
    }

    @SuppressWarnings("unchecked")
    private <V> CompletionStage<V> stage(
        String name, StepFunction<? extends CompletionStage<V>> step) {
      Object given = steps.get(name);
      try {
        return given == null
            ? step.run(StepNames.key(id, name))
            : CompletableFuture.completedFuture((V) given);
      } catch (Exception e) {
        return CompletableFuture.failedFuture(e);
      }
    }
  }
}
