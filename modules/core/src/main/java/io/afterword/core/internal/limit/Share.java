package io.afterword.core.internal.limit;

import java.time.Duration;
import java.util.function.LongSupplier;

/** The units of a cluster-wide limit that this node may use. The monitor of its calls guards it. */
public final class Share {
  private final Limits.Calls calls;
  private final Terms terms;
  private final LongSupplier used;
  private final LongSupplier wanted;
  private long granted;
  private long validUntil = System.nanoTime();

  /** The limit has this many units, and one stays in use for the cooling time after a call. */
  public record Terms(String name, long limit, Duration cooling) {}

  Share(Limits.Calls calls, Terms terms, LongSupplier used, LongSupplier wanted) {
    this.calls = calls;
    this.terms = terms;
    this.used = used;
    this.wanted = wanted;
  }

  public Terms terms() {
    return terms;
  }

  /** How many units this node could use now. */
  public long wanted() {
    synchronized (calls) {
      return Math.min(terms.limit(), wanted.getAsLong());
    }
  }

  /** Gives up any grant above this, and returns how many units are still in use. */
  public long lowerTo(long units) {
    synchronized (calls) {
      granted = Math.min(granted, units);
      return used.getAsLong();
    }
  }

  /** The grant lapses at the given {@link System#nanoTime}. */
  public void grant(long units, long validUntil) {
    synchronized (calls) {
      this.granted = units;
      this.validUntil = validUntil;
      calls.signal();
    }
  }

  long granted() {
    return System.nanoTime() - validUntil < 0 ? granted : 0;
  }
}
