package io.afterword.core.internal.retention;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.change.MailboxState.Progress;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.mailbox.RunningTrigger;
import io.afterword.core.internal.store.ScatteredRuns;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Merges the runs of settled batches into full packs, a few blocks a turn. It keeps nothing in the
 * database, so it goes on after any interruption. Release 0.1 left every run single.
 */
public final class Packer {
  private static final Duration IDLE = Duration.ofSeconds(1);
  private static final Duration WORKING = Duration.ofMillis(5);

  /** By then the batches that had ended have settled. */
  private static final long SETTLING_NANOS = Duration.ofSeconds(3).toNanos();

  /** Runs that cannot be packed make a search slow, and the next one then waits for longer. */
  private static final int REST_PER_SEARCH = 20;

  private static final long TURN_NANOS = Duration.ofMillis(20).toNanos();

  private final Stores stores;
  private final Deque<Passes> triggers = new ArrayDeque<>();

  public Packer(Stores stores, List<? extends RunningTrigger> running) {
    this.stores = stores;
    running.forEach(trigger -> triggers.add(new Passes(trigger)));
  }

  public Duration turn() throws SQLException {
    for (int i = 0; i < triggers.size(); i++) {
      Passes next = triggers.removeFirst();
      triggers.addLast(next);
      if (next.step()) {
        return WORKING;
      }
    }
    return IDLE;
  }

  /** One trigger's passes through its mailboxes' runs. */
  private final class Passes {
    private final RunningTrigger trigger;
    private final Deque<Long> remaining = new ArrayDeque<>();
    private final Deque<Long> blocks = new ArrayDeque<>();
    private Set<Long> mailboxIds = Set.of();
    private Map<Long, Progress> progress = Map.of();
    private long endings;
    private long startNanos;
    private long searchNanos;

    /** Where the search of the first remaining mailbox goes on; -1 once it is over. */
    private long reached;

    Passes(RunningTrigger trigger) {
      this.trigger = trigger;
    }

    /** Tells whether it did anything. */
    boolean step() throws SQLException {
      if (remaining.isEmpty()) {
        plan();
      }
      if (remaining.isEmpty() || System.nanoTime() - startNanos < 0) {
        return false;
      } else if (progress.isEmpty()) {
        progress =
            stores
                .database()
                .direct(session -> stores.mailboxes().progress(session, List.copyOf(remaining)));
        remaining.removeIf(id -> firstOpenSeq(id) < ScatteredRuns.BLOCK);
      }
      for (long began = System.nanoTime();
          !remaining.isEmpty() && System.nanoTime() - began < TURN_NANOS; ) {
        advance(new ScatteredRuns(stores.dialect(), remaining.element()));
      }
      return true;
    }

    private long firstOpenSeq(long mailboxId) {
      return requireNonNull(progress.get(mailboxId)).firstOpenSeq();
    }

    private void plan() {
      Set<Long> here = trigger.mailboxesHere();
      long ended = trigger.tally().endings().sum();
      if (ended - endings >= ScatteredRuns.BLOCK || !mailboxIds.containsAll(here)) {
        endings = ended;
        mailboxIds = here;
        remaining.addAll(here);
        progress = Map.of();
        startNanos = System.nanoTime() + Math.max(SETTLING_NANOS, REST_PER_SEARCH * searchNanos);
        searchNanos = 0;
      }
    }

    private void advance(ScatteredRuns runs) throws SQLException {
      if (!blocks.isEmpty()) {
        merge(runs, blocks.remove());
      } else if (reached < 0 || !trigger.mailboxesHere().contains(runs.mailboxId())) {
        remaining.remove();
        reached = 0;
      } else {
        long began = System.nanoTime();
        long below = firstOpenSeq(runs.mailboxId());
        ScatteredRuns.Found found =
            stores.database().administer(session -> runs.find(session, reached, below));
        searchNanos += found.reached() == 0 ? System.nanoTime() - began : 0;
        blocks.addAll(found.blocks());
        reached = found.reached() == 0 ? -1 : found.reached();
      }
    }

    /** A block that an operator is changing is left to the next pass. */
    private void merge(ScatteredRuns runs, long block) throws SQLException {
      try {
        stores.database().run(session -> runs.merge(session, block));
      } catch (SQLException e) {
        if (stores.dialect().classify(e) != Fault.LOCKED) {
          throw e;
        }
      }
    }
  }
}
