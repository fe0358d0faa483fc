package io.afterword.core.internal.akka;

import io.afterword.core.internal.store.MemberStore;
import io.afterword.core.internal.store.MemberStore.Member;
import io.afterword.core.internal.store.NodeStore;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings an actor system into the cluster, and keeps Akka's members in step with those stored. */
final class Membership {
  private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
  private static final long FRESH_NANOS = Duration.ofSeconds(3).toNanos();

  private final MemberStore store;
  private final AkkaCluster cluster;
  private boolean registered;
  private volatile List<String> seeds = List.of();
  private volatile boolean joined;
  private volatile long confirmedAt = System.nanoTime() - FRESH_NANOS;

  /** Since when this node has had the database without a break. */
  private long steadySince;

  Membership(MemberStore store, AkkaCluster cluster) {
    this.store = store;
    this.cluster = cluster;
  }

  AkkaCluster cluster() {
    return cluster;
  }

  /** Whether the database has lately listed this node. One that was suspended must ask again. */
  boolean isConfirmed() {
    return joined && System.nanoTime() - confirmedAt < FRESH_NANOS;
  }

  Optional<String> problem() {
    if (joined && cluster.isUp()) {
      return Optional.empty();
    }
    List<String> others = seeds;
    String reason =
        others.contains(cluster.address())
            ? "; another node has its address, " + cluster.address()
            : others.isEmpty()
                ? ""
                : "; it and %s must reach each other and have the same key".formatted(others);
    return Optional.of("this node has not joined the cluster" + reason);
  }

  /** Takes one step; false if this actor system is no longer wanted. */
  boolean step() throws SQLException {
    if (!registered) {
      store.register(cluster.uid(), cluster.address());
      registered = true;
    }
    long began = System.nanoTime();
    // Read first: a node is listed before Akka knows of it.
    Set<Long> known = cluster.members();
    List<Member> members = store.read();
    Member me = members.stream().filter(each -> each.uid() == cluster.uid()).findAny().orElse(null);
    if (me == null || cluster.isOver()) {
      joined = false;
      return false;
    }
    if (!me.alive() || System.nanoTime() - confirmedAt > FRESH_NANOS) {
      steadySince = System.nanoTime();
    }
    confirmedAt = began;
    if (!me.joined()) {
      return join(known, members.stream().filter(Member::isSeed).toList());
    }
    if (!joined) {
      LOG.info("Joined the cluster as {}", me.node());
      joined = true;
      if (known.isEmpty()) {
        cluster.startAlone();
      }
    }
    expelSilent(known, members);
    return true;
  }

  private boolean join(Set<Long> known, List<Member> live) throws SQLException {
    if (live.isEmpty()) {
      return !store.becomeFirst(cluster.uid()) || step();
    } else if (!known.isEmpty()) {
      return store.admit(cluster.uid(), member -> known.contains(member.uid())) && step();
    }
    List<String> addresses = live.stream().map(Member::address).toList();
    if (!addresses.equals(seeds)) {
      seeds = addresses;
      // Its own address is that of an earlier start, which will soon be found dead.
      cluster.join(
          addresses.stream().filter(address -> !address.equals(cluster.address())).toList());
    }
    return true;
  }

  /** After an outage of the database itself, the others get time to come back. */
  private void expelSilent(Set<Long> known, List<Member> members) throws SQLException {
    List<String> silent = members.stream().filter(each -> !each.alive()).map(Member::node).toList();
    if (!silent.isEmpty() && System.nanoTime() - steadySince > NodeStore.LEASE.toNanos()) {
      LOG.warn("Taking over from {}: no heartbeat has reached the database", silent);
      store.expel(cluster.uid(), member -> !member.alive());
    }
    Set<Long> expelled = new HashSet<>(known);
    members.forEach(member -> expelled.remove(member.uid()));
    cluster.down(expelled);
  }
}
