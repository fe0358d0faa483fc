package io.afterword.core.operations;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.Row;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change that failed for good.
 *
 * @param id the idempotency key
 * @param key the row's key as text
 * @param row the image that the handler gets; null if it cannot be decoded
 * @param before the row before an update
 * @param error the last error
 * @param steps what its calls have stored and a retry resumes with, oldest first
 * @param hasResult whether it holds an update that could not be stored
 */
public record DeadLetter(
    String id,
    String key,
    Operation operation,
    Origin origin,
    Instant capturedAt,
    Instant failedAt,
    @Nullable Row row,
    @Nullable Row before,
    int attempts,
    String error,
    List<FailedAttempt> failedAttempts,
    List<StepEntry> steps,
    boolean hasResult) {
  /** Of the exception that ended its last attempt; null if none did. */
  public @Nullable String stackTrace() {
    return failedAttempts.isEmpty()
        ? null
        : failedAttempts.get(failedAttempts.size() - 1).stackTrace();
  }
}
