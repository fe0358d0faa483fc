package io.afterword.core;

import io.afterword.Operation;
import java.time.Duration;
import java.time.Instant;

/**
 * Says that changes of one trigger have become dead letters, and describes one of them, normally
 * the first.
 *
 * @param id the idempotency key: a UUID that stays the same if this alert is sent again
 * @param count how many dead letters it stands for
 * @param key the row's key as text. It and the error are empty if the row has been forgotten
 */
public record DeadLetterAlert(
    String id,
    String trigger,
    String table,
    long count,
    String changeId,
    String key,
    Operation operation,
    String error,
    Instant failedAt) {
  /** After an alert, a trigger's further dead letters are collected for this long. */
  public static final Duration INTERVAL = Duration.ofMinutes(1);

  /** Delivers alerts. */
  @FunctionalInterface
  public interface Sender {
    /**
     * Called outside any transaction, and for one alert of a trigger at a time. It may block, and
     * is interrupted after 30 s. If it throws, the same alert is sent again later. After three
     * tries, a newer alert takes its place and includes its count.
     */
    void send(DeadLetterAlert alert) throws Exception;
  }
}
