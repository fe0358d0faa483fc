package io.afterword.core.internal.cluster;

import static java.util.Comparator.comparingLong;

import io.afterword.core.internal.limit.Share;
import io.afterword.core.internal.store.NodeStore;
import io.afterword.core.internal.store.ShareStore;
import io.afterword.core.internal.store.ShareStore.Claim;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Leases this node's shares of the cluster's limits. It stops using a unit before it gives it up,
 * and uses a new one only after it has written its claim and then read the others'. Of two nodes
 * that claim the same unit, at least one therefore sees the other, and holds back.
 */
public final class Shares {
  private static final long VALID_NANOS = NodeStore.LEASE.minusSeconds(1).toNanos();
  private static final long RENEW_NANOS = Duration.ofSeconds(1).toNanos();

  /** How long a node keeps a unit that cannot be divided, while others wait for it. */
  private static final long TURN_NANOS = Duration.ofSeconds(3).toNanos();

  private final ShareStore store;
  private final List<Part> ownParts;
  private List<Claim> written = List.of();
  private long writtenAt;

  public Shares(ShareStore store, List<Share> shares) {
    this.store = store;
    this.ownParts = shares.stream().map(Part::new).toList();
  }

  /** A node that takes no part keeps only what its calls are using. */
  public void renew(boolean takingPart) throws SQLException {
    long began = System.nanoTime();
    if (written.isEmpty()) {
      store.forgetExpired();
    }
    List<Claim> others = store.others();
    List<Claim> claims = ownParts.stream().map(part -> part.claim(others, takingPart)).toList();
    List<Claim> current = others;
    if (!claims.equals(written) || began - writtenAt > RENEW_NANOS) {
      // Until the write is known to have happened, the table may hold either claim.
      written = List.of();
      store.write(claims, NodeStore.LEASE);
      current = store.others();
      written = claims;
      writtenAt = began;
    }
    for (Part part : ownParts) {
      part.take(current, writtenAt + VALID_NANOS);
    }
  }

  /** Frees everything but the rate that recent calls have used. */
  public void resign() throws SQLException {
    store.write(
        ownParts.stream().map(part -> part.claim(List.of(), false)).toList(), Duration.ZERO);
  }

  /** This node's part in one limit. */
  private final class Part {
    private final Share share;
    private long claimed;
    private long granted;
    private long ticket;
    private long turnBegan = System.nanoTime();

    Part(Share share) {
      this.share = share;
    }

    Claim claim(List<Claim> others, boolean takingPart) {
      long wanted = takingPart ? share.wanted() : ShareStore.ABSENT;
      long target = target(others, wanted);
      claimed = Math.min(target, free(others));
      return claim(Math.max(claimed, share.lowerTo(claimed)), wanted);
    }

    void take(List<Claim> others, long validUntil) {
      granted = Math.min(claimed, free(others));
      share.grant(granted, validUntil);
    }

    /** The fair part. A node that has had it for a turn, while others go short, queues again. */
    private long target(List<Claim> others, long wanted) {
      Claim mine = claim(0, wanted);
      List<Claim> queue = new ArrayList<>(rivals(others));
      queue.add(mine);
      queue.sort(comparingLong(Claim::ticket).thenComparing(Claim::node));
      long[] parts =
          FairShare.divide(
              share.terms().limit(), queue.stream().mapToLong(Claim::wanted).toArray());
      long target = parts[queue.indexOf(mine)];
      boolean outdone =
          IntStream.range(0, parts.length)
              .anyMatch(i -> parts[i] < Math.min(target, queue.get(i).wanted()));
      if (granted < target || !outdone) {
        turnBegan = System.nanoTime();
      } else if (System.nanoTime() - turnBegan > TURN_NANOS) {
        turnBegan = System.nanoTime();
        ticket = queue.get(queue.size() - 1).ticket() + 1;
      }
      return target;
    }

    private long free(List<Claim> others) {
      return Math.max(
          0, share.terms().limit() - rivals(others).stream().mapToLong(Claim::held).sum());
    }

    private List<Claim> rivals(List<Claim> others) {
      return others.stream().filter(claim -> claim.name().equals(share.terms().name())).toList();
    }

    private Claim claim(long held, long wanted) {
      return new Claim(
          store.node(), share.terms().name(), held, wanted, ticket, share.terms().cooling());
    }
  }
}
