package io.afterword.core.operations;

import java.util.List;

/**
 * What {@link History#forget} did.
 *
 * @param triggers the triggers on the table
 * @param streams the change streams of the table
 * @param changes how many changes were erased
 * @param discarded how many of those were pending, dead letters or waiting in a stream
 */
public record Erasure(List<String> triggers, List<String> streams, long changes, long discarded) {}
