package io.afterword.core.internal.store;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Codes;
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
    String prefix = kind == Kind.UNAVAILABLE ? UNAVAILABLE : kind == Kind.BLOCKED ? BLOCKED : "";
    String condition =
        kind == Kind.FAILING
            ? "attempts > 0 AND reason NOT LIKE '%s%%' AND reason NOT LIKE '%s%%'"
                .formatted(UNAVAILABLE, BLOCKED)
            : "reason LIKE '" + prefix + "%'";
    int state = Codes.of(kind == Kind.DEAD_LETTERS ? Parked.State.DEAD : Parked.State.FIRST);

    return session
        .query(
            mailboxIds.stream()
                .map(
                    mailboxId ->
                        dialect.statement(
                            "(SELECT due_at, reason FROM afterword_waiting {index afterword_waiting_due} WHERE lane = %s AND state = %s AND %s ORDER BY lane DESC, state DESC, due_at DESC LIMIT 1)",
                            mailboxId, state, condition))
                .collect(joining(" UNION ALL ")),
            row -> Map.entry(row.getLong(1), row.getString(2).substring(prefix.length())))
        .stream()
        .max(Map.Entry.comparingByKey())
        .map(Map.Entry::getValue);
  }
}
