package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import java.io.Serializable;

/** A tool, set up to do the job of {@link Sums}. */
interface Contender extends Serializable {
  String name();

  /** Leaves rows 1 to {@code rows} in the table, with work pending for each. */
  void backlog(Sums sums, int rows) throws Exception;

  /** Starts working, with up to this many calls in flight. */
  AutoCloseable start(TestDatabase database, Adder adder, int concurrency) throws Exception;
}
