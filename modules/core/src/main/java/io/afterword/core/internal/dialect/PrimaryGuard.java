package io.afterword.core.internal.dialect;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard;
import java.sql.SQLException;
import java.util.function.Consumer;

/** Refuses a read-only server, which would itself let an account with all rights through. */
public class PrimaryGuard implements WriteGuard {
  final ServerSigns signs;

  public PrimaryGuard(ServerSigns signs) {
    this.signs = signs;
  }

  @Override
  public String condition() {
    return signs.writable();
  }

  @Override
  public void check(Session session) throws SQLException {
    if (!session.one("SELECT " + signs.writable(), row -> row.getBoolean(1))) {
      throw new ReadOnly();
    }
  }

  @Override
  public WriteGuard pin(Session session, Consumer<StepBack> listener) throws SQLException {
    return new PinnedGuard(signs, session, listener);
  }
}
