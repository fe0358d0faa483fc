package io.afterword.core.internal.store;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.operations.Holdup.Kind;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds why changes are in the waiting table, by the reasons stored with them. */
public record WaitingCauses(Dialect dialect) {
  /** Begins the reason of a change that its service refused. */
  public static final String UNAVAILABLE = "unavailable: ";

  /** Begins the reason of a change that met a lock, or whose table cannot be read. */
  public static final String BLOCKED = "blocked: ";

  /** The holdups that last for as long as a waiting row has them. */
  public static final List<Kind> KINDS =
      List.of(Kind.UNAVAILABLE, Kind.FAILING, Kind.BLOCKED, Kind.DEAD_LETTERS);

  /** The cause of the change that is due last, or of the latest dead letter. */
  public Optional<String> latest(Session session, Collection<Long> mailboxIds, Kind kind)
      throws SQLException {
    String prefix =
        Map.of(Kind.UNAVAILABLE, UNAVAILABLE, Kind.BLOCKED, BLOCKED).getOrDefault(kind, "");
    String condition =
        kind == Kind.FAILING
            ? "attempts > 0 AND reason NOT LIKE '%s%%' AND reason NOT LIKE '%s%%'"
                .formatted(UNAVAILABLE, BLOCKED)
            : "reason LIKE '" + prefix + "%'";
    Parked.State state = kind == Kind.DEAD_LETTERS ? Parked.State.DEAD : Parked.State.FIRST;
    String one =
        "(SELECT due_at, reason FROM afterword_waiting {index afterword_waiting_due} WHERE lane = %s AND state = %s AND %s ORDER BY lane DESC, state DESC, due_at DESC LIMIT 1)";
    String sql =
        mailboxIds.stream()
            .map(id -> dialect.statement(one, id, state, condition))
            .collect(joining(" UNION ALL "));
    return session.query(sql, row -> Map.entry(row.getLong(1), row.getString(2))).stream()
        .max(Map.Entry.comparingByKey())
        .map(latest -> latest.getValue().substring(prefix.length()));
  }
}
