package io.afterword.core.internal.delivery;

import java.time.Duration;

/**
 * Decides how many of a trigger's transactions may share a commit. They have to earn it by being
 * quick, and the number halves whenever one fails beside others.
 */
final class Sharing {
  /** A transaction that takes this long is slow. */
  static final long SLOW_NANOS = Duration.ofMillis(100).toNanos();

  private static final int MAX_MEMBERS = 250;
  private static final int FIRST_TRIAL = 100;
  private static final int MAX_TRIAL = 1_000_000;

  /** How many must have been quick in a row. */
  private int trial = FIRST_TRIAL;

  private long quick;
  private int members = 1;

  synchronized int members() {
    return quick < trial ? 1 : members;
  }

  /** One transaction's SQL has returned. */
  synchronized void ran(long nanos) {
    quick = nanos < SLOW_NANOS ? quick + 1 : 0;
  }

  /** A commit has got as many members as it may have. */
  synchronized void filled() {
    members = quick < trial ? 1 : Math.min(MAX_MEMBERS, members + 1 + members / 8);
  }

  /** A member has failed, and taken so many with it, itself included. */
  synchronized void failed(int size) {
    members = Math.max(1, Math.min(members, size) / 2);
  }

  /** A slow member has held others up, so the next trial is longer. */
  synchronized void cut() {
    trial = quick < trial ? trial : Math.min(MAX_TRIAL, 10 * trial);
    quick = 0;
  }
}
