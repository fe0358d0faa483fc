package io.afterword.core;

import static java.util.Objects.requireNonNull;

import io.afterword.AsyncHandler;
import io.afterword.AsyncTrigger;
import io.afterword.BatchHandler;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.TriggerHandler;
import io.afterword.core.internal.mapping.FieldMapper;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A trigger defined without annotations; {@link AsyncTrigger} explains the parts. It is immutable:
 * each method returns a changed copy.
 */
public final class Trigger<T> extends Copyable<Trigger<T>> {
  private final String name;
  private final Class<T> type;
  private String formerName = "";
  private String table;
  private Set<Operation> on = Set.of();
  private List<String> columns = List.of();
  private List<String> watch = List.of();
  private List<String> writes = List.of();
  private List<String> overwrites = List.of();
  private String when = "";
  private boolean repeatable;
  private List<String> acceptedGaps = List.of();
  private List<String> fetch = List.of();
  private ExceptionRules exceptions = ExceptionRules.NONE;
  private DeadLetterAlert.@Nullable Sender alertSender;
  private @Nullable RowMapper<T> mapper;
  private @Nullable TriggerHandler<T> handler;
  private @Nullable Function<String, Outcome.Update> onDeadLetter;
  private @Nullable String counter;
  private @Nullable BiFunction<Change<T>, Outcome, Outcome> outcomeMapping;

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
            .formerly(annotation.formerly())
            .on(annotation.on())
            .watch(annotation.watch())
            .writes(annotation.writes())
            .overwrites(annotation.overwrites())
            .when(annotation.when())
            .acceptGaps(annotation.acceptGaps())
            .fetch(annotation.fetch())
            .failOn(annotation.failOn())
            .unavailableOn(annotation.unavailableOn())
            .repeatable(annotation.repeatable());
    return annotation.table().isEmpty() ? trigger : trigger.table(annotation.table());
  }

  /**
   * The triggers that a type declares, each with the handler of the class that it names.
   *
   * @param problems takes each reason why a trigger is left without a handler that fits
   */
  public static <T> List<Trigger<T>> declaredBy(
      Class<T> type, Collection<? extends TriggerHandler<?>> handlers, Consumer<String> problems) {
    return Arrays.stream(type.getAnnotationsByType(AsyncTrigger.class))
        .map(each -> declaredBy(each, type).handledBy(each.handler(), handlers, problems))
        .toList();
  }

  /** Takes over the pending changes and the history of the trigger that had this name. */
  public Trigger<T> formerly(String name) {
    return with(copy -> copy.formerName = requireNonNull(name));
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

  /** Those of the written columns that are written even if someone else has edited them. */
  public Trigger<T> overwrites(String... columns) {
    return with(copy -> copy.overwrites = List.of(columns));
  }

  /**
   * Names a version column that every column update raises by one, so that an application with
   * optimistic locking notices the write-back. It must be neither in writes nor watched.
   */
  public Trigger<T> increments(String column) {
    return with(copy -> copy.counter = requireNonNull(column));
  }

  public Trigger<T> when(String condition) {
    return with(copy -> copy.when = requireNonNull(condition));
  }

  public Trigger<T> repeatable(boolean repeatable) {
    return with(copy -> copy.repeatable = repeatable);
  }

  /** Names foreign keys whose {@code CASCADE} and {@code SET NULL} are left uncaptured. */
  public Trigger<T> acceptGaps(String... foreignKeys) {
    return with(copy -> copy.acceptedGaps = List.of(foreignKeys));
  }

  /** Names associations of a JPA entity that are loaded before each call. */
  public Trigger<T> fetch(String... associations) {
    return with(copy -> copy.fetch = List.of(associations));
  }

  /**
   * Names the handler's exceptions that make a dead letter at once. Their subclasses count, also as
   * the causes of other exceptions.
   */
  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only copied.
  public final Trigger<T> failOn(Class<? extends Throwable>... types) {
    return with(
        copy ->
            copy.exceptions =
                new ExceptionRules(
                    List.of(types), exceptions.unavailable(), exceptions.functions()));
  }

  /** The same for those that mean {@link Outcome#unavailable}. */
  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only copied.
  public final Trigger<T> unavailableOn(Class<? extends Throwable>... types) {
    return with(
        copy ->
            copy.exceptions =
                new ExceptionRules(exceptions.failing(), List.of(types), exceptions.functions()));
  }

  /**
   * Judges what {@link #failOn}, {@link #unavailableOn} and earlier functions do not know. It gets
   * the handler's exception and then each cause, until it answers with {@code fail}, {@code
   * unavailable}, {@code retry} or {@code retryAfter}. It must not block.
   */
  public Trigger<T> onException(Function<Throwable, Optional<Outcome>> judge) {
    var functions =
        Stream.concat(exceptions.functions().stream(), Stream.of(requireNonNull(judge)));
    return with(
        copy ->
            copy.exceptions =
                new ExceptionRules(
                    exceptions.failing(), exceptions.unavailable(), functions.toList()));
  }

  /** Has the sender told of this trigger's dead letters, even after a crash. */
  public Trigger<T> alert(DeadLetterAlert.Sender sender) {
    return with(copy -> copy.alertSender = requireNonNull(sender));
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

  /**
   * Passes each of the handler's outcomes through a function, after any given earlier. It must not
   * block. What it throws counts as the handler's failure.
   */
  public Trigger<T> mapOutcome(BiFunction<Change<T>, Outcome, Outcome> next) {
    BiFunction<Change<T>, Outcome, Outcome> first = outcomeMapping;
    return with(
        copy ->
            copy.outcomeMapping =
                first == null
                    ? next
                    : (change, outcome) -> next.apply(change, first.apply(change, outcome)));
  }

  public String name() {
    return name;
  }

  /** Empty if there is none. */
  public String formerName() {
    return formerName;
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

  public List<String> overwrittenColumns() {
    return overwrites;
  }

  /** Empty if there is none. */
  public String condition() {
    return when;
  }

  public boolean isRepeatable() {
    return repeatable;
  }

  public List<String> acceptedGaps() {
    return acceptedGaps;
  }

  public List<String> fetchedAssociations() {
    return fetch;
  }

  /** What an exception of the handler means; empty if the trigger does not say. */
  public Optional<Outcome> outcomeOf(Throwable error) {
    return exceptions.judge(error);
  }

  public Optional<DeadLetterAlert.Sender> alertSender() {
    return Optional.ofNullable(alertSender);
  }

  public RowMapper<T> mapper() {
    RowMapper<T> chosen = mapper == null ? new FieldMapper<>(type) : mapper;
    return (columns, problems) -> {
      counter().ifPresent(column -> checkCounter(column, columns, problems));
      exceptions.check(problems);
      return chosen.bind(columns, problems);
    };
  }

  /** The column of {@link #increments}. */
  public Optional<String> counter() {
    return Optional.ofNullable(counter);
  }

  public Optional<BiFunction<Change<T>, Outcome, Outcome>> outcomeMapping() {
    return Optional.ofNullable(outcomeMapping);
  }

  public Optional<TriggerHandler<T>> handler() {
    return Optional.ofNullable(handler);
  }

  public Optional<Function<String, Outcome.Update>> onDeadLetter() {
    return Optional.ofNullable(onDeadLetter);
  }

  private void checkCounter(
      String column, Map<String, Class<?>> columns, Consumer<String> problems) {
    if (columns.entrySet().stream()
        .noneMatch(
            each -> each.getKey().equalsIgnoreCase(column) && each.getValue() == Long.class)) {
      problems.accept(
          "increments names %s, but table %s has no integer column of that name; add it"
              .formatted(column, table));
    } else if (watch.contains("*")
        || Stream.concat(watch.stream(), writes.stream()).anyMatch(column::equalsIgnoreCase)) {
      problems.accept(
          "it increments column %s, and also watches or writes it; list the other columns by name"
              .formatted(column));
    }
  }

  @SuppressWarnings("unchecked") // The declared type is checked, as far as erasure allows.
  private Trigger<T> handledBy(
      Class<?> handlerClass,
      Collection<? extends TriggerHandler<?>> handlers,
      Consumer<String> problems) {
    List<? extends TriggerHandler<?>> found =
        handlers.stream().filter(handlerClass::isInstance).toList();
    if (found.size() != 1) {
      problems.accept(
          "trigger %s: expected one handler of class %s, found %s; pass one to builder.handler(...) or, in Spring, declare one bean"
              .formatted(name, handlerClass.getSimpleName(), found.size()));
      return this;
    }
    for (Type declared : handlerClass.getGenericInterfaces()) {
      if (declared instanceof ParameterizedType generic
          && ((Class<?>) generic.getRawType()).getPackageName().equals("io.afterword")
          && generic.getActualTypeArguments()[0] instanceof Class<?> handled
          && !handled.isAssignableFrom(type)) {
        problems.accept(
            "trigger %s: %s handles %s, not %s; change its type argument"
                .formatted(
                    name,
                    handlerClass.getSimpleName(),
                    handled.getSimpleName(),
                    type.getSimpleName()));
      }
    }
    return handler((TriggerHandler<T>) found.get(0));
  }
}
