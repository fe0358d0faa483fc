package io.afterword.core.operations;

import io.afterword.core.AfterwordException;

/** There is no such trigger, table, job or change. */
public final class NotFoundException extends AfterwordException {
  private static final long serialVersionUID = 1;

  public NotFoundException(String message) {
    super(message);
  }
}
