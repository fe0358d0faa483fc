package io.afterword.acceptance;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** What can be done to the system. {@link Strikes} does it. */
enum Fault {
  KILL_ENGINE,
  KILL_DATABASE,
  CUT_CONNECTIONS,
  LOSE_COMMIT_REPLY,
  CUT_BEFORE_COMMIT,
  LOSE_JOURNAL_WRITE,
  FAIL_OVER,
  RESTORE_DUMP,
  DEPLOY,
  WITHDRAW_DEPLOYMENT,
  ALTER_TABLE,
  EDIT_RESULTS,
  REFUSE_ROWS,
  STALL_SERVICE,
  INTERIM_REPLIES,
  HUGE_REPLIES;

  /** Every kind in turn, in a seeded order. */
  static List<Fault> schedule(int count, long seed) {
    List<Fault> faults =
        new ArrayList<>(
            IntStream.range(0, count).mapToObj(i -> values()[i % values().length]).toList());
    Collections.shuffle(faults, new Random(seed));
    return faults;
  }
}
