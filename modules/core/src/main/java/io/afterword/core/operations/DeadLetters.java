package io.afterword.core.operations;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Changes that failed for good. Those that act on a filter return how many they acted on. */
public interface DeadLetters {

  /**
   * A page of dead letters, latest first.
   *
   * @param cursor null for the first page
   */
  Page<DeadLetter> list(String trigger, Filter filter, @Nullable String cursor, int size);

  /** The dead letter with this idempotency key. */
  Optional<DeadLetter> find(String trigger, String id);

  long count(String trigger, Filter filter);

  /** The most common last errors, commonest first. {@link Filter#error(String)} chooses one. */
  List<ErrorGroup> byError(String trigger, int size);

  /**
   * Makes dead letters pending again, with the same idempotency key and all their attempts. One
   * that has kept its result is written back without a call. One whose effect, such as a
   * transaction, would run after later changes of its row is kept, and its error then says so.
   */
  long retry(String trigger, Filter filter);

  /**
   * As {@link #retry}, but drops kept results, so that the handler is called for each. A letter
   * with no step reads its lookups again.
   */
  long retryWithCall(String trigger, Filter filter);

  /** As {@link #retry}, but also runs the effects that later changes of their rows have passed. */
  long retryLate(String trigger, Filter filter);

  /** Throws dead letters away. Their runs stay, as discarded. */
  long discard(String trigger, Filter filter);

  /** The dead letters that have one last error, and when the first and last were captured. */
  record ErrorGroup(String error, long count, Instant first, Instant last) {}
}
