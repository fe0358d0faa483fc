package io.afterword.core.internal.store;

/** The bytes of a journal event, or of a change's large values, by its number. */
public record StoredSize(long number, long bytes) {}
