package io.afterword.core.internal.delivery;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Micros;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The handlers' transactions that run one after another in one commit. It takes in more for a
 * moment. If one of them then keeps the others waiting, the connection is aborted: that is the only
 * way to free their locks while its code runs.
 */
final class SharedCommit<T> {
  private static final long INTAKE_NANOS = Duration.ofMillis(50).toNanos();
  private static final long LIMIT_MICROS = Micros.of(Sharing.SLOW);
  private static final Logger LOG = LoggerFactory.getLogger(SharedCommit.class);

  private final Pipeline<?> pipeline;
  private final Sharing sharing;
  private final Supplier<@Nullable T> waiting;
  private final Consumer<T> again;
  private final List<T> members = new ArrayList<>();
  private @Nullable Connection connection;
  private boolean isCut;

  /** Runs one member's SQL. */
  interface Step<T> {
    void run(T member) throws SQLException;
  }

  /** Rolls back what is left of a commit that was cut. */
  static final class Cut extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /**
   * @param waiting gives a further member, or null
   * @param again takes back a member whose work has been undone
   */
  SharedCommit(
      Pipeline<?> pipeline,
      Sharing sharing,
      T first,
      Supplier<@Nullable T> waiting,
      Consumer<T> again) {
    this.pipeline = pipeline;
    this.sharing = sharing;
    this.waiting = waiting;
    this.again = again;
    members.add(first);
  }

  /** Those that have begun. After a cut, only the one that was slow is left. */
  synchronized List<T> members() {
    return List.copyOf(members);
  }

  synchronized boolean isCut() {
    return isCut;
  }

  void run(Session session, Step<T> step) throws SQLException {
    long began = System.nanoTime();
    int most = sharing.members();
    try {
      for (T next = members.get(0); next != null; ) {
        long start = System.nanoTime();
        try {
          step.run(next);
        } finally {
          sharing.ran(System.nanoTime() - start);
        }
        next = admit(session, System.nanoTime() - began < INTAKE_NANOS, most);
      }
    } finally {
      synchronized (this) {
        connection = null; // It is about to be another's.
      }
    }
  }

  private synchronized @Nullable T admit(Session session, boolean inTime, int most) {
    if (isCut) {
      throw new Cut();
    } else if (members.size() >= most) {
      sharing.filled();
    }
    T next = inTime && members.size() < most ? waiting.get() : null;
    connection = next == null ? null : session.connection();
    if (next != null) {
      members.add(next);
      if (members.size() == 2) {
        pipeline.timing().after(LIMIT_MICROS, this::checkTime);
      }
    }
    return next;
  }

  /** Aborting blocks, so it is not done on the timer's thread. */
  private synchronized void checkTime() {
    if (connection != null) {
      pipeline.dispatcher.handlers.execute(this::cut);
    }
  }

  private synchronized void cut() {
    if (connection != null) {
      isCut = true;
      sharing.cut();
      try {
        connection.abort(Runnable::run);
      } catch (SQLException e) {
        LOG.debug(
            "A connection could not be aborted, and keeps its locks until its handler returns", e);
      }
      List<T> others = members.subList(0, members.size() - 1);
      others.forEach(again);
      others.clear();
    }
  }
}
