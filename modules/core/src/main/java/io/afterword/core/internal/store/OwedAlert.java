package io.afterword.core.internal.store;

import io.afterword.Operation;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A row of the alert table: dead letters that nobody has been told of. Times are by the engine's
 * clock.
 *
 * @param id random, and new for each version of the row
 * @param letters 0 for a row that only says when the next alert is due
 * @param tries how often sending has begun; after the first, only {@link #joinedBy} adds letters
 */
public record OwedAlert(long id, long letters, int tries, long dueAt, Letter first) {
  /** What an alert tells of one dead letter. */
  public record Letter(
      String changeId, String key, Operation operation, String error, long failedAt) {
    public static final Letter NONE = new Letter("", "", Operation.INSERT, "", Long.MAX_VALUE);
  }

  public OwedAlert(long letters, int tries, long dueAt, Letter first) {
    this(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE / 2), letters, tries, dueAt, first);
  }

  /** One row that stands for both. */
  public OwedAlert plus(OwedAlert other) {
    return new OwedAlert(
        letters + other.letters,
        0,
        Math.max(dueAt, other.dueAt),
        first.failedAt() <= other.first.failedAt() ? first : other.first);
  }

  /** One row that stands for both, and describes the later one's letter. */
  public OwedAlert joinedBy(OwedAlert later) {
    return new OwedAlert(letters + later.letters, tries, dueAt, later.first);
  }

  /** As it is stored before a try, with the time of the next. */
  public OwedAlert tried(long nextAt) {
    return new OwedAlert(letters, tries + 1, nextAt, first);
  }

  public OwedAlert dueAt(long time) {
    return new OwedAlert(letters, tries, time, first);
  }
}
