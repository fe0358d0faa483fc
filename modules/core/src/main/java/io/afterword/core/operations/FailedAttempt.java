package io.afterword.core.operations;

import java.time.Instant;

/** A call, or a write-back, that failed. Numbers start again when a dead letter is retried. */
public record FailedAttempt(int number, Instant failedAt, String error) {}
