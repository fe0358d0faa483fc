package io.afterword.core.internal.akka;

import static java.util.stream.Collectors.toSet;

import akka.actor.ExtendedActorSystem;
import akka.actor.setup.Setup;
import akka.cluster.Cluster;
import akka.coordination.lease.LeaseSettings;
import akka.coordination.lease.javadsl.Lease;
import io.afterword.core.spi.shared.Threads;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The split-brain resolver's lease. Taking it expels the other side, which is why that side cannot
 * take it, however late it asks; so there is nothing to renew or give back. Akka creates it by
 * name.
 */
public final class DatabaseLease extends Lease {
  private static final int PATIENCE_SECONDS = 5;

  private final LeaseSettings settings;
  private final ExtendedActorSystem system;
  private volatile boolean held;

  /** Carries the arbiter into an actor system. */
  static final class Source extends Setup {
    private final AkkaCluster.Arbiter arbiter;

    Source(AkkaCluster.Arbiter arbiter) {
      this.arbiter = arbiter;
    }
  }

  public DatabaseLease(LeaseSettings settings, ExtendedActorSystem system) {
    this.settings = settings;
    this.system = system;
  }

  @Override
  public LeaseSettings getSettings() {
    return settings;
  }

  @Override
  public CompletionStage<Boolean> acquire() {
    AkkaCluster.Arbiter arbiter = system.settings().setup().get(Source.class).orElseThrow().arbiter;
    Cluster cluster = Cluster.get(system);
    Set<Long> unreachable =
        cluster.state().getUnreachable().stream().map(AkkaCluster::uidOf).collect(toSet());
    return CompletableFuture.supplyAsync(
            () -> held = arbiter.survives(cluster.selfUniqueAddress().longUid(), unreachable),
            task -> Threads.named("lease").newThread(task).start())
        .completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS);
  }

  @Override
  public CompletionStage<Boolean> acquire(Consumer<Optional<Throwable>> neverLost) {
    return acquire();
  }

  @Override
  public CompletionStage<Boolean> release() {
    held = false;
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public boolean checkLease() {
    return held;
  }
}
