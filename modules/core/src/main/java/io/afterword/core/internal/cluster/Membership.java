package io.afterword.core.internal.cluster;

import io.afterword.core.internal.akka.AkkaCluster;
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

/**
 * Brings one incarnation into the cluster, and keeps Akka's members in step with the stored list.
 */
final class Membership {
  private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
  private static final long FRESH_NANOS = Duration.ofSeconds(3).toNanos();

  private final MemberStore roll;
  private final AkkaCluster self;
  private boolean enrolled;
  private volatile List<String> seeds = List.of();
  private volatile boolean joined;
  private volatile long confirmedAt = System.nanoTime() - FRESH_NANOS;

  /** Since when this node has had the database without a break. */
  private long steadySince;

  Membership(MemberStore roll, AkkaCluster self) {
    this.roll = roll;
    this.self = self;
  }

  AkkaCluster incarnation() {
    return self;
  }

  /** Whether the roll has lately listed this node. One that was suspended must ask again. */
  boolean isConfirmed() {
    return joined && System.nanoTime() - confirmedAt < FRESH_NANOS;
  }

  Optional<String> problem() {
    if (joined && self.isUp()) {
      return Optional.empty();
    }
    List<String> others = seeds;
    String reason =
        others.contains(self.address())
            ? "; another node has its address, " + self.address()
            : others.isEmpty()
                ? ""
                : "; it and %s must reach each other and have the same key".formatted(others);
    return Optional.of("this node has not joined the cluster" + reason);
  }

  /** Takes one step; false if this incarnation is no longer wanted. */
  boolean tend() throws SQLException {
    if (!enrolled) {
      roll.enrol(self.id(), self.address());
      enrolled = true;
    }
    long began = System.nanoTime();
    // Read first: a node is on the roll before Akka knows of it.
    Set<Long> known = self.members();
    List<Member> members = roll.read();
    Member me =
        members.stream().filter(each -> each.incarnation() == self.id()).findAny().orElse(null);
    if (me == null || self.isOver()) {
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
        self.found();
      }
    }
    police(known, members);
    return true;
  }

  private boolean join(Set<Long> known, List<Member> live) throws SQLException {
    if (live.isEmpty()) {
      return !roll.found(self.id()) || tend();
    } else if (!known.isEmpty()) {
      return roll.admit(self.id(), member -> known.contains(member.incarnation())) && tend();
    }
    List<String> addresses = live.stream().map(Member::address).toList();
    if (!addresses.equals(seeds)) {
      seeds = addresses;
      // Its own address is that of an earlier life, which will soon be found dead.
      self.join(addresses.stream().filter(address -> !address.equals(self.address())).toList());
    }
    return true;
  }

  /** After an outage of the database itself, the others get time to come back. */
  private void police(Set<Long> known, List<Member> members) throws SQLException {
    List<String> silent = members.stream().filter(each -> !each.alive()).map(Member::node).toList();
    if (!silent.isEmpty() && System.nanoTime() - steadySince > NodeStore.LEASE.toNanos()) {
      LOG.warn("Taking over from {}: no heartbeat has reached the database", silent);
      roll.strike(self.id(), member -> !member.alive());
    }
    Set<Long> struck = new HashSet<>(known);
    members.forEach(member -> struck.remove(member.incarnation()));
    self.down(struck);
  }
}
