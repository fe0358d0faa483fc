package io.afterword.core.internal.jobs;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.List;

/** Where a job's changes come from. It can go on from any place that it has returned. */
public interface JobSource {
  /** The most bytes of images in one slice, roughly. */
  int SLICE_BYTES = 4 << 20;

  /** A job's changes go after all others, unless a live change is waiting behind one. */
  int PRIORITY = -1_000_000_001;

  /** What marks the changes of one slice: their job, and their time of capture. */
  record Stamp(long job, long time) {}

  /**
   * Some changes, perhaps none, and the place after them.
   *
   * @param prunedUntil the latest capture among the changes that the journal no longer has, or 0
   */
  record Slice(List<Captured> changes, List<String> place, boolean last, long prunedUntil) {}

  /** Reads about as many changes as are wanted, in statements of bounded length. */
  Slice next(Session session, List<String> place, int wanted, Stamp stamp) throws SQLException;
}
