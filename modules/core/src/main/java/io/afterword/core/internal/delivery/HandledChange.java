package io.afterword.core.internal.delivery;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.StepFunction;
import io.afterword.StepNames;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.mapping.ValueCodec;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.Destinations;
import io.afterword.core.spi.shared.Inputs;
import io.afterword.core.spi.shared.StepChecks;
import io.afterword.internal.ReplyMemory;
import java.sql.SQLException;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A change as its handler sees it. Only its steps change after the call has begun. */
final class HandledChange<T> implements Change<T>, ReplyMemory, Inputs, StepChecks {
  private final BoundTrigger<T> bound;
  private final Captured change;
  private final int attempt;
  private final Row key;
  private final Row image;
  private final @Nullable Row imageBefore;
  private final boolean incomplete;
  private final @Nullable T row;
  private final Call call;
  private final Delivery delivery;
  private @Nullable StepRunner runner;

  HandledChange(BoundTrigger<T> bound, ImageDecoder images, Delivery delivery, Call call) {
    this.bound = bound;
    this.change = delivery.change;
    this.attempt = delivery.attempts() + 1;
    ChangeValues values = delivery.values();
    this.key = images.decode(delivery.ruling == null ? values.key() : delivery.ruling.key());
    this.image = values.row();
    this.imageBefore = values.before();
    this.call = call;
    this.delivery = delivery;

    this.incomplete = !values.isExact() || (change.imageBefore() != null && imageBefore == null);
    this.row =
        values.hasRow() || bound.trigger().type() == Row.class
            ? bound.mapping().apply(image)
            : null;
  }

  Row image() {
    return image;
  }

  @Override
  public String id() {
    return change.id();
  }

  @Override
  public String trigger() {
    return bound.definition().name();
  }

  @Override
  public String table() {
    return bound.definition().table().name();
  }

  @Override
  public Operation operation() {
    return change.operation();
  }

  @Override
  public Row key() {
    return key;
  }

  @Override
  public T row() {
    if (row == null) {
      throw new IllegalStateException(
          "Of this deleted row only "
              + image.columns()
              + " could be captured; check incomplete() and use key()");
    }
    return row;
  }

  @Override
  public @Nullable T before() {
    return imageBefore == null ? null : bound.mapping().apply(imageBefore);
  }

  @Override
  public Set<String> changedColumns() {
    Set<String> columns = new LinkedHashSet<>(image.columns());
    Row before = imageBefore;
    if (before != null && !bound.settings().latestOnly()) {
      columns.removeIf(column -> Objects.deepEquals(before.get(column), image.get(column)));
    }
    return columns;
  }

  @Override
  public int attempt() {
    return attempt;
  }

  @Override
  public Instant capturedAt() {
    return Micros.instant(change.capturedAt());
  }

  @Override
  public Origin origin() {
    return change.origin();
  }

  @Override
  public boolean incomplete() {
    return incomplete;
  }

  @Override
  public void keepAlive() {
    call.keepAlive();
  }

  @Override
  public <V> V step(String name, Class<V> type, StepFunction<V> step) throws Exception {
    return runner().step(name, () -> ValueCodec.of(type), step);
  }

  @Override
  public <V> List<V> listStep(String name, Class<V> elementType, StepFunction<List<V>> step)
      throws Exception {
    return runner().step(name, () -> ValueCodec.of(elementType).list(), step);
  }

  @Override
  public <V> CompletionStage<V> stepAsync(
      String name, Class<V> type, StepFunction<? extends CompletionStage<V>> step) {
    return runner().stepAsync(name, () -> ValueCodec.of(type), step);
  }

  @Override
  public <V> CompletionStage<List<V>> listStepAsync(
      String name, Class<V> elementType, StepFunction<? extends CompletionStage<List<V>>> step) {
    return runner().stepAsync(name, () -> ValueCodec.of(elementType).list(), step);
  }

  @Override
  public CompletionStage<String> input(String name, Query query) {
    return runner().input(name, query);
  }

  @Override
  public List<String> storedSteps() {
    return delivery.steps.stepNames();
  }

  @Override
  public Optional<String> misfit(Outcome.Update update, Destinations destinations)
      throws SQLException {
    try {
      String table = bound.definition().table().name();
      for (var entry : update.values().entrySet()) {
        Destination column = bound.writable(entry.getKey());
        Object value = entry.getValue();
        column.checkFit(value);
        Optional<String> refusal =
            value == null
                ? Optional.empty()
                : destinations.refusal(null, table, column, column.convert(value));
        if (refusal.isPresent()) {
          return refusal;
        }
      }
      return Optional.empty();
    } catch (IllegalArgumentException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public CompletionStage<String> read(Query query) {
    return call.untimed(call.caller.pipeline().lookups.add(query));
  }

  @Override
  public String callbackToken(String name) {
    return call.caller.pipeline().callbacks().token(delivery, name);
  }

  @Override
  public Optional<String> callback(String name) {
    return delivery.steps.callback(StepNames.checked(name));
  }

  @Override
  public boolean callbackTimedOut(String name) {
    return delivery.steps.hasTimedOut(StepNames.checked(name));
  }

  @Override
  public void whenRoom(long bytes, Executor executor, Runnable task) {
    call.whenRoom(bytes, executor, task);
  }

  @Override
  public String toString() {
    return trigger() + " " + operation() + " " + id();
  }

  private synchronized StepRunner runner() {
    if (runner == null) {
      runner = new StepRunner(delivery, call);
    }
    return runner;
  }
}
