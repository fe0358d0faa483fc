package io.afterword.core.internal.guard;

import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.dialect.Ability;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;

/**
 * Finds rows that were replaced with no delete. The only trace of a TRUNCATE is a later insert at
 * the key, and to note each insert would double the cost of capture, so it is looked for among the
 * changes. TRUNCATE takes every row: one that is found in place shows that none was replaced since
 * its change, and later searches need look only at what the outbox has gained.
 */
final class Truncations {
  /** A search over more changes than this is too long to hold rows for. */
  private static final int LONG_SEARCH = 20_000;

  private static final int SHORT_SEARCH = 100;

  private final Definition definition;
  private final Stores stores;

  /** Outbox ids between which the table is known not to have been truncated. */
  private volatile Span known = new Span(0, 0);

  private record Span(long from, long to) {
    /** Where a search for the inserts above an id must begin. */
    long skip(long id) {
      return id < from ? id : Math.max(id, to);
    }
  }

  Truncations(Definition definition, Stores stores) {
    this.definition = definition;
    this.stores = stores;
  }

  /** The end of the outbox, which must be read before the rows; 0 if it is of no use. */
  long end(Session session) throws SQLException {
    return searchesOutbox() ? stores.outbox().end(session) : 0;
  }

  boolean isLongSearch(List<? extends Candidate> candidates, long end) {
    Span span = known;
    return candidates.stream()
        .anyMatch(
            each ->
                stores.outbox().changesBetween(span.skip(each.change().outboxId()), end)
                    > LONG_SEARCH);
  }

  /** The id above which the outbox must be searched for these changes, if that leaves little. */
  OptionalLong shortSearchFrom(List<? extends Candidate> candidates, long end) {
    long from =
        known.skip(candidates.stream().mapToLong(each -> each.change().outboxId()).min().orElse(0));
    return searchesOutbox()
            && stores.dialect().can(Ability.RANGES_IN_LISTS)
            && stores.outbox().changesBetween(from, end) <= SHORT_SEARCH
        ? OptionalLong.of(from)
        : OptionalLong.empty();
  }

  /** Marks as gone those of the cases whose row is another. */
  void find(Session session, List<Comparison> cases, long end, Silence silence)
      throws SQLException {
    if (cases.isEmpty() || !definition.fires(Operation.INSERT)) {
      return;
    }
    Span span = known;
    Replacements replacements = new Replacements(definition, stores);
    if (searchesOutbox() && !silence.holds(session)) {
      replacements.searchOutbox(
          session,
          cases.stream().map(each -> each.course.last().keyHash()).collect(toSet()),
          span.skip(earliest(cases, each -> each.change().outboxId())));
    }
    // Asked only now: a mailbox tells of a successor before it takes it out of the outbox.
    List<Comparison> unclear = cases.stream().filter(this::mayHaveLeftOutbox).toList();
    replacements.search(
        session,
        unclear.stream().map(each -> each.course).toList(),
        span.skip(earliest(unclear, Replacements::after)));
    long from = Long.MAX_VALUE;
    for (Comparison each : cases) {
      if (replacements.includes(each.candidate, each.course)) {
        each.standing = Standing.GONE;
      } else {
        from = Math.min(from, each.change.outboxId());
      }
    }
    if (searchesOutbox() && from <= end) {
      known =
          from <= span.to()
              ? new Span(Math.min(from, span.from()), Math.max(end, span.to()))
              : new Span(from, end);
    }
  }

  boolean searchesOutbox() {
    return definition.tracksRows() && !definition.notesEveryInsert();
  }

  /** Whether an insert at its key may be in the journal, parked or ended. */
  private boolean mayHaveLeftOutbox(Comparison each) {
    Captured change = each.change;
    boolean reordered = (change.orderGroup() == change.keyHash()) != (definition.orderBy() == null);
    return each.differs()
        || each.candidate.hasSuccessor()
        || each.candidate.isRetried()
        || reordered;
  }

  private static long earliest(List<Comparison> cases, ToLongFunction<Candidate> id) {
    return cases.stream()
        .mapToLong(each -> id.applyAsLong(each.candidate))
        .min()
        .orElse(Long.MAX_VALUE);
  }
}
