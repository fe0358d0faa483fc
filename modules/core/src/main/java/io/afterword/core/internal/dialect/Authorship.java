package io.afterword.core.internal.dialect;

import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Session variables by which a write-back tells the hooks that it is the writer. */
public final class Authorship {
  public static final String TRIGGER = "@afterword_trigger";

  /** The key hash of the row that must not fire; NULL for every row of the trigger's table. */
  public static final String ROW = "@afterword_row";

  public static final String DEPTH = "@afterword_depth";
  public static final String CLEAR = TRIGGER + "=NULL, " + ROW + "=NULL, " + DEPTH + "=NULL";

  private Authorship() {}

  /** Holds until the session's transaction is closed. */
  public static void declare(Session session, int trigger, @Nullable Long keyHash, int depth)
      throws SQLException {
    // H2's SET takes one variable only.
    session.execute(
        "SELECT " + TRIGGER + " := " + trigger + ", " + ROW + " := " + keyHash + ", " + DEPTH
            + " := " + depth);
  }
}
