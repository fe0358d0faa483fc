package io.afterword.core.internal.engine;

import io.afterword.core.internal.mailbox.Mailroom;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.store.NodeStore;
import java.sql.SQLException;

/** This node's heartbeat, and whether it is recent enough that no standby can have taken over. */
final class Lease {
  private static final long FRESH_NANOS = NodeStore.LEASE.minusSeconds(1).toNanos();

  private final Mailroom.Identity identity;
  private volatile long renewedAt = System.nanoTime() - FRESH_NANOS;
  private volatile String failure = "no heartbeat has completed";

  Lease(Mailroom.Identity identity) {
    this.identity = identity;
  }

  Mailroom.Identity identity() {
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
  }
}
