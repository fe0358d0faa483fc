package io.afterword.core.internal.writeback;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.guard.Candidate;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.store.MailboxOwner;
import io.afterword.core.internal.store.OwedAlert;
import io.afterword.core.internal.store.StoredRun;
import org.jspecify.annotations.Nullable;

/**
 * A change with its ending, as one try of a write-back is given it.
 *
 * @param stored whether it has a row in the waiting table
 * @param mayHaveRun whether an earlier try may have committed
 * @param leavesRun false for a look at the current row that came to nothing
 * @param steps what its calls have stored
 * @param ruling what was found out about its row before the call, if anything
 * @param letter its row in the waiting table, if it is dead
 */
public record FinishedChange(
    MailboxOwner owner,
    long seq,
    long event,
    boolean stored,
    int attempts,
    boolean mayHaveRun,
    boolean leavesRun,
    StepLog steps,
    Candidate candidate,
    @Nullable Ruling ruling,
    Ending ending,
    @Nullable WaitingEntry letter) {
  /** How many write-backs in a row will have led to whatever this one fires. */
  int depthOfEffects() {
    return candidate.isRetried() ? 1 : candidate.change().depth() + 1;
  }

  OwedAlert.Letter asLetter(long now) {
    return new OwedAlert.Letter(
        candidate.change().id(),
        candidate.key().text(),
        candidate.change().operation(),
        requireNonNullElse(ending.summary(), ""),
        now);
  }

  StoredRun run(Verdict.Ended verdict, long now) {
    Result written = ending instanceof Ending.Done ? verdict.update() : null;
    return StoredRun.of(
        owner.mailboxId(),
        seq,
        event,
        candidate.key().text(),
        candidate.change(),
        now,
        verdict.status(),
        attempts,
        verdict.summary(),
        written == null ? null : written.excerpt());
  }
}
