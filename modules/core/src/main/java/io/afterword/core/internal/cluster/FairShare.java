package io.afterword.core.internal.cluster;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Divides a limit: equally, except that what one node does not want goes to the others. */
final class FairShare {
  private FairShare() {}

  /**
   * Odd units go to the first nodes. What nobody wants is spread as well, so that a lone change
   * need not wait for a share; a node that wants less than nothing gets none of that.
   */
  static long[] divide(long limit, long[] wanted) {
    long[] parts = new long[wanted.length];
    long spare = fill(parts, wanted, limit);
    fill(parts, Arrays.stream(wanted).map(want -> want < 0 ? 0 : limit).toArray(), spare);
    return parts;
  }

  private static long fill(long[] parts, long[] wanted, long units) {
    long left = units;
    while (left > 0) {
      int[] open = IntStream.range(0, parts.length).filter(i -> parts[i] < wanted[i]).toArray();
      if (open.length == 0) {
        break;
      }
      long each = Math.max(1, left / open.length);
      for (int i : open) {
        long more = Math.min(Math.min(each, left), wanted[i] - parts[i]);
        parts[i] += more;
        left -= more;
      }
    }
    return left;
  }
}
