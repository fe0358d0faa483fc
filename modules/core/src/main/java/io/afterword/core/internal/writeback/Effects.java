package io.afterword.core.internal.writeback;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.afterword.SqlWork;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.jdbc.ConnectionView;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.trigger.BoundTrigger;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Carries out what outcomes ask for in the user's tables: column updates, and a handler's own SQL.
 */
record Effects(BoundTrigger<?> bound, TableRows rows) {
  private static final int STATEMENT_OVERHEAD = 64 * 1024;

  private static final Set<String> ENDS_TRANSACTION =
      Set.of("commit", "rollback", "setAutoCommit", "setTransactionIsolation");

  /**
   * @param place that of its change
   * @param depth that of the changes that it fires
   */
  record Update(RowKey key, long keyHash, long place, Result result, int depth) {}

  /** The size of the statement that writes a result alone, with the driver's escapes. */
  long statementBytes(Result result) {
    long bytes = STATEMENT_OVERHEAD;
    for (int i = 0; i < result.columns().size(); i++) {
      String wire = requireNonNullElse(result.values().get(i), "");
      Optional<Column> column = bound.definition().table().column(result.columns().get(i));
      boolean binary = column.isPresent() && column.get().kind().isBytes();
      for (byte b : binary ? HexFormat.of().parseHex(wire) : wire.getBytes(UTF_8)) {
        bytes += b == 0 || b == '\'' || b == '"' || b == '\\' ? 2 : 1;
      }
    }
    return bytes;
  }

  /**
   * A statement sets each row once. But a row that has moved can have a result from each of its
   * order groups, and these are written in turn.
   */
  void updateColumns(Session session, List<Update> updates) throws SQLException {
    Map<Long, Update> earliest = new LinkedHashMap<>(2 * updates.size());
    List<Update> later = new ArrayList<>(0);
    for (Update update : updates) {
      Update other = earliest.putIfAbsent(update.keyHash(), update);
      if (other != null) {
        later.add(
            other.place() <= update.place() ? update : earliest.put(update.keyHash(), update));
      }
    }
    updateOnce(session, earliest.values());
    if (!later.isEmpty()) {
      updateColumns(session, later);
    }
  }

  private void updateOnce(Session session, Collection<Update> updates) throws SQLException {
    record Shape(List<String> columns, int depth) {}
    record Rows(List<RowKey> keys, List<List<@Nullable String>> values) {}
    Map<Shape, Rows> statements = new LinkedHashMap<>();
    for (Update update : updates) {
      Rows same =
          statements.computeIfAbsent(
              new Shape(update.result().columns(), update.depth()),
              shape -> new Rows(new ArrayList<>(), new ArrayList<>()));
      same.keys().add(update.key());
      same.values().add(update.result().values());
    }
    for (Map.Entry<Shape, Rows> statement : statements.entrySet()) {
      rows.update(
          session,
          statement.getKey().columns().stream().map(bound::writable).toList(),
          statement.getValue().keys(),
          statement.getValue().values(),
          statement.getKey().depth());
    }
  }

  /** Runs a handler's SQL, which cannot end the transaction. */
  void runWork(Session session, FinishedChange change, @Nullable Ruling ruling, SqlWork work)
      throws SQLException {
    long keyHash = ruling == null ? change.candidate().change().keyHash() : ruling.keyHash();
    rows.declareAuthor(session, keyHash, change.depthOfEffects());
    try {
      work.run(ConnectionView.of(session.connection(), (method, unused) -> forHandlers(method)));
    } catch (Throwable e) {
      throw new WriteBack.WorkFailed(e);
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
}
