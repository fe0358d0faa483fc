package io.afterword.core;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hears what this node's engine does. Methods run on the engine's threads and must not block. */
public interface Listener {

  /**
   * This thread is about to call a handler with these changes: one, or a batch.
   *
   * @return who is to hear how the call goes; null for nobody
   */
  default @Nullable CallObserver calling(String trigger, List<? extends Change<?>> changes) {
    return null;
  }

  /** One transaction, begun at that time, has committed these endings. */
  default void committed(String trigger, List<Ending> endings, Instant began) {}

  /** A change has become a dead letter; its summary is the last error. */
  default void deadLetter(String trigger, Ending ending) {}

  default void attemptFailed(String trigger, String changeId, int attempt, String error) {}

  /** A breaker has opened or closed. The service is the trigger's name, unless it names one. */
  default void breakerChanged(String service, boolean open) {}

  /** Hears of one call: first {@link #returned}, then one of the other two, on any thread. */
  interface CallObserver {
    /** The calling thread has left the handler. An asynchronous call is still going on. */
    default void returned() {}

    /** There is one outcome for each change. */
    void answered(List<Outcome> outcomes);

    /** A call that outlasted its time-out ends with a {@code TimeoutException}. */
    void failed(Throwable error);
  }

  /** How one change ended. */
  interface Ending {
    String changeId();

    /** Has no columns if the change could not be decoded. */
    Row key();

    RunStatus status();

    @Nullable String summary();

    Instant capturedAt();
  }
}
