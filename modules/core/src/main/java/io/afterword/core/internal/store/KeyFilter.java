package io.afterword.core.internal.store;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;

/**
 * Tells which rows a pack may have runs of: the sorted hashes of their keys, as text. Since hashes
 * are spread evenly, SQL needs to search only around the place where one should be.
 *
 * @param slack how many places any hash is from there at most
 */
record KeyFilter(String hashes, int slack) {
  private static final int WIDTH = 5;
  private static final int BITS = 6 * WIDTH;
  private static final int PLACE_BITS = 16;
  private static final int SIEVE_BITS = 20;

  static KeyFilter of(List<StoredRun> runs) {
    int[] sorted = new int[runs.size()];
    Arrays.setAll(sorted, i -> hash(runs.get(i).rowKey()));
    Arrays.sort(sorted);
    int count = 0;
    for (int i = 0; i < sorted.length; i++) {
      if (count == 0 || sorted[i] != sorted[count - 1]) {
        sorted[count++] = sorted[i];
      }
    }
    StringBuilder text = new StringBuilder(WIDTH * count);
    int slack = 0;
    for (int i = 0; i < count; i++) {
      append(text, sorted[i]);
      slack = Math.max(slack, Math.abs(i - ((fraction(sorted[i]) * count) >> PLACE_BITS)));
    }
    return new KeyFilter(text.toString(), slack + 1); // A database may round the place up.
  }

  /** SQL that is true for a pack that may have one of these few keys. */
  static String condition(Collection<String> keys) {
    return keys.stream().map(KeyFilter::condition).collect(joining(" OR ", "(", ")"));
  }

  /** The same test for any number of keys, to be given a pack's hashes. */
  static Predicate<String> test(Collection<String> keys) {
    int[] wanted = keys.stream().mapToInt(KeyFilter::hash).sorted().toArray();
    BitSet sieve = new BitSet(1 << SIEVE_BITS);
    Arrays.stream(wanted).forEach(hash -> sieve.set(hash >> (BITS - SIEVE_BITS)));
    return hashes -> {
      for (int at = 0; at < hashes.length(); at += WIDTH) {
        int hash = read(hashes, at);
        if (sieve.get(hash >> (BITS - SIEVE_BITS)) && Arrays.binarySearch(wanted, hash) >= 0) {
          return true;
        }
      }
      return false;
    };
  }

  private static String condition(String key) {
    int hash = hash(key);
    String place =
        "CAST(FLOOR(%s * LENGTH(key_hashes) / %s) AS INT)"
            .formatted(fraction(hash), WIDTH << PLACE_BITS);
    return "POSITION('%1$s' IN SUBSTRING(key_hashes FROM %2$s * GREATEST(0, %3$s - slack) + 1 FOR %2$s * (2 * slack + 1))) > 0"
        .formatted(append(new StringBuilder(), hash), WIDTH, place);
  }

  /** It is stored, so it must never change. Java fixes the hash code of a string. */
  private static int hash(String key) {
    long mixed = key.hashCode() * 0x9E3779B97F4A7C15L;
    return (int) (((mixed ^ (mixed >>> 32)) * 0xBF58476D1CE4E5B9L) >>> (Long.SIZE - BITS));
  }

  private static int fraction(int hash) {
    return hash >> (BITS - PLACE_BITS);
  }

  private static StringBuilder append(StringBuilder text, int hash) {
    for (int shift = BITS - 6; shift >= 0; shift -= 6) {
      text.append(PackFormat.DIGITS.charAt((hash >> shift) & 63));
    }
    return text;
  }

  private static int read(String hashes, int at) {
    int hash = 0;
    for (int i = at; i < at + WIDTH; i++) {
      hash = (hash << 6) | PackFormat.valueOf(hashes.charAt(i));
    }
    return hash;
  }
}
