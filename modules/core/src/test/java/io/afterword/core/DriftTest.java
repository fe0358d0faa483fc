package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DriftTest extends EngineCase {
  private void expectProblem(String... parts) {
    eventually(() -> assertThat(String.join("; ", engine.health().problems())).contains(parts));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      DROP b                   | ADD b INT DEFAULT 1
      RENAME COLUMN b TO other | RENAME COLUMN other TO b
      """)
  void aWatchedColumnThatGoesFailsNoWriteLosesNoChangeAndIsNamed(String away, String back) {
    start(sums().handle(this::add), settings().clearOnChange(true));
    // Once the first look for drift is over, the changes come well before the next.
    db.execute("UPDATE afterword_trigger SET verified_at = 0");
    eventually(() -> assertThat(count("afterword_trigger WHERE verified_at > 0")).isOne());
    db.execute("ALTER TABLE sums ALTER b SET DEFAULT 1");
    db.execute("ALTER TABLE sums " + away);
    db.execute("INSERT sums (id, a) VALUES (1, 1), (2, 2), (3, 3)");
    db.execute("UPDATE sums SET a = 10 WHERE id = 1");
    db.execute("DELETE FROM sums WHERE id = 3");
    expectProblem("trigger sum", "column b");
    assertThat(calls).isEmpty();

    db.execute("ALTER TABLE sums " + back);
    eventually(() -> assertThat(engine.health().isHealthy()).isTrue());
    advance(Duration.ofSeconds(5));
    assertThat(totals()).containsExactly("11", "3");
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aWatchedColumnIsRenamedAndRenamedBackUnderWrites() {
    db.execute("ALTER TABLE sums ALTER b SET DEFAULT 1");
    start(sums().handle(this::add));
    AtomicInteger written = new AtomicInteger();
    AtomicBoolean over = new AtomicBoolean();
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(
            () -> {
              while (!over.get()) {
                db.execute("INSERT sums (id, a) VALUES (?, 1)", written.incrementAndGet());
                db.execute("DO SLEEP(0.002)");
              }
            });
    for (String change :
        List.of("RENAME COLUMN b TO c", "RENAME COLUMN c TO b", "COMMENT 'last'")) {
      int before = written.get();
      eventually(() -> assertThat(writer.isDone() || written.get() > before + 20).isTrue());
      db.execute("ALTER TABLE sums " + change);
    }
    over.set(true);
    writer.join();

    eventually(
        () -> {
          advance(Duration.ofSeconds(5));
          assertThat(count("sums WHERE total = 2")).isEqualTo(written.get());
        });
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aRenamedKeyFailsNoWriteAndItsChangesAreDeadLetters() {
    builder().trigger(sums().handle(this::add)).install();
    db.execute("ALTER TABLE sums RENAME COLUMN id TO pk");
    db.execute("INSERT sums (pk, a, b) VALUES (1, 1, 1)");
    db.execute("DELETE FROM sums");
    start(sums().handle(this::add));
    drain();
    assertThat(deadLetters()).singleElement().asString().contains("primary key");
  }

  @Test
  void aKeyThatHasBecomeNullFailsNoWrite() {
    builder().trigger(sums().handle(this::add)).install();
    db.execute("ALTER TABLE sums DROP PRIMARY KEY, MODIFY id BIGINT NULL");

    db.execute("INSERT sums (id, a, b) VALUES (NULL, 1, 1)");
    db.execute("UPDATE sums SET a = 2");
    db.execute("DELETE FROM sums");

    assertThat(count("afterword_outbox WHERE lane > 0")).isEqualTo(2);
  }

  @Test
  void aTableThatIsBeingAlteredIsNotTakenForOneWithoutHooks() {
    AfterwordBuilder builder = builder().trigger(sums().handle(this::add));
    builder.install();
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> altering =
        CompletableFuture.runAsync(
            () -> {
              while (!done.get()) {
                db.execute("ALTER TABLE sums COMMENT = 'altered', ALGORITHM = COPY");
              }
            });
    try {
      for (int i = 0; i < 40; i++) {
        builder.install();
      }
    } finally {
      done.set(true);
      altering.join();
    }

    assertThat(count("afterword_gap")).isZero();
  }

  @Test
  void aChangedTypeIsRepairedWithNoGapUnderWritesAndOldChangesStillDecode() {
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, at DATETIME, seen VARCHAR(30))");
    start(
        Trigger.named("t")
            .table("t")
            .columns("at")
            .writes("seen")
            .handle(
                change ->
                    Outcome.update("seen", change.row().get("at").getClass().getSimpleName())),
        settings().manual(true));
    db.execute("INSERT t VALUES (0, '2020-01-01 10:00:00', NULL)");
    String before = db.strings("SELECT checksum FROM afterword_capture").get(0);
    db.execute("ALTER TABLE t MODIFY at TIMESTAMP NULL");
    AtomicInteger id = new AtomicInteger();
    eventually(
        () -> {
          boolean repaired =
              count("afterword_layout") == 2
                  && db.number(
                          "SELECT COUNT(*) FROM afterword_capture WHERE checksum NOT IN ('', ?)",
                          before)
                      == 1;
          db.execute("INSERT t VALUES (?, NOW(), NULL)", id.incrementAndGet());
          assertThat(repaired).isTrue();
        });
    eventually(
        () -> {
          drain();
          assertThat(count("t WHERE seen IS NULL")).isZero();
        });
    assertThat(db.strings("SELECT seen FROM t WHERE id IN (0, ?) ORDER BY id", id.get()))
        .containsExactly("LocalDateTime", "Instant");
    assertThat(engine.health().warnings()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "RENAME TABLE sums TO sums_old, sums_new TO sums",
        "DROP TRIGGER afterword_sum_insert"
      })
  void lostHooksAreRestoredAndTheGapIsReported(String accident) {
    start(sums().handle(this::add));
    db.execute("CREATE TABLE sums_new LIKE sums");
    db.execute(accident);
    eventually(
        () ->
            assertThat(engine.health().warnings())
                .singleElement()
                .asString()
                .contains("may not have been captured", "afterword backfill sum"));
    eventually(() -> assertThat(engine.health().isHealthy()).isTrue());
    insert(1, 1, 1);
    eventually(() -> assertThat(totals()).containsExactly("2"));
  }

  @Test
  void healthTellsAGapThatLastsFromOneThatIsOver() {
    start(sums().handle(this::add));
    engine.operations().triggers().stopCapture("sum");
    eventually(
        () ->
            assertThat(engine.health().warnings())
                .anyMatch(text -> text.contains("switched off since"))
                .noneMatch(text -> text.contains("backfill")));
    engine.operations().triggers().startCapture("sum");
    eventually(
        () ->
            assertThat(engine.health().warnings()).singleElement().asString().contains("backfill"));
  }

  @Test
  void aDroppedDefinerIsReplaced() {
    String account = db.name() + "_installer";
    db.execute("CREATE USER " + account);
    db.execute("GRANT ALL ON " + db.name() + ".* TO " + account);
    TestDatabase installer =
        closing(new TestDatabase(db.name(), db.url().replace("user=root", "user=" + account)));
    Afterword.builder(installer.dataSource())
        .settings(settings())
        .trigger(sums().handle(this::add))
        .install();
    start(sums().handle(this::add));
    db.execute("DROP USER " + account);
    eventually(
        () ->
            assertThat(
                    db.strings(
                        "SELECT DEFINER FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()"))
                .allMatch(definer -> definer.startsWith("root")));
    insert(1, 1, 1);
    eventually(() -> assertThat(totals()).containsExactly("2"));
  }

  @Test
  void aDroppedWrittenColumnKeepsTheResultUntilItIsBack() throws Exception {
    Hold hold = new Hold();
    start(sums().handle(hold.around(this::add)));
    insert(1, 1, 1);
    hold.awaitCall();
    db.execute("ALTER TABLE sums DROP total");
    hold.release();
    expectProblem("writes names column total");
    db.execute("ALTER TABLE sums ADD total INT");
    eventually(
        () -> {
          advance(Duration.ofSeconds(5));
          assertThat(totals()).containsExactly("2");
        });
    assertThat(calls).hasSize(1);
  }
}
