package io.afterword.core.operations;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A time in which changes were not captured.
 *
 * @param to null while capture is still off
 */
public record Gap(Instant from, @Nullable Instant to, String reason) {}
