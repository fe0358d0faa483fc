package io.afterword.core.internal.delivery;

import java.time.Duration;

/**
 * Decides how many of a trigger's transactions may share a commit. They have to earn it by being
 * quick, and lose it for good once one is slow. The number halves whenever one fails beside others.
 */
final class Sharing {
  /** A transaction that takes this long is slow. */
  static final Duration SLOW = Duration.ofMillis(250);

  private static final int MAX_MEMBERS = 250;

  /** So many run alone first. */
  private static final int TRIAL = 100;

  private long ran;
  private boolean hasBeenSlow;
  private int members = 1;

  synchronized int members() {
    return isTrusted() ? members : 1;
  }

  /** One transaction's SQL has returned. The very first also loads classes, so it may be slow. */
  synchronized void ran(long nanos) {
    hasBeenSlow |= ran++ > 0 && nanos >= SLOW.toNanos();
  }

  /** A commit has got as many members as it may have. */
  synchronized void filled() {
    members = isTrusted() ? Math.min(MAX_MEMBERS, members + 1 + members / 8) : 1;
  }

  /** A member has failed, and taken so many with it, itself included. */
  synchronized void failed(int size) {
    members = Math.max(1, Math.min(members, size) / 2);
  }

  /** A member has held others up. */
  synchronized void cut() {
    hasBeenSlow = true;
  }

  private boolean isTrusted() {
    return ran >= TRIAL && !hasBeenSlow;
  }
}
