package io.afterword.core.internal.akka;

import static java.util.stream.Collectors.toSet;

import akka.actor.AddressFromURIString;
import akka.actor.CoordinatedShutdown;
import akka.actor.ExtendedActorSystem;
import akka.actor.setup.Setup;
import akka.actor.typed.ActorRef;
import akka.actor.typed.ActorSystem;
import akka.actor.typed.javadsl.Behaviors;
import akka.cluster.Cluster;
import akka.cluster.Member;
import akka.cluster.MemberStatus;
import akka.cluster.sharding.typed.ShardingMessageExtractor;
import akka.cluster.sharding.typed.javadsl.ClusterSharding;
import akka.cluster.sharding.typed.javadsl.Entity;
import akka.cluster.sharding.typed.javadsl.EntityTypeKey;
import akka.remote.artery.tcp.SSLEngineProviderSetup;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.afterword.core.ClusterSettings;
import io.afterword.core.internal.akka.ClusterPlacement.Workload;
import io.afterword.core.internal.cluster.Tls;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.mailbox.MailboxGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** A node's actor system in the Akka cluster. Once it is downed, only a new one can join. */
final class AkkaCluster {
  private static final EntityTypeKey<ShardEntity.Command> ENTITY =
      EntityTypeKey.create(ShardEntity.Command.class, "mailbox");
  private static final int STOP_SECONDS = 3;

  private final ActorSystem<Void> system;
  private final Cluster cluster;
  private final ActorRef<Long> entities;

  /** Decides which side of a partition lives on. */
  @FunctionalInterface
  interface Arbiter {
    /** True if the side of this uid does; the others then never can. */
    boolean survives(long uid, Set<Long> unreachable);
  }

  /**
   * Opens the port, and joins nothing yet.
   *
   * @param mailboxGroups by mailbox; empty while no mailbox may start here
   */
  AkkaCluster(
      ClusterSettings settings,
      Database database,
      Workload workload,
      Arbiter arbiter,
      LongFunction<Optional<MailboxGroup>> mailboxGroups) {
    List<Setup> setups = new ArrayList<>(List.of(new DatabaseLease.Source(arbiter)));
    settings
        .keyFile()
        .map(file -> new MutualTls(Tls.load(file, settings.keyPassword())))
        .ifPresent(tls -> setups.add(SSLEngineProviderSetup.create(any -> tls)));
    system = ActorSystems.start(Behaviors.empty(), database, config(settings, workload), setups);
    cluster = Cluster.get(system.classicSystem());
    Function<String, ShardEntity> entity = id -> new ShardEntity(Long.parseLong(id), mailboxGroups);
    var sharded =
        Entity.of(ENTITY, context -> entity.apply(context.getEntityId()).idle())
            .withMessageExtractor(new ByMailbox())
            .withStopMessage(new ShardEntity.HandOff())
            .withAllocationStrategy(new EvenAllocation(cluster));
    entities = ClusterSharding.get(system).init(sharded);
  }

  static long uidOf(Member member) {
    return member.uniqueAddress().longUid();
  }

  long uid() {
    return cluster.selfUniqueAddress().longUid();
  }

  /** The advertised host and port. */
  String address() {
    return cluster.selfAddress().host().get() + ":" + cluster.selfAddress().port().get();
  }

  /** The uids in this one's cluster; none before it has joined. */
  Set<Long> members() {
    return all().map(AkkaCluster::uidOf).collect(toSet());
  }

  boolean isUp() {
    return !isOver() && cluster.selfMember().status().equals(MemberStatus.up());
  }

  boolean isOver() {
    return cluster.isTerminated();
  }

  /** Starts a cluster of one. */
  void startAlone() {
    cluster.join(cluster.selfAddress());
  }

  /** Keeps asking these members, by host and port, until one answers. */
  void join(List<String> addresses) {
    cluster.joinSeedNodes(
        addresses.stream()
            .map(address -> AddressFromURIString.parse("akka://" + system.name() + "@" + address))
            .toList());
  }

  void down(Set<Long> uids) {
    Set<MemberStatus> going = Set.of(MemberStatus.down(), MemberStatus.exiting());
    all()
        .filter(member -> uids.contains(uidOf(member)) && !going.contains(member.status()))
        .forEach(member -> cluster.down(member.address()));
  }

  /** Has the mailbox started, wherever it belongs. */
  void wake(long mailboxId) {
    entities.tell(mailboxId);
  }

  /** Hands each mailbox over when its calls have finished, and then leaves the cluster. */
  CompletableFuture<?> leave() {
    return CoordinatedShutdown.get(system)
        .runAll(CoordinatedShutdown.clusterLeavingReason())
        .toCompletableFuture();
  }

  /**
   * Stops at once. Termination keeps the port and the mailboxes until remoting has shut down, which
   * may never happen on a node that its peers have quarantined; so it is then forced.
   */
  void close() {
    if (!ActorSystems.stop(system, STOP_SECONDS)) {
      ExtendedActorSystem classic = (ExtendedActorSystem) system.classicSystem();
      classic.stop(classic.systemGuardian());
      ActorSystems.stop(system, STOP_SECONDS);
    }
  }

  private Stream<Member> all() {
    return StreamSupport.stream(cluster.state().getMembers().spliterator(), false);
  }

  private static Config config(ClusterSettings settings, Workload workload) {
    Map<String, Object> values = new HashMap<>();
    values.put("remote.artery.transport", settings.keyFile().isPresent() ? "tls-tcp" : "tcp");
    values.put("remote.artery.canonical.hostname", settings.host());
    values.put("remote.artery.canonical.port", settings.port());
    values.put("remote.artery.bind.hostname", settings.bindHost());
    values.put("remote.artery.bind.port", settings.bindPort());
    values.put("cluster.roles", workload.triggers().stream().map(EvenAllocation::role).toList());
    // Sharding stops a mailbox by force 5 s before either runs out.
    Duration limit = workload.handOff().plusSeconds(10);
    values.put("cluster.sharding.handoff-timeout", limit);
    values.put("coordinated-shutdown.phases.cluster-sharding-shutdown-region.timeout", limit);
    return ConfigFactory.parseMap(values)
        .atKey("akka")
        .withFallback(ConfigFactory.parseResources(AkkaCluster.class, "cluster.conf"));
  }

  /** The only message between nodes is a mailbox's number. */
  private static final class ByMailbox extends ShardingMessageExtractor<Long, ShardEntity.Command> {
    @Override
    public String entityId(Long mailboxId) {
      return mailboxId.toString();
    }

    @Override
    public String shardId(String mailboxId) {
      return mailboxId;
    }

    @Override
    public ShardEntity.Command unwrapMessage(Long mailboxId) {
      return new ShardEntity.Wake();
    }
  }
}
