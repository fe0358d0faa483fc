package io.afterword.core.operations;

import static java.util.Objects.requireNonNull;

import io.afterword.core.RunStatus;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses runs, dead letters, or the changes to replay. All of its parts must match; a null or
 * empty part matches anything. Start from {@link #all}; each method returns a changed copy.
 *
 * @param from the earliest time of capture
 * @param to the time of capture from which changes are left out
 * @param key a row's key, as {@link io.afterword.core.Operations} describes it
 * @param ids idempotency keys
 * @param error the whole summary or last error
 * @param errorContaining a part of it, in any letter case
 */
public record Filter(
    @Nullable Instant from,
    @Nullable Instant to,
    List<Object> key,
    Set<RunStatus> statuses,
    Set<String> ids,
    @Nullable String error,
    @Nullable String errorContaining) {
  public Filter {
    if (from != null && to != null && from.isAfter(to)) {
      throw new IllegalArgumentException(
          "Expected a time range that starts before it ends, found " + from + " to " + to);
    }
    key = List.copyOf(key);
    statuses = Set.copyOf(statuses);
    ids = Set.copyOf(ids);
  }

  public static Filter all() {
    return new Filter(null, null, List.of(), Set.of(), Set.of(), null, null);
  }

  public Filter from(@Nullable Instant from) {
    return new Filter(from, to, key, statuses, ids, error, errorContaining);
  }

  public Filter to(@Nullable Instant to) {
    return new Filter(from, to, key, statuses, ids, error, errorContaining);
  }

  public Filter key(Object... key) {
    return new Filter(from, to, List.of(key), statuses, ids, error, errorContaining);
  }

  public Filter status(RunStatus... statuses) {
    return new Filter(from, to, key, Set.copyOf(List.of(statuses)), ids, error, errorContaining);
  }

  /** Refuses an empty list, which would otherwise choose everything. */
  public Filter id(String... ids) {
    if (ids.length == 0) {
      throw new IllegalArgumentException("Expected at least one change id, found none");
    }
    return new Filter(from, to, key, statuses, Set.copyOf(List.of(ids)), error, errorContaining);
  }

  public Filter error(String error) {
    return new Filter(from, to, key, statuses, ids, requireNonNull(error), errorContaining);
  }

  public Filter errorContaining(String part) {
    return new Filter(from, to, key, statuses, ids, error, requireNonNull(part));
  }
}
