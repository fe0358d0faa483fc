package io.afterword;

/**
 * A value that arrived as text, such as a JSON string. It means the same as a plain string, except
 * that it is Base64 for a geometry, and that a BINARY, VARBINARY or BLOB column refuses it: there
 * it could be either Base64 or text.
 */
public record EncodedValue(String text) {}
