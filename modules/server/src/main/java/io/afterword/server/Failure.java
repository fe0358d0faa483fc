package io.afterword.server;

import io.afterword.server.config.BadFileException;
import io.afterword.server.config.UnreachableException;

/** Ends a command with a message and an exit code. */
final class Failure extends RuntimeException {
  static final int FAILED = 1;
  static final int BAD_INPUT = 2;
  static final int UNREACHABLE = 3;
  static final int DECLINED = 4;

  private static final long serialVersionUID = 1;

  private final int code;

  Failure(String message) {
    this(FAILED, message);
  }

  Failure(int code, String message) {
    super(message);
    this.code = code;
  }

  static Failure badInput(String message) {
    return new Failure(BAD_INPUT, message);
  }

  static int codeOf(Exception error) {
    if (error instanceof Failure failure) {
      return failure.code;
    } else if (error instanceof UnreachableException) {
      return UNREACHABLE;
    }
    return error instanceof BadFileException || error instanceof IllegalArgumentException
        ? BAD_INPUT
        : FAILED;
  }
}
