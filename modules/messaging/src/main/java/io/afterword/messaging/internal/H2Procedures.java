package io.afterword.messaging.internal;

import java.sql.SQLFeatureNotSupportedException;

/** Stands in on H2 for the procedures that the other databases have. */
public final class H2Procedures {
  private H2Procedures() {}

  @SuppressWarnings("DoNotCallSuggester") // H2 calls it.
  public static void send(String... arguments) throws SQLFeatureNotSupportedException {
    throw new SQLFeatureNotSupportedException(
        "Sending from SQL needs MariaDB or PostgreSQL, and this is H2; send from Java with Queues.send");
  }
}
