package io.afterword.server.config;

import java.util.Collection;

/** Everything that is wrong with a configuration file, one problem a line. */
public final class BadFileException extends RuntimeException {
  private static final long serialVersionUID = 1;

  BadFileException(Collection<String> problems) {
    super(String.join("\n", problems));
  }
}
