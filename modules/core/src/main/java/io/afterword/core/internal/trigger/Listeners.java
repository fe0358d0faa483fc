package io.afterword.core.internal.trigger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.core.Listener;
import io.afterword.core.Listener.CallObserver;
import io.afterword.core.internal.holdup.TraceLog;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells the application's listeners what happened. A listener's error harms nothing. */
public record Listeners(List<Listener> all, TraceLog traces) {

  public Listeners(List<Listener> all) {
    this(all, new TraceLog());
  }

  /** Calls the handler in view of the listeners that ask to see it. */
  public <T> CompletionStage<?> observe(
      BoundTrigger<T> bound, List<Change<T>> changes, BooleanSupplier overdue) throws Exception {
    List<CallObserver> observers = new ArrayList<>(all.size());
    List<Change<T>> view = Collections.unmodifiableList(changes);
    each(
        listener -> {
          CallObserver observer = listener.calling(bound.definition().name(), view);
          if (observer != null) {
            // Innermost first, so that thread-local scopes close in the right order.
            observers.add(0, observer);
          }
        });
    if (observers.isEmpty()) {
      return bound.call(changes);
    }
    CompletionStage<?> stage;
    try {
      stage = requireNonNull(bound.call(changes), "The handler returned no stage");
    } catch (Throwable e) {
      stage = CompletableFuture.failedFuture(e);
    }
    tell(observers, CallObserver::returned);
    stage.whenComplete(
        (answer, error) ->
            tell(observers, ending(overdue.getAsBoolean(), changes.size(), answer, error)));
    return stage;
  }

  private static Consumer<CallObserver> ending(
      boolean overdue, int changes, @Nullable Object answer, @Nullable Throwable error) {
    if (overdue) {
      return observer -> observer.failed(new TimeoutException("The call timed out"));
    } else if (error != null) {
      Throwable cause = error instanceof CompletionException ? error.getCause() : null;
      return observer -> observer.failed(requireNonNullElse(cause, error));
    }
    try {
      List<Outcome> outcomes = BoundTrigger.outcomes(answer, changes);
      return observer -> observer.answered(outcomes);
    } catch (IllegalStateException e) {
      return observer -> observer.failed(e);
    }
  }

  public void each(Consumer<Listener> event) {
    tell(all, event);
  }

  private <L> void tell(List<L> listeners, Consumer<L> event) {
    for (L listener : listeners) {
      try {
        event.accept(listener);
      } catch (Throwable e) {
        traces.log("A listener failed", e);
      }
    }
  }
}
