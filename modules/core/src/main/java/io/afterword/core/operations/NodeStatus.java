package io.afterword.core.operations;

import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * A running engine.
 *
 * @param crew the same for the nodes of one cluster; a lone instance is a crew of its own
 * @param mailboxes the numbers of the mailboxes that it owns, by trigger; empty for a standby
 */
public record NodeStatus(
    String id, String crew, Instant lastSeen, Map<String, List<Integer>> mailboxes) {}
