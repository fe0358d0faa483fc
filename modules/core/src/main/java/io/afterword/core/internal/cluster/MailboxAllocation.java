package io.afterword.core.internal.cluster;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.schema.MailboxIds;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;

/**
 * Spreads each trigger's mailboxes evenly over the nodes that have its handler.
 *
 * @param mailboxIds what each node has now
 * @param canRun whether a node has a trigger's handler
 */
public record MailboxAllocation<N>(Map<N, List<Long>> mailboxIds, BiPredicate<N, Integer> canRun) {
  public static int triggerOf(long mailboxId) {
    return (int) (mailboxId / MailboxIds.MAX_COUNT);
  }

  /** Where a mailbox goes. If no node can run it, it waits unstarted on any. */
  public N nodeFor(long mailboxId) {
    int trigger = triggerOf(mailboxId);
    return mailboxIds.keySet().stream()
        .min(
            comparing((N node) -> !canRun.test(node, trigger))
                .thenComparing(node -> mailboxIdsOf(node, trigger).size())
                .thenComparing(node -> Objects.requireNonNull(mailboxIds.get(node)).size()))
        .orElseThrow();
  }

  /** The fewest mailboxes that must move. A trigger with any on the move is left for later. */
  public Set<Long> misplaced(Set<Long> moving) {
    Set<Integer> triggers =
        mailboxIds.values().stream()
            .flatMap(List::stream)
            .map(MailboxAllocation::triggerOf)
            .collect(toSet());
    moving.forEach(mailboxId -> triggers.remove(triggerOf(mailboxId)));
    Set<Long> misplaced = new HashSet<>();
    triggers.forEach(trigger -> misplaced.addAll(misplaced(trigger)));
    return misplaced;
  }

  private List<Long> misplaced(int trigger) {
    List<N> able =
        mailboxIds.keySet().stream()
            .filter(node -> canRun.test(node, trigger))
            .sorted(comparing(node -> -mailboxIdsOf(node, trigger).size()))
            .toList();
    if (able.isEmpty()) {
      return List.of();
    }
    int total =
        mailboxIds.keySet().stream().mapToInt(node -> mailboxIdsOf(node, trigger).size()).sum();
    List<Long> excess = new ArrayList<>();
    for (N node : mailboxIds.keySet()) {
      int rank = able.indexOf(node);
      int quota = rank < 0 ? 0 : total / able.size() + (rank < total % able.size() ? 1 : 0);
      mailboxIdsOf(node, trigger).stream().skip(quota).forEach(excess::add);
    }
    return excess;
  }

  private List<Long> mailboxIdsOf(N node, int trigger) {
    return mailboxIds.getOrDefault(node, List.of()).stream()
        .filter(mailboxId -> triggerOf(mailboxId) == trigger)
        .toList();
  }
}
