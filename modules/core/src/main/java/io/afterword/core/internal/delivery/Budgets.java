package io.afterword.core.internal.delivery;

import io.afterword.core.internal.limit.Budget;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** What the triggers of one engine compete for. Each method opens accounts for one of them. */
public final class Budgets {
  /** Loaded values and replies are each copied a few times on their way to the database. */
  private static final int HEAP_PER_BUDGET = 32;

  private static final int STARTERS_PER_BUDGET = 4;
  private static final long SMALL_REPLY_BYTES = 128 * 1024;
  private static final long QUICK_NANOS = Duration.ofMillis(250).toNanos();

  private final Budget statements;
  private final Budget transactions;
  private final Budget calls;
  private final Budget values;
  private final Budget smallReplies;
  private final Budget largeReplies;
  private final Budget blocked;
  private final Semaphore suspects = new Semaphore(CrashGuard.GROUP);
  private final Queue<Use> uses = new ConcurrentLinkedQueue<>();

  private record Use(String trigger, String resource, Budget.Account account) {}

  /**
   * One trigger's accounts of bytes. Small replies never queue behind large ones.
   *
   * @param blocked takes over the claims of changes whose write-back must wait
   * @param suspects the places for the calls of changes that may have killed the JVM
   */
  public record Accounts(
      Budget.Account values,
      Budget.Account smallReplies,
      Budget.Account largeReplies,
      Budget.Account blocked,
      Semaphore suspects) {
    Budget.Account replies(long bytes) {
      return bytes <= SMALL_REPLY_BYTES ? smallReplies : largeReplies;
    }
  }

  /** Handlers' SQL leaves one connection for the engine's own statements. */
  public Budgets(int connections, int handlerSlots, long heapBytes) {
    long bytes = heapBytes / HEAP_PER_BUDGET;
    statements = new Budget(connections, 1);
    transactions = new Budget(connections - 1, 1);
    calls = new Budget(handlerSlots, 1);
    values = new Budget(bytes, bytes / STARTERS_PER_BUDGET);
    smallReplies = new Budget(bytes, bytes / STARTERS_PER_BUDGET);
    largeReplies = new Budget(bytes, bytes / STARTERS_PER_BUDGET);
    blocked = new Budget(bytes, bytes / STARTERS_PER_BUDGET);
  }

  /** One trigger's share of the threads that hold connections. */
  public JdbcThreads share(String trigger, JdbcThreads all) {
    return new JdbcThreads(
        within(open(statements, trigger, "connections"), all.statements()),
        within(open(transactions, trigger, "connections for handlers' SQL"), all.transactions()),
        all.openWork());
  }

  public Accounts accounts(String trigger) {
    return new Accounts(
        open(values, trigger, "memory for large values"),
        open(smallReplies, trigger, "memory for small replies"),
        open(largeReplies, trigger, "memory for large replies"),
        blocked.open(),
        suspects);
  }

  /** For one service's calls in flight. */
  public Budget.Account slots() {
    return calls.open();
  }

  /** What a trigger has long got nothing of; null if there is no such thing. */
  public @Nullable String shortage(String trigger, Dispatcher dispatcher) {
    return dispatcher.isStarved()
        ? "handlerSlots"
        : uses.stream()
            .filter(use -> use.trigger().equals(trigger) && use.account().isStarved())
            .map(Use::resource)
            .findFirst()
            .orElse(null);
  }

  private Budget.Account open(Budget budget, String trigger, String resource) {
    Budget.Account account = budget.open();
    uses.add(new Use(trigger, resource, account));
    return account;
  }

  private static Executor within(Budget.Account account, Executor threads) {
    return task -> account.claim(1, claim -> threads.execute(() -> run(task, account, claim)));
  }

  private static void run(Runnable task, Budget.Account account, Budget.Claim claim) {
    long began = System.nanoTime();
    try {
      task.run();
    } finally {
      account.setQuick(System.nanoTime() - began < QUICK_NANOS);
      claim.release();
    }
  }
}
