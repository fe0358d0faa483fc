package io.afterword.core.internal.engine;

import io.afterword.core.ClusterSettings;
import io.afterword.core.Listener;
import io.afterword.core.internal.cluster.ClusterCheck;
import io.afterword.core.internal.install.Startup;
import io.afterword.core.internal.trigger.BoundTrigger;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An engine's settings; {@code AfterwordBuilder} explains them and has their defaults. */
public record EngineSettings(
    Clock clock,
    int connections,
    boolean runDdl,
    Duration installTimeout,
    Duration shutdownGrace,
    boolean shutdownHook,
    List<Listener> listeners,
    @Nullable Integer handlerSlots,
    @Nullable ClusterSettings cluster)
    implements Startup.Settings {

  private static final int SPARE_SLOTS = 2000;

  /** Unless it is set, the number lets any one trigger reach its concurrency beside others. */
  int handlerSlots(List<BoundTrigger<?>> boundTriggers) {
    IntStream concurrencies =
        boundTriggers.stream().mapToInt(each -> each.settings().concurrency());
    return handlerSlots != null ? handlerSlots : SPARE_SLOTS + concurrencies.max().orElse(0);
  }

  @Override
  public void check(Consumer<String> problems) {
    if (cluster != null) {
      new ClusterCheck(cluster, problem -> problems.accept("cluster: " + problem)).run();
    }
    if (handlerSlots != null && handlerSlots < 1) {
      problems.accept("handlerSlots must be at least 1, found " + handlerSlots);
    }
    if (connections < 2) {
      problems.accept("connections must be at least 2, found " + connections);
    }
    if (installTimeout.isNegative() || shutdownGrace.isNegative()) {
      problems.accept("installTimeout and shutdownGrace must not be negative");
    }
  }
}
