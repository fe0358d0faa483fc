package io.afterword.server.config;

/** The database cannot be reached, or refuses the account. */
public final class UnreachableException extends RuntimeException {
  private static final long serialVersionUID = 1;

  UnreachableException(String message) {
    super(message);
  }
}
