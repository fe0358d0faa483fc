package io.afterword.core.internal.delivery;

import java.util.Map;

/**
 * What a mailbox learns when it starts after a crash.
 *
 * @param node this node
 * @param nextSeq changes below it were accepted before
 * @param startedAt by the engine's clock
 * @param deaths how many JVMs have died during a change's calls, by sequence number
 */
record CrashHistory(String node, long nextSeq, long startedAt, Map<Long, Integer> deaths) {

  /** Whether the change could have been in a call at the crash. */
  boolean includes(Delivery delivery) {
    return delivery.seq < nextSeq
        && (!delivery.stored
            || delivery.retry.dueAt() <= startedAt
            || deaths.containsKey(delivery.seq));
  }
}
