package io.afterword.core.internal.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.guard.FreshChanges;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.guard.RetryOrder;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Result;
import io.afterword.core.internal.model.RowKey;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Authorship;
import io.afterword.core.internal.sql.ConnectionView;
import io.afterword.core.internal.sql.Fault;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.sql.TableRows;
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

  record Ended(RunStatus status, @Nullable String summary) implements Verdict {}

  /** Its row, or the whole table, is not to be had just now. */
  record Blocked(String reason) implements Verdict {}

  /** A change that ends, with the columns that it sets and where; null if it sets none. */
  private record Ending(
      Delivery delivery, Ended verdict, @Nullable Result update, @Nullable Ruling ruling) {}

  record Fenced() implements Verdict {}

  /** Its transaction would run after later changes of its row. */
  record TooLate() implements Verdict {}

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
  private final ResultGuard guard;
  private final Images images;
  private final TableRows rows;
  private final FreshChanges freshChanges;

  WriteBack(Binding<?> binding, Facilities facilities, ResultGuard guard, Images images) {
    this.binding = binding;
    this.definition = binding.definition();
    this.facilities = facilities;
    this.stores = facilities.stores();
    this.guard = guard;
    this.images = images;
    this.rows = stores.dialect().rows(definition);
    this.freshChanges = new FreshChanges(definition, stores);
  }

  /** Returns a verdict for every change. A change with SQL of its own must come alone. */
  Map<Delivery, Verdict> apply(Session session, List<Delivery> batch) throws SQLException {
    Map<Delivery, Verdict> verdicts = new HashMap<>(2 * batch.size());
    fence(session, batch, verdicts);
    skipEnded(session, batch, verdicts);
    Delivery alone = batch.get(0);
    if (verdicts.isEmpty()
        && alone.work != null
        && alone.revival == Parked.Revival.IN_ORDER
        && new RetryOrder(definition, stores).of(session, batch).get(0) != RetryOrder.Passed.NO) {
      return Map.of(alone, new TooLate());
    }
    Map<Delivery, Ruling> rulings = judge(session, batch, verdicts);

    List<Ending> endings = new ArrayList<>(batch.size());
    List<FreshChanges.Cause> stale = new ArrayList<>();
    for (Delivery delivery : batch) {
      Ruling ruling = rulings.getOrDefault(delivery, delivery.ruling);
      if (ruling != null && ruling.standing() == Standing.LOCKED) {
        verdicts.put(delivery, new Blocked("its row is locked"));
      } else if (!verdicts.containsKey(delivery)) {
        Ending ending = ending(delivery, ruling);
        endings.add(ending);
        verdicts.put(delivery, ending.verdict());
        if (ruling != null
            && ruling.standing() == Standing.CHANGED
            && !delivery.hasSuccessor
            && ending.verdict().status() == RunStatus.SUPERSEDED) {
          stale.add(new FreshChanges.Cause(delivery, ruling, delivery.depthOfEffects()));
        }
      }
    }
    record(session, endings);
    freshChanges.queue(session, stale);
    updateColumns(session, endings);
    SqlWork work = alone.work;
    if (work != null && !endings.isEmpty()) {
      verdicts.put(alone, runWork(session, endings.get(0), work));
    }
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
          verdicts.put(delivery, new Ended(status, delivery.summary));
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

  /** Locks the rows that are to be written, and rules on each. */
  private Map<Delivery, Ruling> judge(
      Session session, List<Delivery> batch, Map<Delivery, Verdict> verdicts) throws SQLException {
    List<Delivery> judged =
        batch.stream()
            .filter(each -> !verdicts.containsKey(each) && each.update() != null)
            .toList();
    Map<Delivery, Ruling> byDelivery = new HashMap<>(2 * judged.size());
    try {
      List<Ruling> rulings = guard.judge(session, judged, true);
      for (int i = 0; i < judged.size(); i++) {
        byDelivery.put(judged.get(i), rulings.get(i));
      }
    } catch (SQLException e) {
      Fault fault = stores.dialect().classify(e);
      if (judged.size() + verdicts.size() < batch.size()
          || (fault != Fault.LOCKED && fault != Fault.SCHEMA)) {
        throw e;
      }
      judged.forEach(
          each -> verdicts.put(each, new Blocked("its table cannot be read: " + e.getMessage())));
    }
    return byDelivery;
  }

  /** A transaction and a dead letter end as they are, whatever becomes of their columns. */
  private Ending ending(Delivery delivery, @Nullable Ruling ruling) {
    Result update = delivery.update();
    if (update == null || ruling == null) {
      return new Ending(delivery, new Ended(delivery.status, delivery.summary), null, ruling);
    } else if (ruling.standing() != Standing.CURRENT
        || delivery.change.operation() == Operation.DELETE) {
      boolean superseded = delivery.status == RunStatus.DONE && delivery.work == null;
      return new Ending(
          delivery,
          new Ended(superseded ? RunStatus.SUPERSEDED : delivery.status, delivery.summary),
          null,
          ruling);
    }
    List<String> left = ruling.left(update);
    String summary =
        delivery.status == RunStatus.DONE ? summary(left, delivery.summary) : delivery.summary;
    if (!left.isEmpty()) {
      // The counter is raised only together with a column.
      boolean any =
          update.columns().stream()
              .anyMatch(column -> !left.contains(column) && !binding.isCounter(column));
      update = update.only(column -> any && !left.contains(column));
    }
    return new Ending(delivery, new Ended(delivery.status, summary), update, ruling);
  }

  private static @Nullable String summary(List<String> left, @Nullable String own) {
    return left.isEmpty()
        ? own
        : Texts.line(
            "Kept the edit of " + String.join(", ", left) + (own == null ? "" : "; " + own));
  }

  private void record(Session session, List<Ending> endings) throws SQLException {
    long now = facilities.now();
    List<RunStore.Entry> runs = new ArrayList<>(endings.size());
    for (Ending ending : endings) {
      Delivery delivery = ending.delivery();
      Ended ended = ending.verdict();
      Result written =
          ended.status() == RunStatus.DONE && delivery.work == null ? ending.update() : null;
      if (delivery.leavesRun()) {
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
                ended.summary(),
                written == null ? null : written.excerpt()));
      }
    }
    stores.runs().insert(session, runs);
    List<Delivery> ended = endings.stream().map(Ending::delivery).toList();
    for (Map.Entry<Long, List<Delivery>> lane :
        byLane(ended, delivery -> delivery.stored && delivery.status != RunStatus.DEAD)
            .entrySet()) {
      stores.waiting().delete(session, lane.getKey(), seqs(lane.getValue()));
    }
    List<Delivery> dead =
        ended.stream().filter(delivery -> delivery.status == RunStatus.DEAD).toList();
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

  private void updateColumns(Session session, List<Ending> endings) throws SQLException {
    record Shape(List<String> columns, int depth) {}
    record Rows(List<RowKey> keys, List<List<@Nullable String>> values) {}
    Map<Shape, Rows> statements = new LinkedHashMap<>();
    for (Ending ending : endings) {
      Result update = ending.update();
      if (update != null && !update.columns().isEmpty()) {
        Rows same =
            statements.computeIfAbsent(
                new Shape(update.columns(), ending.delivery().depthOfEffects()),
                shape -> new Rows(new ArrayList<>(), new ArrayList<>()));
        same.keys().add(requireNonNull(ending.ruling()).key());
        same.values().add(update.values());
      }
    }
    for (Map.Entry<Shape, Rows> statement : statements.entrySet()) {
      Authorship.declare(session, definition.lanes().trigger(), null, statement.getKey().depth());
      rows.update(
          session,
          statement.getKey().columns().stream().map(binding::writable).toList(),
          statement.getValue().keys(),
          statement.getValue().values());
    }
  }

  private Ended runWork(Session session, Ending ending, SqlWork work) throws SQLException {
    Delivery delivery = ending.delivery();
    Ruling ruling = ending.ruling();
    Authorship.declare(
        session,
        definition.lanes().trigger(),
        ruling == null ? delivery.change.keyHash() : ruling.keyHash(),
        delivery.depthOfEffects());
    try {
      work.run(ConnectionView.of(session.connection(), WriteBack::forHandlers));
    } catch (Throwable e) {
      throw new WorkFailed(e);
    }
    String own = work.summary();
    if (own == null) {
      return ending.verdict();
    }
    List<String> left =
        ruling == null || delivery.result == null || ending.update() == null
            ? List.of()
            : ruling.left(delivery.result);
    String summary = requireNonNull(summary(left, Texts.line(own)));
    stores.runs().summarize(session, delivery.owner.lane(), delivery.seq, summary);
    return new Ended(RunStatus.DONE, summary);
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
