package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Holdup;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.fixtures.LogLines;
import java.io.EOFException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Whatever holds work up has its cause in the log, in health, in status and on the timeline. */
class HoldupTest extends EngineCase {
  @AutoClose private final LogLines log = new LogLines();
  private final AtomicBoolean broken = new AtomicBoolean(true);

  @Test
  void refusedRowsAreReportedWhileOthersFlowAndAfterARestartUntilTheyAreDiscarded() {
    Trigger<?> trigger =
        sums()
            .handle(
                change ->
                    id(change) <= 3
                        ? Outcome.unavailable("HTTP 429", Duration.ofHours(1))
                        : add(change));
    start(trigger);
    insertRange(1, 20);
    drain();
    expectReported(Kind.UNAVAILABLE, "HTTP 429");

    engine.close();
    start(trigger);
    expectShown(Kind.UNAVAILABLE, "HTTP 429");

    engine.operations().triggers().discardPending("sum", null, null);
    expectCleared(Kind.UNAVAILABLE);
  }

  @Test
  void anOpenBreakerNamesTheRefusalOnRowsThatWereNeverCalled() {
    start(
        sums().handle(change -> broken.get() ? Outcome.unavailable("HTTP 503") : add(change)),
        settings().concurrency(1));
    insertRange(2, 20);
    drain();
    insert(1, 1, 1);
    expectReported(Kind.BREAKER_OPEN, "HTTP 503");

    broken.set(false);
    advance(Duration.ofMinutes(1));
    expectCleared(Kind.BREAKER_OPEN);
  }

  @Test
  void aTriggerThatGetsNothingOfASharedBudgetIsReported() throws Exception {
    db.execute("CREATE TABLE others (id INT PRIMARY KEY, a INT)");
    Hold hold = new Hold();
    start(
        builder()
            .settings(settings().concurrency(1).timeout(Duration.ofMinutes(10)))
            .handlerSlots(1)
            .trigger(sums().handle(this::add))
            .trigger(
                Trigger.named("other")
                    .table("others")
                    .watch("a")
                    .handle(hold.around(change -> Outcome.done()))));
    db.execute("INSERT INTO others VALUES (1, 1)");
    hold.awaitCall();
    insert(1, 1, 1);
    expectReported(Kind.STARVED, "handlerSlots");

    hold.release();
    expectCleared(Kind.STARVED);
  }

  @Test
  void anExceptionHasOneStackTraceInTheLogAndOneOnEachDeadLetter() {
    start(sums().handle(change -> explode("row " + id(change))), settings().attempts(2));
    insertRange(1, 50);
    drain();
    expectReported(Kind.FAILING, "IllegalStateException: row ");

    advance(Duration.ofMinutes(1));
    assertThat(log.with("\tat ")).singleElement().asString().contains("HoldupTest.explode");
    assertThat(engine.operations().deadLetters().list("sum", Filter.all(), null, 100).items())
        .hasSize(50)
        .allSatisfy(
            letter -> {
              assertThat(letter.error()).doesNotContain("\n");
              assertThat(letter.stackTrace())
                  .contains("row " + letter.key(), "HoldupTest.explode", "Caused by: java.io.EOF");
            });
    engine.operations().deadLetters().discard("sum", Filter.all());
    expectCleared(Kind.FAILING);
  }

  @Test
  void aHandlerThatHangsIsReportedWithThePlaceWhereItDoes() {
    start(
        sums()
            .handle(
                change -> {
                  new CountDownLatch(1).await();
                  return add(change);
                }),
        settings().timeout(Duration.ofMillis(300)));
    insertRange(1, 5);
    expectReported(Kind.FAILING, "timed out");
    assertThat(log.with("CountDownLatch.await")).hasSize(1);
  }

  @Test
  void locksAreReportedForAParkedResultAndForATransactionThatIsRepeated() throws Exception {
    Hold hold = new Hold();
    start(
        builder()
            .clock(Clock.systemUTC())
            .settings(settings().concurrency(1))
            .trigger(
                sums().handle(hold.around(change -> id(change) == 1 ? add(change) : hit(change)))));
    insertRange(1, 2);
    hold.awaitCall();
    Connection lock = begin("SELECT * FROM sums FOR UPDATE");
    hold.release();
    expectReported(Kind.BLOCKED, "its row is locked");
    eventually(() -> assertThat(waitingFor(2)).contains("Lock wait timeout"));
    expectReported(Kind.WRITE_BACK, "Lock wait timeout", 2);

    lock.rollback();
    expectCleared(Kind.BLOCKED);
    expectCleared(Kind.WRITE_BACK);
  }

  @Test
  void aTransactionThatHangsIsReported() {
    CountDownLatch end = new CountDownLatch(1);
    start(
        sums().handle(change -> Outcome.transaction(connection -> end.await())),
        settings().timeout(Duration.ofSeconds(5)));
    closing(end::countDown);
    insert(1, 1, 1);
    expectReported(Kind.WRITE_BACK, "outlasted the time-out");
  }

  @Test
  void aPauseIsReported() {
    start(sums().handle(this::add));
    engine.operations().triggers().pause("sum");
    insert(1, 1, 1);
    expectReported(Kind.PAUSED, "paused");
    engine.operations().triggers().resume("sum");
    expectCleared(Kind.PAUSED);
  }

  @Test
  void aStrictRowNamesTheDeadLetterThatItWaitsBehind() {
    start(
        sums().handle(change -> broken.get() ? Outcome.fail("no funds") : add(change)),
        settings().strict(true));
    insert(1, 1, 1);
    db.execute("UPDATE sums SET a = 2");
    drain();
    expectShown(Kind.DEAD_LETTERS, "no funds");
    assertThat(log.with("Held up")).singleElement().asString().contains("no funds", "wait behind");

    broken.set(false);
    engine.operations().deadLetters().retry("sum", Filter.all());
    expectCleared(Kind.DEAD_LETTERS);
  }

  @Test
  void aMailboxThatCannotUseItsJournalFailsHealthUntilItCan() {
    startTampered(
        sql -> {
          if (broken.get() && sql.matches("(?is)insert into .?afterword_journal.*")) {
            throw new SQLException("INSERT command denied", "42000", 1142);
          }
        });
    insert(1, 1, 1);
    expectReported(Kind.ENGINE, "command denied");
    broken.set(false);
    expectCleared(Kind.ENGINE);
    eventually(() -> assertThat(totals()).containsExactly("2"));
  }

  @Test
  void aLostDatabaseIsLoggedOnceAndNotForEachThread() {
    broken.set(false);
    startTampered(
        sql -> {
          if (broken.get()) {
            throw new SQLException("Connection reset", "08000");
          }
        });
    drain(); // Akka itself logs a mailbox that fails while it recovers.
    broken.set(true);
    eventually(() -> assertThat(log.with("Connection reset")).isNotEmpty());
    assertThat(engine.health().problems()).singleElement().asString().contains("Connection reset");
    broken.set(false);
    expectCleared(Kind.DATABASE);
    assertThat(log.with("Connection reset")).hasSize(1);
  }

  @Test
  void aThreadThatDiesFailsHealth() {
    startTampered(
        sql -> {
          if (Thread.currentThread().getName().equals("afterword-poll")) {
            throw new Indescribable();
          }
        });
    eventually(
        () ->
            assertThat(engine.health().problems().toString()).contains("has died", "poll thread"));
    eventually(() -> assertThat(waitingForNewRow()).contains("poll thread"));
  }

  @Test
  void anErrorThatStrandsAWriteBackFailsHealth() {
    startTampered(
        sql -> {
          if (sql.startsWith("INSERT INTO afterword_run")) {
            throw new NoClassDefFoundError("a/driver/Class");
          }
        });
    insert(1, 1, 1);
    expectShown(Kind.THREAD_DIED, "a/driver/Class");
  }

  @Test
  void anErrorInTheSweepIsLoggedOnceAndTimeOutsGoOn() {
    AtomicInteger errors = new AtomicInteger();
    Clock faulty =
        new Clock() {
          @Override
          public Instant instant() {
            if (Thread.currentThread().getName().equals("afterword-sweep")
                && errors.incrementAndGet() <= 2) {
              throw new LinkageError("for a moment");
            }
            return clock.instant();
          }

          @Override
          public ZoneId getZone() {
            return clock.getZone();
          }

          @Override
          public Clock withZone(ZoneId zone) {
            return this;
          }
        };
    start(
        builder()
            .clock(faulty)
            .settings(settings().attempts(1).timeout(Duration.ofMillis(100)))
            .trigger(sums().handle(new Hold().around(this::add))));
    insert(1, 1, 1);
    eventually(() -> assertThat(deadLetters()).singleElement().asString().contains("timed out"));
    assertThat(log.with("for a moment")).hasSize(1);
    assertThat(engine.health().isHealthy()).isTrue();
  }

  /** Stands for an error whose handling fails too, as when memory has run out. */
  private static final class Indescribable extends Error {
    private static final long serialVersionUID = 1;

    @Override
    public String getMessage() {
      throw new OutOfMemoryError("while describing an error");
    }
  }

  private static Outcome explode(String message) {
    throw new IllegalStateException(message, new EOFException());
  }

  private void startTampered(Tampering.Observer observer) {
    start(
        Afterword.builder(Tampering.with(db.dataSource(), observer))
            .settings(settings())
            .trigger(sums().handle(this::add)));
  }

  private void expectReported(Kind kind, String cause) {
    expectReported(kind, cause, 1);
  }

  private void expectReported(Kind kind, String cause, long row) {
    expectShown(kind, cause, row);
    assertThat(log.with(kind.meaning())).singleElement().asString().contains("Held up", cause);
  }

  private void expectShown(Kind kind, String cause) {
    expectShown(kind, cause, 1);
  }

  private void expectShown(Kind kind, String cause, long row) {
    eventually(
        () -> {
          Health health = engine.health();
          assertThat(kind.isProblem() ? health.problems() : health.warnings())
              .anyMatch(text -> text.contains(kind.meaning()) && text.contains(cause));
          assertThat(health.isHealthy()).isEqualTo(!kind.isProblem());
          assertThat(holdups())
              .anyMatch(each -> each.kind() == kind && each.cause().contains(cause));
          assertThat(waitingFor(row)).contains(cause);
        });
  }

  private void expectCleared(Kind kind) {
    eventually(
        () -> {
          assertThat(engine.health().problems()).isEmpty();
          assertThat(engine.health().warnings()).isEmpty();
          assertThat(holdups()).isEmpty();
        });
    assertThat(log.with("Cleared")).filteredOn(line -> line.contains(kind.meaning())).hasSize(1);
  }

  private List<Holdup> holdups() {
    return engine.operations().triggers().status("sum").holdups();
  }

  private String waitingForNewRow() {
    long row = count("sums") + 1;
    insert(row, 1, 1);
    return waitingFor(row);
  }

  private String waitingFor(long row) {
    return engine.operations().history().timeline("sum", row).waitingFor();
  }
}
