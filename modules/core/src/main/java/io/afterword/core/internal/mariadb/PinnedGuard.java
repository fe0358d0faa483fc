package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.jdbc.Commit;
import io.afterword.core.internal.jdbc.LatestCommits;
import io.afterword.core.internal.jdbc.LatestCommits.Proof;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard.StepBack.Sign;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Notices that a database has lost commits. After a failover, a crash or a physical restore,
 * another server process answers. After a logical restore, the {@link RestoreMarker} has been
 * inserted anew, or one of the {@code LatestCommits} is missing.
 */
final class PinnedGuard extends PrimaryGuard {
  /**
   * The only cheap way to the server's start time. It is 16 for each second of that, and creeps up
   * by 1 with each million calls.
   */
  private static final String STARTED = "(UUID_SHORT() >> 20)";

  private static final int MAX_CREEP = 7;

  private final Consumer<StepBack> listener;
  private final AtomicReference<@Nullable StepBack> noticed = new AtomicReference<>();
  private final LatestCommits commits = new LatestCommits();

  /** SQL for whether our tables have a later version than they had at first. */
  private final String migrated;

  private volatile Reading pinned;

  private record Reading(
      boolean writable, long serverId, long started, long insertedAt, boolean proven) {
    static Reading of(ResultSet row) throws SQLException {
      return new Reading(
          row.getBoolean(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getBoolean(5));
    }
  }

  PinnedGuard(Session session, Consumer<StepBack> listener) throws SQLException {
    this.listener = listener;
    long version =
        Errors.unless(
            Set.of(Errors.NO_SUCH_TABLE),
            () -> session.number("SELECT MAX(version) FROM afterword_migration"),
            0L);
    migrated = "EXISTS (SELECT 1 FROM afterword_migration WHERE version > " + version + ")";
    if (read(session, "TRUE").insertedAt() == 0) {
      RestoreMarker.insert(session);
    }
    pinned = read(session, "TRUE");
    if (!pinned.writable()) {
      throw new ReadOnly();
    } else if (RestoreMarker.isOpen(session)) {
      throw new StepBack(Sign.NEW_MARKER);
    }
  }

  /** It allows less creep than {@link #check}, which thus gets to follow it in time. */
  @Override
  public String condition() {
    Reading known = pinned;
    if (noticed.get() != null) {
      return "FALSE";
    }
    String started =
        "%s BETWEEN %s AND %s".formatted(STARTED, known.started, known.started + MAX_CREEP / 2);
    return "%s AND @@server_id = %s AND %s AND %s = %s"
        .formatted(WRITABLE, known.serverId, started, RestoreMarker.INSERTED_AT, known.insertedAt);
  }

  @Override
  public Proof proof() {
    return unmigrated(commits.proof());
  }

  private Proof unmigrated(Proof proof) {
    return new Proof(proof.sql() + " AND NOT " + migrated, proof.found());
  }

  @Override
  public void committed(Commit commit) {
    commits.add(commit);
  }

  @Override
  public void check(Session session) throws SQLException {
    if (noticed.get() == null) {
      Proof proof = proof();
      Reading found = read(session, proof.sql());
      if (!found.proven()) {
        proof = unmigrated(commits.wholeProof());
        found = read(session, proof.sql());
      }
      if (!found.proven() && read(session, migrated).proven()) {
        notice(Sign.NEWER_FORMAT);
      }
      compare(pinned, found);
      proof.found().run();
    }
    StepBack first = noticed.get();
    if (first != null) {
      throw new StepBack(first.sign());
    }
  }

  /** A read-only server says nothing about the primary, which may be as it was. */
  private void compare(Reading known, Reading found) throws ReadOnly {
    long creep = found.started() - known.started();
    if (!found.writable()) {
      throw new ReadOnly();
    } else if (found.insertedAt() != known.insertedAt()) {
      notice(Sign.NEW_MARKER);
    } else if (found.serverId() != known.serverId() || creep < 0 || creep > MAX_CREEP) {
      notice(Sign.OTHER_SERVER);
    } else if (!found.proven()) {
      notice(Sign.MISSING_COMMIT);
    } else if (creep > 0) {
      pinned = found;
    }
  }

  private void notice(Sign sign) {
    StepBack stepBack = new StepBack(sign);
    if (noticed.compareAndSet(null, stepBack)) {
      listener.accept(stepBack);
    }
  }

  /** A table that is missing has lost its rows. */
  private static Reading read(Session session, String proof) throws SQLException {
    for (String asked : List.of(proof, "FALSE")) {
      try {
        return read(session, RestoreMarker.INSERTED_AT, asked);
      } catch (SQLException e) {
        if (e.getErrorCode() != Errors.NO_SUCH_TABLE) {
          throw e;
        }
      }
    }
    return read(session, "0", "FALSE");
  }

  private static Reading read(Session session, String insertedAt, String proof)
      throws SQLException {
    String sql =
        "SELECT %s, @@server_id, %s, %s, %s".formatted(WRITABLE, STARTED, insertedAt, proof);
    return session.one(sql, Reading::of);
  }
}
