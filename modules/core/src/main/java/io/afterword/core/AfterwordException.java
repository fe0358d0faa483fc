package io.afterword.core;

/** The database refused or failed an operation, or the operation does not apply. */
public class AfterwordException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public AfterwordException(String message) {
    super(message);
  }

  public AfterwordException(String message, Throwable cause) {
    super(message, cause);
  }
}
