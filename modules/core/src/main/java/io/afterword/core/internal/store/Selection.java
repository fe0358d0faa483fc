package io.afterword.core.internal.store;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Json;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Filter;
import io.afterword.core.spi.shared.Texts;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A filter as it is stored and queried, with its key resolved. Times are microseconds.
 *
 * @param keys the spellings of one row's key
 */
public record Selection(
    long from,
    long to,
    List<String> keys,
    List<RunStatus> statuses,
    List<String> ids,
    @Nullable String error,
    @Nullable String errorPart) {
  private static final int MAX_IDS = 1000;
  private static final Instant EARLIEST = Instant.EPOCH;
  private static final Instant LATEST = Instant.parse("9999-01-01T00:00:00Z");

  /** The filter's key, if it has one, is turned into its spellings by the function. */
  public static Selection of(Filter filter, Function<List<Object>, Set<String>> spellings) {
    if (filter.ids().size() > MAX_IDS) {
      throw new IllegalArgumentException(
          "Expected at most " + MAX_IDS + " change ids, found " + filter.ids().size());
    }
    return new Selection(
        micros(filter.from(), 0),
        micros(filter.to(), Micros.NEVER),
        filter.key().isEmpty() ? List.of() : List.copyOf(spellings.apply(filter.key())),
        filter.statuses().stream().sorted().toList(),
        filter.ids().stream().map(String::strip).sorted().toList(),
        filter.error(),
        filter.errorContaining());
  }

  /** Everything of the rows with these keys, or with none of all rows. */
  public static Selection ofKeys(Collection<String> keys) {
    return new Selection(0, Micros.NEVER, List.copyOf(keys), List.of(), List.of(), null, null);
  }

  static Selection ofStatuses(Collection<RunStatus> statuses) {
    return new Selection(0, Micros.NEVER, List.of(), List.copyOf(statuses), List.of(), null, null);
  }

  /** An open end of a range reads as {@code open}, and a distant one stays within a long. */
  private static long micros(@Nullable Instant time, long open) {
    if (time == null) {
      return open;
    }
    return time.isBefore(EARLIEST) ? 0 : Micros.of(time.isAfter(LATEST) ? LATEST : time);
  }

  public static Selection parse(String json) {
    List<List<String>> parts = Json.readNested(json);
    List<String> head = parts.get(0);
    return new Selection(
        Long.parseLong(head.get(0)),
        Long.parseLong(head.get(1)),
        parts.get(1),
        parts.get(2).stream().map(RunStatus::valueOf).toList(),
        parts.get(3),
        head.get(2),
        head.get(3));
  }

  public String toJson() {
    return Json.write(List.of(Arrays.asList(from, to, error, errorPart), keys, statuses, ids));
  }

  /**
   * The time up to which its range has lost runs, given that of all pruning; 0 if it has lost none.
   */
  public long prunedUntil(long until) {
    return until >= from ? Math.min(until, to) : 0;
  }

  /** A condition for single runs. */
  String onRuns() {
    return condition("summary", statuses.isEmpty() ? "TRUE" : "status IN " + codes(statuses));
  }

  /** A condition for the packs that may have such a run. */
  String onPacks() {
    LongSummaryStatistics range =
        ids.stream().map(Selection::identity).mapToLong(Identity::outboxId).summaryStatistics();
    return (statuses.equals(List.of(RunStatus.DEAD))
            ? "FALSE"
            : keys.isEmpty() ? "TRUE" : KeyFilter.condition(keys))
        + (ids.isEmpty()
            ? ""
            : " AND first_outbox_id <= "
                + range.getMax()
                + " AND last_outbox_id >= "
                + range.getMin());
  }

  /** What {@link #onRuns} asks, of a run from a pack. */
  Predicate<StoredRun> test() {
    Set<Identity> identities = ids.stream().map(Selection::identity).collect(toSet());
    List<String> errors = error == null ? List.of() : List.of(error, Parked.keptError(error));
    String part = errorPart == null ? null : errorPart.toLowerCase(Locale.ROOT);
    return run ->
        (statuses.isEmpty() || statuses.contains(run.status()))
            && run.capturedAt() >= from
            && run.capturedAt() < to
            && (keys.isEmpty() || keys.contains(run.rowKey()))
            && (ids.isEmpty()
                || identities.contains(new Identity(run.outboxId(), run.capturedAt())))
            && (errors.isEmpty() || errors.contains(requireNonNullElse(run.summary(), "")))
            && (part == null
                || (run.summary() != null
                    && run.summary().toLowerCase(Locale.ROOT).contains(part)));
  }

  /** A condition for the waiting table. */
  String onDeadLetters() {
    boolean possible = statuses.isEmpty() || statuses.contains(RunStatus.DEAD);
    return condition("reason", possible ? "state = " + Codes.of(Parked.State.DEAD) : "FALSE");
  }

  static String codes(List<? extends Enum<?>> constants) {
    return Session.list(constants.stream().map(constant -> (long) Codes.of(constant)).toList());
  }

  public String describe() {
    StringJoiner text = new StringJoiner(", ").setEmptyValue("all changes");
    if (from > 0) {
      text.add("from " + Micros.instant(from));
    }
    if (to != Micros.NEVER) {
      text.add("before " + Micros.instant(to));
    }
    keys.stream().findFirst().ifPresent(key -> text.add("key " + key));
    if (!statuses.isEmpty()) {
      text.add("status " + statuses.stream().map(RunStatus::name).collect(joining(" or ")));
    }
    if (!ids.isEmpty()) {
      text.add(ids.size() + " chosen by id");
    }
    if (error != null || errorPart != null) {
      text.add("chosen by error");
    }
    return text.toString();
  }

  private String condition(String errorColumn, String first) {
    StringJoiner sql = new StringJoiner(" AND ").add(first);

    if (from > 0 || to != Micros.NEVER) {
      sql.add("captured_at >= " + from).add("captured_at < " + to);
    }
    if (!keys.isEmpty()) {
      sql.add("row_key IN " + Session.marks(keys.size()));
    }
    if (!ids.isEmpty()) {
      sql.add(ids.stream().map(id -> identity(id).sql()).collect(joining(" OR ", "(", ")")));
    }
    if (error != null) {
      sql.add("COALESCE(" + errorColumn + ", '') IN (?, ?)");
    }
    if (errorPart != null) {
      sql.add("POSITION(LOWER(?) IN LOWER(" + errorColumn + ")) > 0");
    }
    return sql.toString();
  }

  /** What to bind to either condition. */
  Object[] values() {
    String kept = error == null ? null : Parked.keptError(error);
    return Stream.concat(keys.stream(), Stream.of(error, kept, errorPart).filter(Objects::nonNull))
        .toArray();
  }

  private record Identity(long outboxId, long capturedAt) {
    String sql() {
      return "outbox_id = " + outboxId + " AND captured_at = " + capturedAt;
    }
  }

  /** Undoes {@code Captured#id}. */
  private static Identity identity(String id) {
    if (!id.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
      throw new IllegalArgumentException(
          "Expected a change id such as " + Captured.id(0, 1) + ", found " + Texts.cut(id, 50));
    }
    UUID uuid = UUID.fromString(id);
    long time = uuid.getMostSignificantBits();
    return new Identity(
        uuid.getLeastSignificantBits() & Long.MAX_VALUE, (time >>> 16) * 1000 + (time & 0xFFF));
  }
}
