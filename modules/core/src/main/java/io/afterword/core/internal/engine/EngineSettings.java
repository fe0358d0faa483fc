package io.afterword.core.internal.engine;

import io.afterword.core.Listener;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * The settings of a whole engine; {@code AfterwordBuilder} explains them and has their defaults.
 */
public record EngineSettings(
    Clock clock,
    int connections,
    boolean runDdl,
    Duration installTimeout,
    Duration shutdownGrace,
    boolean shutdownHook,
    List<Listener> listeners) {

  public void check(Consumer<String> problems) {
    if (connections < 2) {
      problems.accept("connections must be at least 2, found " + connections);
    }
    if (installTimeout.isNegative() || shutdownGrace.isNegative()) {
      problems.accept("installTimeout and shutdownGrace must not be negative");
    }
  }
}
