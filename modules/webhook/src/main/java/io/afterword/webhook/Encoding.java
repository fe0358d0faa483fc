package io.afterword.webhook;

/**
 * How a reply holds the bytes of a BINARY, VARBINARY or BLOB column. Many words are valid Base64.
 */
public enum Encoding {
  /** A string in Base64, plain or URL-safe. The bytes that it stands for are stored. */
  BASE64,
  /** The text itself is stored, in UTF-8. */
  TEXT
}
