package io.afterword.core.internal.store;

import java.util.Collection;
import java.util.LongSummaryStatistics;

/**
 * The range of some keys that are all whole numbers; for any others, the range of all numbers. Rows
 * that are handled together often have keys that are close, so most packs need not be searched.
 */
record KeyRange(long lowest, long highest) {
  private static final KeyRange ALL = new KeyRange(0, Long.MAX_VALUE);
  private static final int MAX_DIGITS = 18;

  static KeyRange of(Collection<String> keys) {
    LongSummaryStatistics numbers = new LongSummaryStatistics();
    for (String key : keys) {
      if (!isNumber(key)) {
        return ALL;
      }
      numbers.accept(Long.parseLong(key));
    }
    return keys.isEmpty() ? ALL : new KeyRange(numbers.getMin(), numbers.getMax());
  }

  /** SQL for whether a pack's range meets this one. */
  String overlap() {
    return "lowest_key <= " + highest + " AND highest_key >= " + lowest;
  }

  private static boolean isNumber(String key) {
    boolean digits = !key.isEmpty() && key.length() <= MAX_DIGITS;
    for (int i = 0; digits && i < key.length(); i++) {
      digits = key.charAt(i) >= '0' && key.charAt(i) <= '9';
    }
    return digits;
  }
}
