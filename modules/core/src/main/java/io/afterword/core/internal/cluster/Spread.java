package io.afterword.core.internal.cluster;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.model.Lanes;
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
 * @param lanes what each node has now
 * @param canRun whether a node has a trigger's handler
 */
public record Spread<N>(Map<N, List<Long>> lanes, BiPredicate<N, Integer> canRun) {
  static int triggerOf(long lane) {
    return (int) (lane / Lanes.MAX_COUNT);
  }

  /** Where a lane goes. If no node can run it, it waits unstarted on any. */
  public N home(long lane) {
    int trigger = triggerOf(lane);
    return lanes.keySet().stream()
        .min(
            comparing((N node) -> !canRun.test(node, trigger))
                .thenComparing(node -> lanesOf(node, trigger).size())
                .thenComparing(node -> Objects.requireNonNull(lanes.get(node)).size()))
        .orElseThrow();
  }

  /** The fewest lanes that must move. A trigger with lanes on the move is left for later. */
  public Set<Long> misplaced(Set<Long> moving) {
    Set<Integer> triggers =
        lanes.values().stream().flatMap(List::stream).map(Spread::triggerOf).collect(toSet());
    moving.forEach(lane -> triggers.remove(triggerOf(lane)));
    Set<Long> misplaced = new HashSet<>();
    triggers.forEach(trigger -> misplaced.addAll(misplaced(trigger)));
    return misplaced;
  }

  private List<Long> misplaced(int trigger) {
    List<N> able =
        lanes.keySet().stream()
            .filter(node -> canRun.test(node, trigger))
            .sorted(comparing(node -> -lanesOf(node, trigger).size()))
            .toList();
    if (able.isEmpty()) {
      return List.of();
    }
    int total = lanes.keySet().stream().mapToInt(node -> lanesOf(node, trigger).size()).sum();
    List<Long> excess = new ArrayList<>();
    for (N node : lanes.keySet()) {
      int rank = able.indexOf(node);
      int quota = rank < 0 ? 0 : total / able.size() + (rank < total % able.size() ? 1 : 0);
      lanesOf(node, trigger).stream().skip(quota).forEach(excess::add);
    }
    return excess;
  }

  private List<Long> lanesOf(N node, int trigger) {
    return lanes.getOrDefault(node, List.of()).stream()
        .filter(lane -> triggerOf(lane) == trigger)
        .toList();
  }
}
