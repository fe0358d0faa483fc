package io.afterword.spring;

import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.StartupException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;

/**
 * The engine as a part of the application's life cycle. It starts when every bean is ready and
 * before the web server takes requests, and stops after the server and before any bean is closed.
 */
public final class AfterwordEngine implements SmartLifecycle {
  static final int PHASE = SmartLifecycle.DEFAULT_PHASE - 4096;
  private static final Logger LOG = LoggerFactory.getLogger(AfterwordEngine.class);

  private final Assembly assembly;
  private final boolean autoStart;
  private volatile @Nullable Afterword engine;

  AfterwordEngine(Assembly assembly, boolean autoStart) {
    this.assembly = assembly;
    this.autoStart = autoStart;
  }

  /** Empty before the start, after the stop, and where the application has no trigger. */
  public Optional<Afterword> running() {
    return Optional.ofNullable(engine);
  }

  /** A new builder with the application's triggers and settings, as for {@code plan()}. */
  public AfterwordBuilder builder() {
    return assembly
        .builder()
        .orElseThrow(() -> new StartupException(List.of(Assembly.NO_TRIGGERS)));
  }

  @Override
  public synchronized void start() {
    if (engine == null) {
      assembly
          .builder()
          .ifPresentOrElse(
              builder -> engine = builder.start(),
              () -> LOG.warn("Afterword has not started: {}", Assembly.NO_TRIGGERS));
    }
  }

  @Override
  public synchronized void stop() {
    running().ifPresent(Afterword::close);
    engine = null;
  }

  @Override
  public boolean isRunning() {
    return engine != null;
  }

  @Override
  public boolean isAutoStartup() {
    return autoStart;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }
}
