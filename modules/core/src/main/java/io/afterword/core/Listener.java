package io.afterword.core;

import io.afterword.Row;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hears what this node's engine does. Methods run on the engine's threads and must not block. */
public interface Listener {

  /** One transaction, begun at that time, has committed these endings. */
  default void committed(String trigger, List<Ending> endings, Instant began) {}

  /** A change has become a dead letter; its summary is the last error. */
  default void deadLetter(String trigger, Ending ending) {}

  default void attemptFailed(String trigger, String changeId, int attempt, String error) {}

  /** A breaker has opened or closed. The service is the trigger's name, unless it names one. */
  default void breakerChanged(String service, boolean open) {}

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
