package io.afterword.core.internal.store;

import io.afterword.core.internal.jdbc.Session;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.Optional;

/** The keys that sign callback tokens, one for each trigger. */
public final class SecretStore {
  private static final int BYTES = 32;

  public Optional<byte[]> find(Session session, int trigger) throws SQLException {
    String sql = "SELECT secret FROM afterword_secret WHERE trigger_id = ?";
    return session.first(sql, row -> row.getBytes(1), trigger);
  }

  /** In a session whose statements each commit. */
  public byte[] findOrMake(Session session, int trigger) throws SQLException {
    Optional<byte[]> found = find(session, trigger);
    if (found.isPresent()) {
      return found.get();
    }
    byte[] secret = new byte[BYTES];
    new SecureRandom().nextBytes(secret);
    try {
      session.update("INSERT INTO afterword_secret VALUES (?, ?)", trigger, secret);
      return secret;
    } catch (SQLException e) {
      return find(session, trigger).orElseThrow(() -> e); // Another node may have come first.
    }
  }
}
