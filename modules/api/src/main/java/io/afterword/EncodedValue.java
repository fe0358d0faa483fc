package io.afterword;

/**
 * A value that arrived as text, such as a JSON string, and whose column decides what it means:
 * Base64 for a binary column, and otherwise the same as a plain string.
 */
public record EncodedValue(String text) {}
