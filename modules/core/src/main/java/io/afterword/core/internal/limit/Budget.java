package io.afterword.core.internal.limit;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An amount of one resource, shared among accounts so that none can take it all.
 *
 * <p>An account that holds something gets more only if that leaves a starter for each idle account,
 * or else as much as it then holds itself. What comes free goes to the account that holds least.
 * Accounts that hold nothing are served in order, and nobody overtakes them.
 */
public final class Budget {
  private static final long PATIENCE_NANOS = Duration.ofSeconds(5).toNanos();

  private final long capacity;
  private final long starter;
  private final Set<Account> waiting = new LinkedHashSet<>();
  private long free;
  private int idle;

  /**
   * The starter is what an account needs to make progress. An account's first claim counts as no
   * more than that, so that a claim of any size is granted in the end.
   */
  public Budget(long capacity, long starter) {
    this.capacity = capacity;
    this.starter = starter;
    this.free = capacity;
  }

  public synchronized Account open() {
    idle++;
    return new Account();
  }

  private record Request(long amount, Consumer<Claim> receiver) {}

  /** One trigger's, or one service's, use of the budget. Its claims are granted in order. */
  public final class Account {
    private final Queue<Request> requests = new ArrayDeque<>();
    private long held;
    private long movedAt;
    private volatile boolean quick;

    private Account() {}

    public long capacity() {
      return capacity;
    }

    /** An account whose claims come back quickly need leave only one starter. */
    public void setQuick(boolean quick) {
      this.quick = quick;
    }

    /** Null if it would have to wait. */
    public @Nullable Claim tryClaim(long amount) {
      synchronized (Budget.this) {
        return requests.isEmpty() && firstEmpty() == null && fits(amount) ? take(amount) : null;
      }
    }

    /** The receiver runs now, or on the thread that makes room, so it must not block. */
    public void claim(long amount, Consumer<Claim> receiver) {
      Claim claim;
      synchronized (Budget.this) {
        claim = tryClaim(amount);
        if (claim == null) {
          movedAt = requests.isEmpty() ? System.nanoTime() : movedAt;
          requests.add(new Request(amount, receiver));
          waiting.add(this);
          return;
        }
      }
      receiver.accept(claim);
    }

    public boolean isIdle() {
      synchronized (Budget.this) {
        return held == 0;
      }
    }

    /** Whether it has waited for long, and held nothing meanwhile. */
    public boolean isStarved() {
      synchronized (Budget.this) {
        return held == 0 && !requests.isEmpty() && System.nanoTime() - movedAt >= PATIENCE_NANOS;
      }
    }

    private boolean fits(long amount) {
      long reserve = Math.min(held + amount, starter * (quick ? Math.min(1, idle) : idle));
      return charge(amount) <= free - (held == 0 ? 0 : reserve);
    }

    private long charge(long amount) {
      return Math.max(1, held == 0 ? Math.min(amount, starter) : amount);
    }

    private Claim take(long amount) {
      Claim claim = new Claim(this, charge(amount));
      add(claim.amount);
      return claim;
    }

    private void add(long amount) {
      idle -= held == 0 ? 1 : 0;
      movedAt = requests.isEmpty() ? movedAt : System.nanoTime();
      held += amount;
      free -= amount;
      idle += held == 0 ? 1 : 0;
    }
  }

  /** A granted amount, which is released once. */
  public final class Claim {
    private final Account account;
    private final long amount;

    private Claim(Account account, long amount) {
      this.account = account;
      this.amount = amount;
    }

    public void release() {
      List<Runnable> grants = new ArrayList<>(0);
      synchronized (Budget.this) {
        account.add(-amount);
        for (Account next = next(); next != null; next = next()) {
          Request request = next.requests.remove();
          Claim claim = next.take(request.amount());
          grants.add(() -> request.receiver().accept(claim));
          // To the back, so that accounts that hold the same take turns.
          waiting.remove(next);
          if (!next.requests.isEmpty()) {
            waiting.add(next);
          }
        }
      }
      grants.forEach(Runnable::run);
    }
  }

  private @Nullable Account firstEmpty() {
    for (Account account : waiting) {
      if (account.held == 0) {
        return account;
      }
    }
    return null;
  }

  private @Nullable Account next() {
    Account empty = firstEmpty();
    if (empty != null) {
      return empty.fits(empty.requests.element().amount()) ? empty : null;
    }
    Account least = null;
    for (Account account : waiting) {
      if ((least == null || account.held < least.held)
          && account.fits(account.requests.element().amount())) {
        least = account;
      }
    }
    return least;
  }
}
