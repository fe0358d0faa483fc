package io.afterword.acceptance;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/**
 * Applications that insert items and raise their versions by one, in small transactions, some of
 * which they roll back, and people who edit answers. Each has items of its own, so any lock error
 * is the engine's doing.
 */
public final class Writers implements AutoCloseable {
  private static final int COUNT = 4;
  private static final int HOT_ITEMS = 25;

  private final String url;
  private final int items;
  private final AtomicLong committed = new AtomicLong();
  private final AtomicInteger stamps = new AtomicInteger();
  private final ReadWriteLock underWay = new ReentrantReadWriteLock(true);
  private final List<String> failures = new CopyOnWriteArrayList<>();
  private final List<Thread> threads = new ArrayList<>();
  private volatile long allowed;
  private volatile double editRate;
  private volatile boolean stopped;
  private volatile boolean databaseMayDie;

  Writers(String url, long seed, int items) {
    this.url = url;
    this.items = items;
    for (int i = 0; i < COUNT; i++) {
      int writer = i;
      threads.add(
          new Thread(() -> write(writer, new Random(seed * COUNT + writer)), "writer-" + i));
    }
    threads.forEach(Thread::start);
  }

  /** Lets them write until about this many changes are committed in all. */
  public void allow(long changes) {
    allowed = Math.max(allowed, changes);
  }

  /** Lets them go on a little, if they have used up their allowance. */
  public void allowMore(long changes) {
    allow(committed.get() >= allowed ? committed.get() + changes : 0);
  }

  public long committed() {
    return committed.get();
  }

  /** The latest stamp that a transaction has taken. */
  int stamp() {
    return stamps.get();
  }

  /** After this share of the transactions, someone edits the answers of half of their items. */
  void edit(double rate) {
    editRate = rate;
  }

  /** Ends the allowance, and waits for the transactions that are under way. */
  void halt() {
    underWay.writeLock().lock();
    try {
      allowed = 0;
    } finally {
      underWay.writeLock().unlock();
    }
  }

  /** Forgets the commits that the database has lost. */
  void recount(long kept) {
    committed.set(kept);
  }

  /** From now on, a lost connection is not held against the engine. */
  public void expectDatabaseKills() {
    databaseMayDie = true;
  }

  List<String> failures() {
    return failures;
  }

  @Override
  public void close() throws InterruptedException {
    stopped = true;
    for (Thread thread : threads) {
      thread.join();
    }
  }

  private void write(int writer, Random random) {
    while (!stopped) {
      try (Connection connection = DriverManager.getConnection(url);
          Statement statement = connection.createStatement()) {
        connection.setAutoCommit(false);
        while (!stopped) {
          if (!transactIfAllowed(statement, writer, random)) {
            LockSupport.parkNanos(5_000_000);
          }
        }
      } catch (SQLException e) {
        if (!databaseMayDie || !String.valueOf(e.getSQLState()).startsWith("08")) {
          failures.add(e.toString());
        }
        LockSupport.parkNanos(50_000_000);
      }
    }
  }

  private boolean transactIfAllowed(Statement statement, int writer, Random random)
      throws SQLException {
    underWay.readLock().lock();
    try {
      boolean due = committed.get() < allowed;
      if (due) {
        transact(statement, pick(writer, random), random);
      }
      return due;
    } finally {
      underWay.readLock().unlock();
    }
  }

  private int[] pick(int writer, Random random) {
    IntSupplier own =
        () -> COUNT * random.nextInt(random.nextInt(50) == 0 ? HOT_ITEMS : items / COUNT) + writer;
    return IntStream.generate(own).limit(1 + random.nextInt(20)).distinct().toArray();
  }

  /** A version that is rolled back is negative, so the call log would show it. */
  private void transact(Statement statement, int[] ids, Random random) throws SQLException {
    boolean keep = random.nextInt(20) > 0;
    int stamp = stamps.incrementAndGet();
    statement.execute(
        "INSERT INTO items (id, version, stamp) VALUES %s ON DUPLICATE KEY UPDATE version = %s, stamp = %s"
            .formatted(
                Arrays.stream(ids)
                    .mapToObj(id -> "(" + id + (keep ? ", 1, " : ", -1, ") + stamp + ")")
                    .collect(joining(",")),
                keep ? "version + 1" : "-1",
                stamp));
    statement.execute("INSERT INTO commits VALUES (" + stamp + ")");
    statement.execute(keep ? "COMMIT" : "ROLLBACK");
    committed.addAndGet(keep ? ids.length : 0);
    if (keep && random.nextDouble() < editRate) {
      // One row at a time: a list can turn into a scan, which locks the other writers' rows.
      for (int i = 0; i < ids.length; i += 2) {
        statement.execute(
            "UPDATE items SET answer = -version WHERE NOT answer <=> -version AND id = " + ids[i]);
      }
      statement.execute("COMMIT");
    }
  }
}
