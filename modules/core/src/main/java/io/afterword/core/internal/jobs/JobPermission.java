package io.afterword.core.internal.jobs;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.operations.Job;
import java.sql.SQLException;

/** Which jobs a trigger accepts. It is asked when a job is made, and again when it begins. */
public record JobPermission(Stores stores, Declaration declaration) {

  /** After a gap in capture, any trigger may be given the rows that have never had a run. */
  public void check(Job.Kind kind, boolean dryRun, String condition) throws SQLException {
    if (declaration.has(Declaration.Option.REPEATABLE)) {
      return;
    }
    if (kind != Job.Kind.BACKFILL || dryRun || !stores.database().direct(this::hasGaps)) {
      throw new AfterwordException(
          "Trigger %s is not repeatable, so it refuses replays and dry runs, and backfills except after a gap in capture; set repeatable if its handler is safe to call again for old data"
              .formatted(declaration.name()));
    }
    if (condition.isBlank() && stores.database().direct(this::hasLostRuns)) {
      throw new AfterwordException(
          "Trigger %s is not repeatable, and some of its runs have been pruned or forgotten, or are from before its key was altered, so they cannot show which rows were handled; give the backfill a condition that leaves those rows out"
              .formatted(declaration.name()));
    }
  }

  private boolean hasGaps(Session session) throws SQLException {
    return !stores.triggers().gaps(session, declaration.mailboxIds().trigger()).isEmpty();
  }

  private boolean hasLostRuns(Session session) throws SQLException {
    MailboxIds mailboxIds = declaration.mailboxIds();
    return stores.runs().prunedUntil(session, mailboxIds) != 0
        || stores.rowRuns(mailboxIds).anyWithoutKey(session)
        || stores.notes().hasBeenRehashed(session, mailboxIds.trigger());
  }
}
