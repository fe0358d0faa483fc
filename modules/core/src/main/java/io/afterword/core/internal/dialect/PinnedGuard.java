package io.afterword.core.internal.dialect;

import io.afterword.core.internal.jdbc.Commit;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.LatestCommits;
import io.afterword.core.internal.jdbc.LatestCommits.Proof;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard.StepBack.Sign;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Notices that a database has lost commits. After a failover, a crash or a physical restore,
 * another server process answers. After a logical restore, the marker has been inserted anew, or
 * one of the {@code LatestCommits} is missing.
 */
final class PinnedGuard extends PrimaryGuard {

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

  PinnedGuard(ServerSigns signs, Session session, Consumer<StepBack> listener) throws SQLException {
    super(signs);
    this.listener = listener;
    migrated = signs.version() + " > " + version(session);
    signs.prepare(session, read(session, "TRUE").insertedAt() != 0);
    pinned = read(session, "TRUE");
    if (!pinned.writable()) {
      throw new ReadOnly();
    } else if (signs.isRestoring(session)) {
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
        "%s BETWEEN %s AND %s"
            .formatted(signs.started(), known.started, known.started + signs.maxCreep() / 2);
    return "%s AND %s = %s AND %s AND %s = %s"
        .formatted(
            signs.writable(),
            signs.server(),
            known.serverId,
            started,
            signs.marker(),
            known.insertedAt);
  }

  @Override
  public Proof proof() {
    return unmigrated(commits.proof());
  }

  private Proof unmigrated(Proof proof) {
    return new Proof(proof.sql() + " AND (" + migrated + ") IS NOT TRUE", proof.found());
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
    } else if (found.serverId() != known.serverId() || creep < 0 || creep > signs.maxCreep()) {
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
  private Reading read(Session session, String proof) throws SQLException {
    for (String asked : List.of(proof, "FALSE")) {
      try {
        return read(session, signs.marker(), asked);
      } catch (SQLException e) {
        if (!Fault.isMissingTable(e)) {
          throw e;
        }
      }
    }
    return read(session, "0", "FALSE");
  }

  private Reading read(Session session, String insertedAt, String proof) throws SQLException {
    String sql =
        "SELECT %s, %s, %s, %s, %s"
            .formatted(signs.writable(), signs.server(), signs.started(), insertedAt, proof);
    return session.one(sql, Reading::of);
  }

  private long version(Session session) throws SQLException {
    try {
      return session.number("SELECT " + signs.version());
    } catch (SQLException e) {
      if (!Fault.isMissingTable(e)) {
        throw e;
      }
      return 0;
    }
  }
}
