package io.afterword.core.operations;

import java.util.List;

/**
 * What {@link History#forget} did.
 *
 * @param triggers the triggers on the table
 * @param changes how many changes were erased
 * @param discarded how many of those were pending or dead letters
 */
public record Erasure(List<String> triggers, long changes, long discarded) {}
