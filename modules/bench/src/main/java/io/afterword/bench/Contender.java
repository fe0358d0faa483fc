package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import java.io.Serializable;

/** A tool, set up to do the job of {@link Sums}. */
interface Contender extends Serializable {
  /**
   * The most workers for a peer that needs a thread for each call. On a small machine, more than a
   * thousand cost more processor time than they gain; try others with {@code -Dbench.threads} in
   * {@code JAVA_TOOL_OPTIONS}.
   */
  int MOST_THREADS = Integer.getInteger("bench.threads", 1_000);

  String name();

  /** Leaves rows 1 to {@code rows} in the table, with work pending for each. */
  void backlog(Sums sums, int rows) throws Exception;

  /** Starts working, with up to this many calls in flight. */
  AutoCloseable start(TestDatabase database, Adder adder, int concurrency) throws Exception;
}
