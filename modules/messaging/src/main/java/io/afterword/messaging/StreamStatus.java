package io.afterword.messaging;

import org.jspecify.annotations.Nullable;

/**
 * One stream now.
 *
 * @param depth the captured inserts, updates and deletes that wait, before they are netted
 * @param task the name of its task's trigger; null if it has none
 * @param problem what is wrong, such as an altered table or a gap in capture; null if nothing is
 */
public record StreamStatus(
    String name,
    String table,
    boolean appendOnly,
    long depth,
    @Nullable String task,
    @Nullable String problem) {}
