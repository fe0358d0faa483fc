package io.afterword.core.internal.akka;

import static java.util.stream.Collectors.toSet;

import akka.actor.ActorRef;
import akka.actor.Address;
import akka.actor.Identify;
import akka.cluster.Cluster;
import akka.cluster.ClusterEvent;
import akka.cluster.Member;
import akka.cluster.MemberStatus;
import akka.cluster.sharding.ShardCoordinator;
import akka.dispatch.Futures;
import akka.pattern.Patterns;
import io.afterword.core.internal.cluster.MailboxAllocation;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import scala.collection.immutable.IndexedSeq;
import scala.concurrent.Future;
import scala.jdk.javaapi.CollectionConverters;
import scala.jdk.javaapi.FutureConverters;

/** Has sharding follow a {@code MailboxAllocation}. A shard is a mailbox, and a role a trigger. */
final class EvenAllocation extends ShardCoordinator.AbstractShardAllocationStrategy {
  private static final String ROLE = "trigger-";
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private final Cluster cluster;

  EvenAllocation(Cluster cluster) {
    this.cluster = cluster;
  }

  static String role(int trigger) {
    return ROLE + trigger;
  }

  @Override
  public Future<ActorRef> allocateShard(
      ActorRef requester, String shard, Map<ActorRef, IndexedSeq<String>> regions) {
    return Futures.successful(allocation(regions).nodeFor(Long.parseLong(shard)));
  }

  /**
   * Moves nothing unless every node answers. Sharding waits out the whole hand-off time for a
   * mailbox that it asks a dead node to give up, though it replaces the others in seconds.
   */
  @Override
  public Future<Set<String>> rebalance(
      Map<ActorRef, IndexedSeq<String>> regions, Set<String> moving) {
    Set<Long> mailboxIds =
        allocation(regions).misplaced(moving.stream().map(Long::valueOf).collect(toSet()));
    if (mailboxIds.isEmpty()
        || !regions.keySet().stream().map(this::address).allMatch(roles()::containsKey)) {
      return Futures.successful(Set.of());
    }
    CompletableFuture<?>[] answers =
        regions.keySet().stream()
            .map(region -> Patterns.ask(region, new Identify(0), PATIENCE).toCompletableFuture())
            .toArray(CompletableFuture[]::new);
    return FutureConverters.asScala(
        CompletableFuture.allOf(answers)
            .thenApply(all -> mailboxIds.stream().map(String::valueOf).collect(toSet()))
            .exceptionally(silence -> Set.of()));
  }

  /** The roles of the members that are up and reachable. */
  private Map<Address, Set<String>> roles() {
    ClusterEvent.CurrentClusterState state = cluster.state();
    Map<Address, Set<String>> roles = new HashMap<>();
    for (Member member : state.getMembers()) {
      if (member.status().equals(MemberStatus.up()) && !state.getUnreachable().contains(member)) {
        roles.put(member.address(), member.getRoles());
      }
    }
    return roles;
  }

  private MailboxAllocation<ActorRef> allocation(Map<ActorRef, IndexedSeq<String>> regions) {
    Map<Address, Set<String>> roles = roles();
    Map<ActorRef, List<Long>> mailboxIds = new TreeMap<>();
    regions.forEach(
        (region, shards) ->
            mailboxIds.put(
                region, CollectionConverters.asJava(shards).stream().map(Long::valueOf).toList()));
    return new MailboxAllocation<>(
        mailboxIds,
        (region, trigger) -> roles.getOrDefault(address(region), Set.of()).contains(role(trigger)));
  }

  private Address address(ActorRef region) {
    Address address = region.path().address();
    return address.hasLocalScope() ? cluster.selfAddress() : address;
  }
}
