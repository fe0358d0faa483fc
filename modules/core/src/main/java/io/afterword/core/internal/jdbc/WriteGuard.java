package io.afterword.core.internal.jdbc;

import java.sql.SQLException;
import java.util.function.Consumer;

/**
 * Decides whether a connection may be written to. Every {@link Session} of a {@code Database} asks
 * it before its first write.
 */
public interface WriteGuard {
  /** Allows everything. */
  WriteGuard NONE = new WriteGuard() {};

  /**
   * SQL for a statement that is made anyway. If it and the {@link #proof} are true, {@link #check}
   * would pass.
   */
  default String condition() {
    return "TRUE";
  }

  /** That the database still has what was {@link #committed}. */
  default LatestCommits.Proof proof() {
    return LatestCommits.Proof.NONE;
  }

  /** Only a pinned guard remembers. */
  default void committed(Commit commit) {}

  /** Throws {@link ReadOnly} or {@link StepBack} unless the session may write. */
  default void check(Session session) throws SQLException {}

  /**
   * A guard that also refuses, for good, once the database may lack something that is committed
   * from now on. The listener is told once, and must not block.
   */
  default WriteGuard pin(Session session, Consumer<StepBack> listener) throws SQLException {
    return this;
  }

  /** The server is read-only, even if it would let this account write. */
  final class ReadOnly extends SQLException {
    private static final long serialVersionUID = 1;

    public ReadOnly() {
      super("the server is read-only (read_only is ON), as a replica is until it is promoted");
    }
  }

  /** The database may have gone back, so nothing that was read from it before can be trusted. */
  final class StepBack extends SQLException {
    private static final long serialVersionUID = 1;

    /** What showed it. */
    public enum Sign {
      OTHER_SERVER(
          "may have gone back, as its server has restarted or another has taken its place"),
      NEW_MARKER("went back, as a dump has replaced its tables"),
      MISSING_COMMIT("went back, as it lacks something that this engine had committed"),
      NEWER_FORMAT("was migrated by a later release");

      private final String text;

      Sign(String text) {
        this.text = text;
      }
    }

    private final Sign sign;

    public StepBack(Sign sign) {
      super("the database " + sign.text);
      this.sign = sign;
    }

    public Sign sign() {
      return sign;
    }
  }
}
