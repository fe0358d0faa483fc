package io.afterword.core;

import static io.afterword.core.RunStatus.DEAD;
import static io.afterword.core.RunStatus.DONE;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.SqlWork;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.sql.Connection;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

class OutcomesTest extends OnEachDatabase {
  @Test
  void manyRowsAreEachWrittenOnce() {
    start(sums().handle(this::add));
    insertRange(1, 8000);
    drain();
    assertThat(count("sums WHERE total = a + b")).isEqualTo(8000);
    assertThat(calls).hasSize(8000);
    assertThat(runs()).hasSize(8000).containsOnly(DONE);
  }

  @Test
  void nullIsAValue() {
    start(sums().handle(change -> Outcome.update("total", null).and("NOTE", "cleared")));
    db.execute("INSERT INTO sums (id, total) VALUES (1, 5), (2, 5), (3, 5), (4, 5)");
    drain();
    assertThat(count("sums WHERE total IS NULL AND note = 'cleared'")).isEqualTo(4);
  }

  @Test
  void failuresBackOffKeepTheirKeyAndEndAsADeadLetter() {
    start(
        sums()
            .handle(
                change -> {
                  calls.add(change);
                  throw new IOException("boom " + change.attempt());
                }),
        settings().attempts(3).minBackoff(Duration.ofSeconds(10)));
    insert(1, 1, 1);
    advance(Duration.ofSeconds(9));
    assertThat(calls).hasSize(1);
    advance(Duration.ofSeconds(11));
    assertThat(calls).hasSize(2);
    advance(Duration.ofSeconds(19));
    assertThat(calls).hasSize(2);
    advance(Duration.ofSeconds(21));
    advance(Duration.ofDays(1));
    assertThat(calls).extracting(Change::attempt).containsExactly(1, 2, 3);
    assertThat(calls).extracting(Change::id).containsOnly(calls.get(0).id());
    assertThat(runs()).containsExactly(DEAD);
    assertThat(deadLetters()).containsExactly("java.io.IOException: boom 3");
    assertThat(count("afterword_attempt")).isEqualTo(3);
  }

  @Test
  void retryAfterUnavailableAndARefusedConnectionUseNoAttempt() {
    start(
        sums()
            .handle(
                change -> {
                  Outcome sum = add(change);
                  return switch (calls.size()) {
                    case 1 -> Outcome.retryAfter(Duration.ofHours(1));
                    case 2 -> Outcome.unavailable("maintenance", Duration.ofHours(1));
                    case 3 -> throw new UncheckedIOException(new ConnectException());
                    default -> sum;
                  };
                }),
        settings().attempts(1));
    insert(1, 1, 1);
    for (int expected : new int[] {1, 2, 2, 3, 4}) {
      advance(Duration.ofMinutes(31));
      assertThat(calls).hasSize(expected);
    }
    assertThat(calls).extracting(Change::attempt).containsOnly(1);
    assertThat(totals()).containsExactly("2");
    assertThat(count("afterword_waiting")).isZero();
  }

  @Test
  void badOutcomesFailAloneAndSayWhy() {
    start(
        sums()
            .handle(
                change ->
                    switch ((int) id(change)) {
                      case 1 -> Outcome.fail("no such street");
                      case 2 -> Outcome.update("a", 1);
                      case 3 -> Outcome.update("note", "x".repeat(21));
                      case 4 -> Outcome.update("total", 1.5);
                      case 5 -> Outcome.update("total", Long.MAX_VALUE);
                      case 6 -> null;
                      default -> add(change);
                    }),
        settings().attempts(1));
    insertRange(1, 300);
    drain();
    assertThat(count("sums WHERE total = a + b")).isEqualTo(294);
    assertThat(deadLetters())
        .satisfiesExactly(
            reason -> assertThat(reason).isEqualTo("no such street"),
            reason -> assertThat(reason).contains("sets column a"),
            reason -> assertThat(reason).contains("column note", "too long"),
            reason -> assertThat(reason).contains("column total", "digits after the point"),
            reason -> assertThat(reason).containsIgnoringCase("out of range"),
            reason -> assertThat(reason).contains("Outcome.done()"));
    assertThat(db.strings("SELECT result FROM afterword_waiting WHERE row_key = '5'").get(0))
        .contains("" + Long.MAX_VALUE);
  }

  @Test
  void aDeadLetterCanShowOnItsRow() {
    start(
        sums()
            .onDeadLetter(error -> Outcome.update("note", error))
            .handle(
                change ->
                    Outcome.fail(id(change) == 1 ? "refused" : "far too long for the column")));
    insertRange(1, 2);
    drain();
    assertThat(db.strings("SELECT note FROM sums ORDER BY id")).containsExactly("refused", null);
    assertThat(runs()).containsExactly(DEAD, DEAD);
  }

  @Test
  void aHungCallIsInterruptedOrCancelledAndItsLateOutcomeDiscarded() {
    CompletableFuture<Outcome> never = new CompletableFuture<>();
    CountDownLatch interrupted = new CountDownLatch(1);
    start(
        builder()
            .settings(settings().timeout(Duration.ofMillis(500)).attempts(1))
            .trigger(Trigger.named("async").table("sums").handleAsync(change -> never))
            .trigger(
                sums()
                    .handle(
                        change -> {
                          try {
                            new CountDownLatch(1).await();
                          } catch (InterruptedException e) {
                            interrupted.countDown();
                          }
                          return add(change);
                        })));
    insert(1, 1, 1);
    drain();
    eventually(() -> assertThat(interrupted.getCount()).isZero());
    drain();
    assertThat(never).isCancelled();
    assertThat(totals()).containsOnlyNulls();
    assertThat(deadLetters()).hasSize(2).allMatch(reason -> reason.contains("timed out"));
  }

  @Test
  void aTransactionCommitsWholeOrNotAtAll() {
    db.execute("CREATE TABLE ledger (id BIGINT)");
    start(
        sums()
            .handle(
                change -> {
                  String entry = "INSERT INTO ledger VALUES (" + id(change) + ")";
                  return switch ((int) id(change)) {
                    case 1 -> sql(entry, "COMMIT");
                    case 2 ->
                        sql(
                            entry,
                            kind == Db.POSTGRES ? "ROLLBACK" : "TRUNCATE TABLE ledger",
                            entry);
                    case 3 -> sql(entry, "SELECT nonsense FROM ledger");
                    case 4 ->
                        Outcome.transaction(
                            connection -> {
                              run(connection, entry);
                              connection.commit();
                            });
                    case 5 -> sql(entry, "INSERT INTO sums (id, a, b) VALUES (9, 0, 0)");
                    case 6 ->
                        kind == Db.H2
                            ? sql(entry)
                            : sql(entry, "SAVEPOINT s", entry, "ROLLBACK TO SAVEPOINT s");
                    default -> sql(entry, "UPDATE sums SET a = a + 1 WHERE id = " + id(change));
                  };
                }),
        settings().attempts(1));
    insertRange(1, 7);
    drain();
    assertThat(db.strings("SELECT id FROM ledger ORDER BY id")).containsExactly("5", "6", "7", "9");
    assertThat(runs()).containsExactly(DEAD, DEAD, DEAD, DEAD, DONE, DONE, DONE, DONE);
  }

  @Test
  void workThatIsCloseableIsClosedOnce() {
    AtomicInteger closed = new AtomicInteger();
    class Work implements SqlWork, AutoCloseable {
      @Override
      public void run(Connection connection) throws SQLException {
        throw new SQLDataException("line 3 is malformed");
      }

      @Override
      public void close() {
        closed.incrementAndGet();
      }
    }
    start(sums().handle(change -> Outcome.transaction(new Work())));
    insert(1, 1, 1);
    drain();
    assertThat(closed).hasValue(1);
    assertThat(deadLetters()).singleElement().asString().contains("line 3");
  }

  @Test
  void handlersSeeTheirChangeInTheLogContextAndRunOnVirtualThreadsWhereThereAreAny() {
    Map<String, String> context = new ConcurrentHashMap<>();
    start(
        sums()
            .handle(
                change -> {
                  context.putAll(MDC.getCopyOfContextMap());
                  context.put(
                      "virtual", "" + Thread.currentThread().toString().startsWith("Virtual"));
                  return add(change);
                }));
    insert(4, 1, 1);
    drain();
    assertThat(context)
        .isEqualTo(
            Map.of(
                "trigger",
                "sum",
                "key",
                "4",
                "change",
                calls.get(0).id(),
                "virtual",
                "" + (Runtime.version().feature() >= 21)));
  }
}
