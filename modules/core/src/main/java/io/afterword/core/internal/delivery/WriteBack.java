package io.afterword.core.internal.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.RowGuard.Standing;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Result;
import io.afterword.core.internal.model.RowKey;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Authorship;
import io.afterword.core.internal.sql.ConnectionView;
import io.afterword.core.internal.sql.Fault;
import io.afterword.core.internal.sql.Session;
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
  private final RowLocks locks;
  private final Rechecks rechecks;

  WriteBack(Binding<?> binding, Facilities facilities, RowGuard guard, Images images) {
    this.binding = binding;
    this.definition = binding.definition();
    this.facilities = facilities;
    this.stores = facilities.stores();
    this.guard = guard;
    this.images = images;
    this.locks = new RowLocks(binding, guard, stores.runs());
    this.rechecks = new Rechecks(definition, stores, images);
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
                && (delivery.update() == null || delivery.change.operation() != Operation.DELETE);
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
    rechecks.queue(session, stale);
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
              .filter(column -> column.kind().isBytes())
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

  /** The standing of each change that is not current. */
  private Map<Delivery, Standing> lockRows(
      Session session, List<Delivery> open, Map<Delivery, Verdict> verdicts) throws SQLException {
    List<Delivery> guarded = open.stream().filter(locks::concerns).toList();
    try {
      return locks.take(session, guarded);
    } catch (SQLException e) {
      Fault fault = stores.dialect().classify(e);
      if (guarded.size() < open.size() || (fault != Fault.LOCKED && fault != Fault.SCHEMA)) {
        throw e;
      }
      guarded.forEach(
          each -> verdicts.put(each, new Blocked("its table cannot be read: " + e.getMessage())));
      return guarded.stream().collect(toMap(each -> each, each -> Standing.LOCKED));
    }
  }

  private void record(Session session, List<Delivery> ending, Map<Delivery, Verdict> verdicts)
      throws SQLException {
    long now = facilities.now();
    List<RunStore.Entry> runs = new ArrayList<>(ending.size());
    for (Delivery delivery : ending) {
      if (verdicts.get(delivery) instanceof Ended ended && !Rechecks.isNeedless(delivery)) {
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
                delivery.summary,
                ended.status() == RunStatus.DONE && delivery.result != null
                    ? delivery.result.excerpt()
                    : null));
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

  private List<Parked> deadLetters(List<Delivery> dead, boolean stored) {
    return dead.stream()
        .filter(delivery -> delivery.stored == stored)
        .map(delivery -> images.parked(delivery, Parked.State.DEAD))
        .toList();
  }

  private void updateColumns(Session session, List<Delivery> effective) throws SQLException {
    record Shape(List<String> columns, int depth) {}
    record Rows(List<RowKey> keys, List<List<@Nullable String>> values) {}
    Map<Shape, Rows> statements = new LinkedHashMap<>();
    for (Delivery delivery : effective) {
      Result update = delivery.update();
      if (update != null) {
        Rows rows =
            statements.computeIfAbsent(
                new Shape(update.columns(), delivery.depthOfEffects()),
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
            session,
            definition.lanes().trigger(),
            delivery.target().keyHash(),
            delivery.depthOfEffects());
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
