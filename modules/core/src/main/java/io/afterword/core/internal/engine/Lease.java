package io.afterword.core.internal.engine;

import io.afterword.core.ClusterSettings;
import io.afterword.core.internal.jdbc.WriteGuard;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.store.NodeStore;
import io.afterword.core.spi.shared.Texts;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** This node's heartbeat, and whether it is recent enough that no standby can have taken over. */
final class Lease {
  private static final long FRESH_NANOS = NodeStore.LEASE.minusSeconds(1).toNanos();
  private static final int MAX_HOST = 48;

  /** The owner group of every clustered node. */
  private static final String CLUSTER = "cluster";

  private final MailboxGroup.Identity identity;
  private volatile long renewedAt = System.nanoTime() - FRESH_NANOS;
  private volatile String failure = "no heartbeat has completed";

  /** A node is named for where it runs, since operators see the name. */
  Lease(@Nullable ClusterSettings cluster) {
    String host = cluster == null ? hostName() : cluster.host();
    String node =
        host.substring(0, Math.min(host.length(), MAX_HOST))
            + (cluster == null || cluster.port() == 0 ? "" : ":" + cluster.port())
            + "-"
            + UUID.randomUUID().toString().substring(0, 8);
    this.identity = new MailboxGroup.Identity(node, cluster == null ? node : CLUSTER);
  }

  MailboxGroup.Identity identity() {
    return identity;
  }

  boolean isFresh() {
    return System.nanoTime() - renewedAt < FRESH_NANOS;
  }

  /** Why the lease is not fresh. */
  String failure() {
    return failure;
  }

  /** The time is from before the heartbeat was sent. */
  void renewed(long nanoTime) {
    renewedAt = nanoTime;
    failure = "it does not answer";
  }

  void failed(SQLException error) {
    failure = Texts.describe(error);
    if (error instanceof WriteGuard.ReadOnly) {
      renewedAt = System.nanoTime() - FRESH_NANOS; // No result of a further call could be stored.
    }
  }

  private static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      return "localhost";
    }
  }
}
