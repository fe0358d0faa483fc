package io.afterword.core.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.afterword.core.DeadLetterAlert;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.mailbox.RunningTrigger;
import io.afterword.core.internal.store.AlertStore;
import io.afterword.core.internal.store.OwedAlert;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * Sends one trigger's alerts, on the node that leads the trigger. Each commit of dead letters
 * leaves a row in the alert table. This merges those rows, and removes the result once it is sent.
 */
final class AlertDelivery {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final Duration PAUSE = Duration.ofMillis(500);
  private static final int PAGE = 500;

  /** After so many, it may be the alert's own text that the service refuses. */
  private static final int TRIES_ALONE = 3;

  private final RunningTrigger trigger;
  private final DeadLetterAlert.Sender sender;
  private final Database database;
  private final Clock clock;
  private final Executor threads;
  private final Holdups holdups;
  private final AlertStore store;
  private @Nullable Sending sending;

  /** A sender may ignore its time-out, and must not be given a thread for each try. */
  private volatile boolean inSender;

  /** A call of the sender. The deadline is a {@link System#nanoTime}. */
  private record Sending(OwedAlert alert, Future<?> call, long deadline) {}

  AlertDelivery(
      RunningTrigger trigger, Database database, Clock clock, Executor threads, Holdups holdups) {
    this.trigger = trigger;
    this.sender = trigger.bound().trigger().alertSender().orElseThrow();
    this.database = database;
    this.clock = clock;
    this.threads = threads;
    this.holdups = holdups;
    this.store = new AlertStore(trigger.definition().mailboxIds());
  }

  /** Gives each its turn, and returns the pause before the next. */
  static Duration turn(List<AlertDelivery> all) throws SQLException {
    boolean more = false;
    for (AlertDelivery each : all) {
      more |= each.turn();
    }
    return more ? Duration.ZERO : PAUSE;
  }

  /** Returns whether there is more to do at once. */
  private boolean turn() throws SQLException {
    Sending current = sending;
    if (current != null && (current.call.isDone() || System.nanoTime() - current.deadline > 0)) {
      finish(current);
    }
    if (!trigger.leads()) {
      holdups.set(trigger.name(), Kind.ALERT, null);
      return false;
    }
    List<OwedAlert> rows = database.direct(session -> store.page(session, PAGE));
    List<OwedAlert> open = rows.stream().filter(row -> row.tries() == 0).toList();
    Optional<OwedAlert> merged = open.stream().reduce(OwedAlert::plus);
    if (open.size() > 1) {
      replace(open, merged.orElseThrow());
    }
    Optional<OwedAlert> next =
        rows.stream().filter(row -> row.tries() > 0).findFirst().or(() -> merged);
    long now = Micros.now(clock);
    if (sending == null
        && !inSender
        && next.filter(row -> row.letters() > 0 && row.dueAt() <= now).isPresent()) {
      OwedAlert due = next.orElseThrow();
      OwedAlert later = merged.filter(row -> row.letters() > 0).orElse(null);
      if (later != null && due.tries() >= TRIES_ALONE) {
        start(List.of(due, later), due.joinedBy(later), now);
      } else {
        start(List.of(due), due, now);
      }
    }
    return rows.size() == PAGE;
  }

  /** The try is stored first, so that no other node makes one until this has timed out. */
  private void start(List<OwedAlert> rows, OwedAlert owed, long now) throws SQLException {
    OwedAlert claimed = owed.tried(now + Micros.of(TIMEOUT));
    replace(rows, claimed);
    FutureTask<Boolean> call =
        new FutureTask<>(
            () -> {
              sender.send(describe(claimed));
              return true;
            });
    sending = new Sending(claimed, call, System.nanoTime() + TIMEOUT.toNanos());
    inSender = true;
    threads.execute(
        () -> {
          call.run();
          inSender = false;
        });
  }

  private void finish(Sending ended) throws SQLException {
    sending = null;
    String failure = failure(ended.call);
    long now = Micros.now(clock);
    OwedAlert alert = ended.alert;
    if (failure == null) {
      long nextAt = now + Micros.of(DeadLetterAlert.INTERVAL);
      replace(List.of(alert), new OwedAlert(0, 0, nextAt, OwedAlert.Letter.NONE));
    } else {
      Duration pause = Duration.ofSeconds(1L << Math.min(alert.tries() - 1, 6));
      replace(List.of(alert), alert.dueAt(now + Micros.of(pause)));
    }
    holdups.set(trigger.name(), Kind.ALERT, failure);
  }

  private @Nullable String failure(Future<?> call) {
    if (call.cancel(true)) {
      return "The call timed out after " + TIMEOUT.toSeconds() + " s";
    }
    try {
      call.get();
      return null;
    } catch (ExecutionException | InterruptedException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      holdups.traces().log("trigger " + trigger.name() + ": an alert was not delivered", cause);
      return Texts.describe(cause);
    }
  }

  private void replace(List<OwedAlert> old, OwedAlert next) throws SQLException {
    database.run(session -> store.replace(session, old, next));
  }

  private DeadLetterAlert describe(OwedAlert alert) {
    OwedAlert.Letter first = alert.first();
    // A change that is retried can die again, and that is another alert.
    String identity = first.changeId() + " " + first.failedAt();
    return new DeadLetterAlert(
        UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString(),
        trigger.name(),
        trigger.definition().table().name(),
        alert.letters(),
        first.changeId(),
        first.key(),
        first.operation(),
        first.error(),
        Micros.instant(first.failedAt()));
  }
}
