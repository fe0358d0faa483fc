package io.afterword.core.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.internal.schema.MailboxIds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How limits and mailboxes are divided among nodes. */
class DivisionTest {
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void aLimitIsGivenOutWholeAndNoNodeGoesShortWhileAnotherHasTwoMore(long seed) {
    Random random = new Random(seed);
    for (int round = 0; round < 2000; round++) {
      long limit = 1 + random.nextInt(random.nextBoolean() ? 4 : 200);
      long[] wanted = random.longs(1 + random.nextInt(7), -1, limit + 1).toArray();
      long[] parts = FairShare.divide(limit, wanted);

      boolean anyone = Arrays.stream(wanted).anyMatch(want -> want >= 0);
      assertThat(Arrays.stream(parts).sum()).isEqualTo(anyone ? limit : 0);
      for (int i = 0; i < parts.length; i++) {
        assertThat(wanted[i] < 0 && parts[i] > 0).isFalse();
        for (int j = 0; j < parts.length && parts[i] < wanted[i]; j++) {
          assertThat(parts[j]).isLessThanOrEqualTo(Math.min(parts[i] + 1, Math.max(0, wanted[j])));
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void oneRebalanceSpreadsEachTriggerEvenlyOverTheNodesThatHaveIt(long seed) {
    Random random = new Random(seed);
    for (int round = 0; round < 200; round++) {
      int nodes = 1 + random.nextInt(6);
      Map<Integer, List<Long>> mailboxIds = new TreeMap<>();
      Set<List<Integer>> handlers = new HashSet<>();
      for (int node = 0; node < nodes; node++) {
        mailboxIds.put(node, new ArrayList<>());
      }
      for (int trigger = 1; trigger <= 3; trigger++) {
        for (int i = 0; i < nodes; i++) {
          handlers.add(List.of(random.nextInt(nodes), trigger));
        }
        new MailboxIds(trigger, 1 + random.nextInt(20))
            .all()
            .forEach(mailboxId -> mailboxIds.get(random.nextInt(nodes)).add(mailboxId));
      }
      MailboxAllocation<Integer> allocation =
          new MailboxAllocation<>(
              mailboxIds, (node, trigger) -> handlers.contains(List.of(node, trigger)));

      Set<Long> moving = allocation.misplaced(Set.of());
      assertThat(allocation.misplaced(moving)).isEmpty();
      mailboxIds.values().forEach(own -> own.removeAll(moving));
      moving.forEach(mailboxId -> mailboxIds.get(allocation.nodeFor(mailboxId)).add(mailboxId));

      assertThat(allocation.misplaced(Set.of())).isEmpty();
      for (int trigger = 1; trigger <= 3; trigger++) {
        IntSummaryStatistics able = new IntSummaryStatistics();
        for (int node = 0; node < nodes; node++) {
          int count = count(mailboxIds.get(node), trigger);
          if (allocation.canRun().test(node, trigger)) {
            able.accept(count);
          } else {
            assertThat(count).isZero();
          }
        }
        assertThat(able.getMax() - able.getMin()).isLessThanOrEqualTo(1);
      }
    }
  }

  private static int count(List<Long> mailboxIds, int trigger) {
    return (int)
        mailboxIds.stream()
            .filter(mailboxId -> MailboxAllocation.triggerOf(mailboxId) == trigger)
            .count();
  }
}
