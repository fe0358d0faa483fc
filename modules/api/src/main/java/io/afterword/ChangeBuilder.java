package io.afterword;

import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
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
        incomplete);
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
      boolean incomplete)
      implements Change<T> {
    @Override
    public void keepAlive() {}
  }
}
