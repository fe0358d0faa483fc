package io.afterword.core;

import static java.util.Objects.requireNonNull;

import io.afterword.AsyncHandler;
import io.afterword.AsyncTrigger;
import io.afterword.BatchHandler;
import io.afterword.Handler;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.TriggerHandler;
import io.afterword.core.internal.mapping.FieldMapper;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A trigger defined without annotations; {@link AsyncTrigger} explains the parts. It is immutable:
 * each method returns a changed copy.
 */
public final class Trigger<T> {
  private final String name;
  private final Class<T> type;
  private String table;
  private Set<Operation> on = Set.of();
  private List<String> columns = List.of();
  private List<String> watch = List.of();
  private List<String> writes = List.of();
  private String when = "";
  private boolean repeatable;
  private @Nullable RowMapper<T> mapper;
  private @Nullable TriggerHandler<T> handler;
  private @Nullable Function<String, Outcome.Update> onDeadLetter;

  private Trigger(String name, Class<T> type) {
    this.name = requireNonNull(name, "name");
    this.type = type;
    this.table = type == Row.class ? "" : FieldMapper.snakeCase(type.getSimpleName());
  }

  /** A trigger whose handler gets records or plain objects of this type. */
  public static <T> Trigger<T> named(String name, Class<T> type) {
    return new Trigger<>(name, type);
  }

  /** A trigger whose handler gets untyped rows: the key, {@link #watch} and {@link #columns}. */
  public static Trigger<Row> named(String name) {
    return new Trigger<>(name, Row.class);
  }

  /** The trigger that an annotation declares, still without its handler. */
  public static <T> Trigger<T> declaredBy(AsyncTrigger annotation, Class<T> type) {
    Trigger<T> trigger =
        named(annotation.name(), type)
            .on(annotation.on())
            .watch(annotation.watch())
            .writes(annotation.writes())
            .when(annotation.when())
            .repeatable(annotation.repeatable());
    return annotation.table().isEmpty() ? trigger : trigger.table(annotation.table());
  }

  public Trigger<T> table(String table) {
    return with(copy -> copy.table = requireNonNull(table));
  }

  public Trigger<T> on(Operation... operations) {
    return with(copy -> copy.on = Set.copyOf(List.of(operations)));
  }

  /** Columns to capture besides the key and the watched and mapped ones; {@code "*"} for all. */
  public Trigger<T> columns(String... columns) {
    return with(copy -> copy.columns = List.of(columns));
  }

  public Trigger<T> watch(String... columns) {
    return with(copy -> copy.watch = List.of(columns));
  }

  public Trigger<T> writes(String... columns) {
    return with(copy -> copy.writes = List.of(columns));
  }

  public Trigger<T> when(String condition) {
    return with(copy -> copy.when = requireNonNull(condition));
  }

  public Trigger<T> repeatable(boolean repeatable) {
    return with(copy -> copy.repeatable = repeatable);
  }

  /** Replaces the mapping of fields to columns by name. */
  public Trigger<T> mapper(RowMapper<T> mapper) {
    return with(copy -> copy.mapper = mapper);
  }

  /**
   * Shows on the row itself that its change has failed for good. The function gets the error, and
   * its update commits with the dead letter, unless the row has changed. Its columns must be in
   * writes.
   */
  public Trigger<T> onDeadLetter(Function<String, Outcome.Update> mark) {
    return with(copy -> copy.onDeadLetter = mark);
  }

  /** Sets a handler that may block; this form takes a lambda. */
  public Trigger<T> handle(Handler<T> handler) {
    return handler(handler);
  }

  public Trigger<T> handleAsync(AsyncHandler<T> handler) {
    return handler(handler);
  }

  public Trigger<T> handleBatch(BatchHandler<T> handler) {
    return handler(handler);
  }

  /** Sets a handler of any kind. */
  public Trigger<T> handler(TriggerHandler<T> handler) {
    return with(copy -> copy.handler = requireNonNull(handler));
  }

  public String name() {
    return name;
  }

  public Class<T> type() {
    return type;
  }

  public String table() {
    return table;
  }

  /** The operations that fire, with the default applied. */
  public Set<Operation> operations() {
    if (!on.isEmpty()) {
      return on;
    }
    return watch.isEmpty() ? Set.of(Operation.INSERT) : Set.of(Operation.INSERT, Operation.UPDATE);
  }

  public List<String> extraColumns() {
    return columns;
  }

  public List<String> watchedColumns() {
    return watch;
  }

  public List<String> writtenColumns() {
    return writes;
  }

  /** Empty if there is none. */
  public String condition() {
    return when;
  }

  public boolean isRepeatable() {
    return repeatable;
  }

  public RowMapper<T> mapper() {
    return mapper == null ? new FieldMapper<>(type) : mapper;
  }

  public Optional<TriggerHandler<T>> handler() {
    return Optional.ofNullable(handler);
  }

  public Optional<Function<String, Outcome.Update>> onDeadLetter() {
    return Optional.ofNullable(onDeadLetter);
  }

  private Trigger<T> with(Consumer<Trigger<T>> change) {
    Trigger<T> copy = new Trigger<>(name, type);
    copy.table = table;
    copy.on = on;
    copy.columns = columns;
    copy.watch = watch;
    copy.writes = writes;
    copy.when = when;
    copy.repeatable = repeatable;
    copy.mapper = mapper;
    copy.handler = handler;
    copy.onDeadLetter = onDeadLetter;
    change.accept(copy);
    return copy;
  }
}
