package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.sql.WriteGuard;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Notices the two ways in which a database loses commits. After a failover, a crash or a physical
 * restore, another server process answers. After a logical restore, the {@link RestoreMarker} has
 * been inserted anew.
 */
final class PinnedGuard implements WriteGuard {
  /**
   * The only cheap way to the server's start time. It is 16 for each second of that, and creeps up
   * by 1 with each million calls.
   */
  private static final String STARTED = "(UUID_SHORT() >> 20)";

  private static final int MAX_CREEP = 7;
  private static final int NO_SUCH_TABLE = 1146;

  private final Consumer<StepBack> listener;
  private final AtomicReference<@Nullable StepBack> noticed = new AtomicReference<>();
  private volatile Reading pinned;

  private record Reading(boolean writable, long serverId, long started, long insertedAt) {}

  PinnedGuard(Session session, Consumer<StepBack> listener) throws SQLException {
    this.listener = listener;
    if (read(session).insertedAt() == 0) {
      RestoreMarker.insert(session);
    }
    pinned = read(session);
    if (!pinned.writable()) {
      throw new ReadOnly();
    } else if (RestoreMarker.isOpen(session)) {
      throw new StepBack(true);
    }
  }

  /** It allows less creep than {@link #check}, which thus gets to follow it in time. */
  @Override
  public String condition() {
    Reading known = pinned;
    return noticed.get() != null
        ? "FALSE"
        : "%s AND @@server_id = %s AND %s BETWEEN %s AND %s AND %s = %s"
            .formatted(
                PrimaryGuard.WRITABLE,
                known.serverId(),
                STARTED,
                known.started(),
                known.started() + MAX_CREEP / 2,
                RestoreMarker.INSERTED_AT,
                known.insertedAt());
  }

  @Override
  public void check(Session session) throws SQLException {
    if (noticed.get() == null) {
      compare(pinned, read(session));
    }
    StepBack first = noticed.get();
    if (first != null) {
      throw new StepBack(first.isRestore());
    }
  }

  @Override
  public WriteGuard pin(Session session, Consumer<StepBack> other) throws SQLException {
    return new PinnedGuard(session, other);
  }

  /** A read-only server says nothing about the primary, which may be as it was. */
  private void compare(Reading known, Reading found) throws ReadOnly {
    long creep = found.started() - known.started();
    boolean restore = found.insertedAt() != known.insertedAt();
    if (!found.writable()) {
      throw new ReadOnly();
    } else if (restore || found.serverId() != known.serverId() || creep < 0 || creep > MAX_CREEP) {
      StepBack stepBack = new StepBack(restore);
      if (noticed.compareAndSet(null, stepBack)) {
        listener.accept(stepBack);
      }
    } else if (creep > 0) {
      pinned = found;
    }
  }

  private static Reading read(Session session) throws SQLException {
    try {
      return read(session, RestoreMarker.INSERTED_AT);
    } catch (SQLException e) {
      if (e.getErrorCode() != NO_SUCH_TABLE) {
        throw e;
      }
      return read(session, "0");
    }
  }

  private static Reading read(Session session, String insertedAt) throws SQLException {
    return session
        .query(
            "SELECT %s, @@server_id, %s, %s".formatted(PrimaryGuard.WRITABLE, STARTED, insertedAt),
            row -> new Reading(row.getBoolean(1), row.getLong(2), row.getLong(3), row.getLong(4)))
        .get(0);
  }
}
