package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard;
import java.sql.SQLException;
import java.util.function.Consumer;

/** Refuses a read-only server, which would itself let an account with all rights through. */
class PrimaryGuard implements WriteGuard {
  /** As text, since later releases give the variable more values than two. */
  static final String WRITABLE = "CONCAT(@@read_only) IN ('0', 'OFF')";

  @Override
  public String condition() {
    return WRITABLE;
  }

  @Override
  public void check(Session session) throws SQLException {
    if (session.number("SELECT " + WRITABLE) == 0) {
      throw new ReadOnly();
    }
  }

  @Override
  public WriteGuard pin(Session session, Consumer<StepBack> listener) throws SQLException {
    return new PinnedGuard(session, listener);
  }
}
