package io.afterword.core.internal.delivery;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.Row;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import io.afterword.internal.ReplyMemory;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A change as its handler sees it. It holds nothing that changes after the call has begun. */
final class HandledChange<T> implements Change<T>, ReplyMemory {
  private final BoundTrigger<T> bound;
  private final Captured change;
  private final int attempt;
  private final Row key;
  private final Row image;
  private final @Nullable Row imageBefore;
  private final boolean incomplete;
  private final @Nullable T row;
  private final Call call;

  HandledChange(BoundTrigger<T> bound, ImageDecoder images, Delivery delivery, Call call) {
    this.bound = bound;
    this.change = delivery.change;
    this.attempt = delivery.attempts() + 1;
    ChangeValues values = delivery.values();
    this.key = images.decode(delivery.ruling == null ? values.key() : delivery.ruling.key());
    this.image = values.row();
    this.imageBefore = values.before();
    this.call = call;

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
  public void whenRoom(long bytes, Executor executor, Runnable task) {
    call.whenRoom(bytes, executor, task);
  }

  @Override
  public String toString() {
    return trigger() + " " + operation() + " " + id();
  }
}
