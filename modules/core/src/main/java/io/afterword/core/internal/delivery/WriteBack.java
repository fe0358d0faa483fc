package io.afterword.core.internal.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.RowGuard.Standing;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Captured.Remark;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Fingerprint;
import io.afterword.core.internal.model.Kind;
import io.afterword.core.internal.model.Result;
import io.afterword.core.internal.model.RowKey;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Authorship;
import io.afterword.core.internal.sql.ConnectionView;
import io.afterword.core.internal.sql.Fault;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.RunStore;
import io.afterword.core.internal.store.Stores;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The statements that end changes: fence, guard, effects, run rows. It leaves the deliveries as
 * they are, so that a transaction that fails can be repeated.
 */
final class WriteBack {
  private static final int STATEMENT_OVERHEAD = 64 * 1024;
  private static final Set<String> ENDS_TRANSACTION =
      Set.of("commit", "rollback", "setAutoCommit", "setTransactionIsolation");

  /** What a transaction did with one change. */
  sealed interface Verdict {}

  record Ended(RunStatus status) implements Verdict {}

  /** Its row, or the whole table, is not to be had just now. */
  record Blocked(String reason) implements Verdict {}

  record Moved() implements Verdict {}

  record Fenced() implements Verdict {}

  /** Carries what a handler's own SQL threw out of the transaction. */
  static final class WorkFailed extends RuntimeException {
    private static final long serialVersionUID = 1;

    WorkFailed(Throwable cause) {
      super(cause);
    }
  }

  private final Binding<?> binding;
  private final Definition definition;
  private final Facilities facilities;
  private final Stores stores;
  private final RowGuard guard;
  private final Images images;

  WriteBack(Binding<?> binding, Facilities facilities, RowGuard guard, Images images) {
    this.binding = binding;
    this.definition = binding.definition();
    this.facilities = facilities;
    this.stores = facilities.stores();
    this.guard = guard;
    this.images = images;
  }

  /** Returns a verdict for every change. A change with SQL of its own must come alone. */
  Map<Delivery, Verdict> apply(Session session, List<Delivery> batch) throws SQLException {
    Map<Delivery, Verdict> verdicts = new HashMap<>(2 * batch.size());
    fence(session, batch, verdicts);
    skipEnded(session, batch, verdicts);
    List<Delivery> open =
        batch.stream().filter(delivery -> !verdicts.containsKey(delivery)).toList();
    Map<Delivery, Standing> standings = lockRows(session, open, verdicts);

    List<Delivery> ending = new ArrayList<>(open.size());
    List<Delivery> effective = new ArrayList<>(open.size());
    List<Delivery> stale = new ArrayList<>();
    for (Delivery delivery : open) {
      Standing standing = standings.getOrDefault(delivery, Standing.CURRENT);
      if (standing == Standing.LOCKED) {
        verdicts.putIfAbsent(delivery, new Blocked("its row is locked"));
      } else if (standing == Standing.MOVED) {
        verdicts.put(delivery, new Moved());
      } else {
        boolean lands =
            standing == Standing.CURRENT
                && (update(delivery) == null || delivery.change.operation() != Operation.DELETE);
        verdicts.put(
            delivery,
            new Ended(
                lands || delivery.status == RunStatus.DEAD
                    ? delivery.status
                    : RunStatus.SUPERSEDED));
        ending.add(delivery);
        if (lands) {
          effective.add(delivery);
        }
        if (delivery.needsRecheck
            || (standing == Standing.STALE && delivery.status != RunStatus.DEAD)) {
          stale.add(delivery);
        }
      }
    }
    record(session, ending, verdicts);
    recheck(session, stale);
    updateColumns(session, effective);
    runWork(session, effective);
    return verdicts;
  }

  /** How long one statement of a handler's SQL may take. */
  Duration longestStatement() {
    return binding.settings().timeout();
  }

  /** The size of the statement that writes a result alone, with the driver's escapes. */
  long statementBytes(Result result) {
    long bytes = STATEMENT_OVERHEAD;
    for (int i = 0; i < result.columns().size(); i++) {
      String wire = requireNonNullElse(result.values().get(i), "");
      boolean binary =
          definition
              .table()
              .column(result.columns().get(i))
              .filter(column -> column.kind() == Kind.BINARY)
              .isPresent();
      for (byte b : binary ? HexFormat.of().parseHex(wire) : wire.getBytes(UTF_8)) {
        bytes += b == 0 || b == '\'' || b == '"' || b == '\\' ? 2 : 1;
      }
    }
    return bytes;
  }

  private void fence(Session session, List<Delivery> batch, Map<Delivery, Verdict> verdicts)
      throws SQLException {
    Set<Owner> owners = batch.stream().map(delivery -> delivery.owner).collect(toSet());
    Map<Long, Long> epochs =
        stores.mailboxes().fence(session, owners.stream().map(Owner::lane).collect(toSet()));
    Set<Owner> fenced = owners.stream().filter(owner -> !owner.holds(epochs)).collect(toSet());
    batch.stream()
        .filter(delivery -> fenced.contains(delivery.owner))
        .forEach(delivery -> verdicts.put(delivery, new Fenced()));
  }

  /** After an error, the commit may have happened all the same. */
  private void skipEnded(Session session, List<Delivery> batch, Map<Delivery, Verdict> verdicts)
      throws SQLException {
    for (Map.Entry<Long, List<Delivery>> lane :
        byLane(batch, delivery -> delivery.mayHaveRun && !verdicts.containsKey(delivery))
            .entrySet()) {
      Map<Long, RunStatus> statuses =
          stores.runs().statuses(session, lane.getKey(), seqs(lane.getValue()));
      List<Long> leftOver = new ArrayList<>();
      for (Delivery delivery : lane.getValue()) {
        RunStatus status = statuses.get(delivery.seq);
        if (status != null) {
          verdicts.put(delivery, new Ended(status));
          if (status != RunStatus.DEAD && delivery.stored) {
            leftOver.add(delivery.seq);
          }
        }
      }
      if (!leftOver.isEmpty()) {
        stores.waiting().delete(session, lane.getKey(), leftOver);
      }
    }
  }

  private Map<Delivery, Standing> lockRows(
      Session session, List<Delivery> open, Map<Delivery, Verdict> verdicts) throws SQLException {
    List<Delivery> guarded =
        open.stream()
            .filter(
                delivery ->
                    update(delivery) != null
                        || (delivery.work != null && Inspector.isOutOfOrder(definition, delivery)))
            .toList();
    Map<Delivery, Standing> standings = new HashMap<>(2 * guarded.size());
    try {
      List<Standing> found =
          guarded.isEmpty()
              ? List.of()
              : guard.check(session, guarded, definition.watch(), WriteBack::seen, true);
      for (int i = 0; i < guarded.size(); i++) {
        standings.put(guarded.get(i), found.get(i));
      }
    } catch (SQLException e) {
      Fault fault = stores.dialect().classify(e);
      if (guarded.size() < open.size() || (fault != Fault.LOCKED && fault != Fault.SCHEMA)) {
        throw e;
      }
      for (Delivery delivery : guarded) {
        standings.put(delivery, Standing.LOCKED);
        verdicts.put(delivery, new Blocked("its table cannot be read: " + e.getMessage()));
      }
    }
    return standings;
  }

  private void record(Session session, List<Delivery> ending, Map<Delivery, Verdict> verdicts)
      throws SQLException {
    long now = facilities.now();
    List<RunStore.Entry> runs = new ArrayList<>(ending.size());
    for (Delivery delivery : ending) {
      if (verdicts.get(delivery) instanceof Ended ended && !isNeedlessRecheck(delivery)) {
        runs.add(
            new RunStore.Entry(
                delivery.owner.lane(),
                delivery.seq,
                delivery.event,
                delivery.key.text(),
                delivery.change,
                now,
                ended.status(),
                delivery.attempts,
                delivery.summary));
      }
    }
    stores.runs().insert(session, runs);
    for (Map.Entry<Long, List<Delivery>> lane :
        byLane(ending, delivery -> delivery.stored && delivery.status != RunStatus.DEAD)
            .entrySet()) {
      stores.waiting().delete(session, lane.getKey(), seqs(lane.getValue()));
    }
    List<Delivery> dead =
        ending.stream().filter(delivery -> delivery.status == RunStatus.DEAD).toList();
    stores.waiting().insert(session, deadLetters(dead, false));
    stores.waiting().update(session, deadLetters(dead, true));
    stores
        .runs()
        .insertFailures(
            session, dead.stream().flatMap(delivery -> delivery.failure().stream()).toList());
  }

  /** A recheck that led to no call was never a change, and leaves no run. */
  static boolean isNeedlessRecheck(Delivery delivery) {
    return delivery.change.remark() == Remark.RECHECK
        && delivery.attempts == 0
        && delivery.status != RunStatus.DEAD;
  }

  private List<Parked> deadLetters(List<Delivery> dead, boolean stored) {
    return dead.stream()
        .filter(delivery -> delivery.stored == stored)
        .map(delivery -> images.parked(delivery, Parked.State.DEAD))
        .toList();
  }

  /** Queued behind any successor that the outbox has, a recheck finds out whether there was one. */
  private void recheck(Session session, List<Delivery> stale) throws SQLException {
    List<Delivery> orphans =
        stale.stream()
            .filter(delivery -> !delivery.hasSuccessor && delivery.change.origin() != Origin.REPLAY)
            .toList();
    long now = orphans.isEmpty() ? 0 : session.number("SELECT " + stores.dialect().now());
    List<Captured> rechecks = new ArrayList<>();
    for (Delivery delivery : orphans) {
      Captured old = delivery.change;
      rechecks.add(
          new Captured(
              0,
              now,
              old.operation(),
              old.origin(),
              Remark.RECHECK,
              images.currentLayout(),
              old.keyHash(),
              old.line(),
              0,
              old.outboxId(),
              old.priority(),
              depth(delivery),
              old.job(),
              old.size(),
              null,
              delivery.key.image()));
    }
    OutboxStore.insert(session, definition.lanes(), rechecks);
  }

  private void updateColumns(Session session, List<Delivery> effective) throws SQLException {
    record Shape(List<String> columns, int depth) {}
    record Rows(List<RowKey> keys, List<List<@Nullable String>> values) {}
    Map<Shape, Rows> statements = new LinkedHashMap<>();
    for (Delivery delivery : effective) {
      Result update = update(delivery);
      if (update != null) {
        Rows rows =
            statements.computeIfAbsent(
                new Shape(update.columns(), depth(delivery)),
                shape -> new Rows(new ArrayList<>(), new ArrayList<>()));
        rows.keys().add(delivery.target().key());
        rows.values().add(update.values());
      }
    }
    for (Map.Entry<Shape, Rows> statement : statements.entrySet()) {
      Authorship.declare(session, definition.lanes().trigger(), null, statement.getKey().depth());
      guard
          .rows()
          .update(
              session,
              statement.getKey().columns().stream().map(binding::writable).toList(),
              statement.getValue().keys(),
              statement.getValue().values());
    }
  }

  private void runWork(Session session, List<Delivery> effective) throws SQLException {
    for (Delivery delivery : effective) {
      SqlWork work = delivery.work;
      if (work != null) {
        Authorship.declare(
            session, definition.lanes().trigger(), delivery.target().keyHash(), depth(delivery));
        try {
          work.run(ConnectionView.of(session.connection(), WriteBack::forHandlers));
        } catch (Throwable e) {
          throw new WorkFailed(e);
        }
        String summary = work.summary();
        if (summary != null) {
          delivery.summary = Texts.line(summary);
          stores.runs().summarize(session, delivery.owner.lane(), delivery.seq, delivery.summary);
        }
      }
    }
  }

  private static ConnectionView.@Nullable Replacement forHandlers(Method method) {
    boolean toSavepoint = method.getName().equals("rollback") && method.getParameterCount() == 1;
    if (ENDS_TRANSACTION.contains(method.getName()) && !toSavepoint) {
      return () -> {
        throw new SQLException(
            "Outcome.transaction commits together with its run; remove the call of "
                + method.getName(),
            "25000",
            1);
      };
    }
    return method.getName().equals("close") ? () -> {} : null;
  }

  /** The columns to set: the handler's result or, for a dead letter, the mark on its row. */
  private static @Nullable Result update(Delivery delivery) {
    return delivery.status == RunStatus.DONE ? delivery.result : delivery.mark;
  }

  private static @Nullable Fingerprint seen(Delivery delivery) {
    Result update = update(delivery);
    return update == null ? delivery.seen : update.seen();
  }

  private static int depth(Delivery delivery) {
    return delivery.revived ? 1 : delivery.change.depth() + 1;
  }

  private static Map<Long, List<Delivery>> byLane(
      List<Delivery> deliveries, Predicate<Delivery> filter) {
    return deliveries.stream()
        .filter(filter)
        .collect(groupingBy(delivery -> delivery.owner.lane()));
  }

  private static List<Long> seqs(List<Delivery> deliveries) {
    return deliveries.stream().map(Delivery::seq).toList();
  }
}
