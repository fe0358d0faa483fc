package io.afterword.core.operations;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A call, or a write-back, that failed. Numbers start again when a dead letter is retried.
 *
 * @param stackTrace kept only for an exception that made a dead letter
 */
public record FailedAttempt(
    int number, Instant failedAt, String error, @Nullable String stackTrace) {}
