package io.afterword.core.internal.dialect;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Table;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads the live schema and the account's rights. */
public interface Catalog {
  Optional<Table> table(Session session, String name) throws SQLException;

  /** Whether one of our own tables exists. */
  default boolean exists(Session session, String table) throws SQLException {
    return table(session, table).isPresent();
  }

  /** The database triggers whose names start with {@code afterword_}. */
  List<Hook> hooks(Session session) throws SQLException;

  /** Those of them that are on these tables, which can be much cheaper to find. */
  default List<Hook> hooksOn(Session session, Collection<String> tables) throws SQLException {
    return hooks(session).stream().filter(hook -> tables.contains(hook.table())).toList();
  }

  /** A value that changes when these tables or our hooks do; empty if drift is not watched. */
  default Optional<String> checksum(Session session, Collection<String> tables)
      throws SQLException {
    return Optional.empty();
  }

  /** Whether a restore has begun that no engine has yet seen to be over. */
  default boolean hasOpenRestore(Session session) throws SQLException {
    return false;
  }

  /** Tells other engines of a restore that has left no sign for them. */
  default void openRestore(Session session) throws SQLException {}

  /** Records that the restore is over, so that later starts need not wait. */
  default void closeRestore(Session session) throws SQLException {}

  /** Costly, so asked only when there is a sign of a restore. */
  default RestoreProgress restoreProgress(Session session) throws SQLException {
    return new RestoreProgress("", false, true);
  }

  /** Reports what about the server would break capture or write-back. */
  default void checkServer(Session session, Consumer<String> problems) throws SQLException {}

  /** Reports what about the table or the account's rights on it would. */
  void checkTable(Session session, Definition definition, Consumer<String> problems)
      throws SQLException;

  /** Reports what keeps the account from creating our tables. */
  default void checkCanMigrate(Session session, Consumer<String> problems) throws SQLException {}

  /** Reports what keeps the account from creating triggers on the table. */
  default void checkCanInstall(Session session, Table table, Consumer<String> problems)
      throws SQLException {}

  /** Reports the same for the parent tables whose cascades the trigger must capture. */
  default void checkCanInstallOnParents(
      Session session, Definition definition, Consumer<String> problems) throws SQLException {}

  /**
   * A database trigger of ours.
   *
   * @param name in lower case
   * @param disturbed whether a hook on a parent table must be made again, because a user's trigger
   *     runs between it and its partner, or the table that they share is gone
   */
  record Hook(String name, String table, Definer definer, boolean disturbed) {
    /** Whether it is on the table where it must be to capture this table's changes. */
    public boolean isInPlace(Table captured) {
      return table.equals(ParentHooks.home(captured, name));
    }
  }

  /** The account whose rights a hook runs with. Writers fail if it is gone. */
  enum Definer {
    PRESENT,
    MISSING,
    /** Another account, which ours may not look up. */
    UNKNOWN;

    /** What to say of hooks whose definer is missing. */
    public static final String GONE =
        "the definer of its database triggers no longer exists, so writes fail";

    public boolean ownsAny(Collection<Hook> hooks) {
      return hooks.stream().anyMatch(hook -> hook.definer() == this);
    }
  }
}
