package io.afterword.core;

import static java.time.Duration.ofMinutes;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.internal.jdbc.Session;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Priorities, ordering keys and busy rows. */
class OrderingTest extends OnEachDatabase {
  private final Hold hold = new Hold();

  @Test
  void anUrgentChangeOvertakesTheWholeBacklogButNotItsOwnRow() {
    int backlog = kind == Db.MARIADB ? 100_000 : 5000;
    TriggerSettings settings = settings().priority("NEW.b").concurrency(1).rate(1, ofMinutes(1));
    start(sums().handle(this::add), settings);
    insertRange(1, backlog);
    engine.drain(PATIENCE.multipliedBy(2));
    insert(0, -1, 5);
    db.execute("UPDATE sums SET a = -2, b = 9 WHERE id = ?", backlog);
    for (int call = 0; call < 3; call++) {
      advance(ofMinutes(2));
    }
    assertThat(seen("a").subList(1, 4))
        .containsExactlyInAnyOrder((long) backlog, -2L, -1L)
        .containsSubsequence((long) backlog, -2L);
  }

  @Test
  void aBacklogOfOnePriorityIsNotSortedUntilAnUrgentChangeJoinsIt() {
    TriggerSettings settings = settings().mailboxes(1).priority("NEW.b").concurrency(1);
    builder().settings(settings).trigger(sums().handle(this::add)).install();
    insertRange(1, 6000);
    AtomicLong parkedAtFirstCall = new AtomicLong(-1);
    start(
        sums()
            .handle(
                change -> {
                  parkedAtFirstCall.compareAndSet(-1, count("afterword_waiting"));
                  return hold.around(this::add).handle(change);
                }),
        settings);
    eventually(() -> assertThat(parkedAtFirstCall).hasValue(0));

    insert(0, -1, 5);
    eventually(() -> assertThat(count("afterword_outbox WHERE lane > 0")).isZero());
    hold.release();
    drain();

    assertThat(seen("a")).hasSize(6001);
    assertThat(seen("a").indexOf(-1L))
        .as("ahead of all that had no room in memory")
        .isLessThan(2500);
  }

  @Test
  void aKeyChangeThatIsSkippedStillHoldsBackTheRowsLaterChanges() throws Exception {
    Hold hold = new Hold();
    Handler<Row> held = hold.around(this::add);
    start(
        sums().handle(change -> id(change) == 1 ? held.handle(change) : add(change)),
        settings().latestOnly(true));
    insert(1, 1, 1);
    hold.awaitCall();

    begin("UPDATE sums SET id = 2", "UPDATE sums SET a = 5").commit();
    eventually(
        () -> assertThat(count("afterword_waiting") + count("sums WHERE total = 6")).isPositive());
    assertThat(totals()).as("while the first call is under way").containsOnlyNulls();

    hold.release();
    eventually(
        () -> {
          advance(ofMinutes(1));
          assertThat(totals()).containsExactly("6");
        });
  }

  @Test
  void changesWithOneOrderingKeyRunInOrderAndNeverAtOnce() throws Exception {
    Map<Long, AtomicInteger> running = new ConcurrentHashMap<>();
    AtomicInteger overlaps = new AtomicInteger();
    start(
        sums()
            .handle(
                change -> {
                  AtomicInteger customer =
                      running.computeIfAbsent(number(change, "a") % 3, key -> new AtomicInteger());
                  overlaps.addAndGet(customer.getAndIncrement());
                  Outcome sum =
                      id(change) == 1 ? hold.around(this::add).handle(change) : add(change);
                  customer.decrementAndGet();
                  return id(change) == 4 && change.attempt() == 1 ? null : sum;
                }),
        settings().orderBy("MOD(NEW.a, 3)"));
    insertRange(1, 90);
    hold.awaitCall();
    eventually(
        () -> assertThat(runs()).as("the other two keys go on").hasSizeGreaterThanOrEqualTo(60));
    assertThat(overlaps).as("calls beside the one that is held").hasValue(0);
    hold.release();
    drain();
    assertThat(calls).as("one key waits for its retry").hasSize(62);
    advance(ofMinutes(1));
    assertThat(overlaps).hasValue(0);
    assertThat(seen("a").stream().collect(groupingBy(a -> a % 3)).values())
        .hasSize(3)
        .allSatisfy(line -> assertThat(line).isSorted());
    assertThat(count("sums WHERE total = a + b")).isEqualTo(90);
  }

  @Test
  void aBusyRowsBacklogOverflowsToTheDatabaseInOrderAndDelaysNoOther() throws Exception {
    builder().settings(settings().mailboxes(1)).trigger(sums().handle(this::add)).install();
    insert(0, 0, 0);
    try (Connection writer = db.dataSource().getConnection()) {
      new Session(writer)
          .updateEach(
              "UPDATE sums SET a = ?", IntStream.range(1, 2500).mapToObj(List::of).toList());
    }
    insertRange(1, 10);
    start(
        sums()
            .handle(
                change -> id(change) == 0 ? hold.around(this::add).handle(change) : Outcome.done()),
        settings().mailboxes(1));
    eventually(() -> assertThat(runs()).hasSize(10));
    assertThat(count("afterword_waiting")).isGreaterThan(1000);
    hold.release();
    drain();
    assertThat(seen("a")).hasSize(2500).isSorted();
  }
}
