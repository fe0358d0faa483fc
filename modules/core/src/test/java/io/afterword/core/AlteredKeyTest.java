package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.JobRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes that were captured before the primary key got another collation or type. */
class AlteredKeyTest extends EngineCase {
  private static final String CONVERT =
      "CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci";
  private static final Trigger<Row> TRIGGER = Trigger.named("t").table("t").watch("a").writes("r");

  @BeforeEach
  void createTables() {
    db.execute("CREATE TABLE t (id VARCHAR(20) PRIMARY KEY, a TEXT, r TEXT) CHARSET latin1");
    db.execute("CREATE TABLE effects (n SERIAL, a TEXT)");
  }

  private Trigger<Row> install(Handler<Row> handler) {
    builder().trigger(TRIGGER.handle(handler)).install();
    return TRIGGER.handle(handler);
  }

  @ParameterizedTest
  @ValueSource(strings = {CONVERT, "MODIFY id INT"})
  void aLaterEditIsNotOverwritten(String alteration) {
    Trigger<Row> trigger = install(change -> Outcome.update("r", "result"));
    db.execute("INSERT t (id, a) VALUES ('1', 'x'), ('2', 'x')");
    db.execute("ALTER TABLE t " + alteration);
    builder().trigger(trigger).install();
    db.execute("UPDATE t SET r = 'edit' WHERE id = '1'");

    start(trigger);
    advance(Duration.ofMinutes(1)); // Row 2 is put off while row 1 is still in the outbox.

    assertThat(db.strings("SELECT r FROM t ORDER BY id")).containsExactly("edit", "result");
    assertThat(deadLetters()).singleElement().asString().contains("column r");
  }

  @Test
  void aLaterChangeWaitsForItsRowAndNoOtherRowDoes() {
    AtomicBoolean refused = new AtomicBoolean();
    start(
        TRIGGER.handle(
            change ->
                refused.getAndSet(true)
                    ? sql("INSERT effects (a) VALUES ('" + change.row().get("a") + "')")
                    : Outcome.retryAfter(Duration.ofHours(1))));
    db.execute("INSERT t (id, a) VALUES ('one', 'first')");
    drain();
    List<String> installed = db.strings("SELECT checksum FROM afterword_capture");
    db.execute("ALTER TABLE t " + CONVERT);
    eventually(
        () ->
            assertThat(db.strings("SELECT checksum FROM afterword_capture"))
                .doesNotContain("", installed.get(0)));

    db.execute("UPDATE t SET a = 'second'");
    db.execute("INSERT t (id, a) VALUES ('two', 'other')");
    advance(Duration.ofMinutes(1));
    assertThat(db.strings("SELECT a FROM effects")).containsExactly("other");
    advance(Duration.ofHours(1));
    advance(Duration.ofMinutes(1));

    assertThat(db.strings("SELECT a FROM effects ORDER BY n"))
        .containsExactly("other", "first", "second");
  }

  @Test
  void forgetFindsThemOnceTheyHaveLeftTheOutbox() {
    Trigger<Row> trigger = install(change -> Outcome.fail("no"));
    db.execute("INSERT t (id, a) VALUES ('one', 'secret'), ('two', 'kept')");
    db.execute("ALTER TABLE t " + CONVERT);
    builder().trigger(trigger).install();
    Operations operations = Operations.connect(db.dataSource());
    assertThatThrownBy(() -> operations.history().forget("t", "one"))
        .hasMessageContaining("run an engine");
    start(trigger);
    advance(Duration.ofMinutes(1));
    assertThat(count("afterword_journal WHERE event_payload LIKE '%secret%'")).isOne();

    assertThat(operations.history().forget("t", "one").discarded()).isOne();

    assertThat(operations.deadLetters().list("t", Filter.all(), null, 10).items())
        .singleElement()
        .matches(letter -> letter.key().equals("two"));
    assertThat(count("afterword_journal WHERE event_payload LIKE '%secret%'")).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "DATETIME|DATETIME(3)|2024-01-01 10:00:00",
        "DATE|DATETIME|2024-01-01",
        "DECIMAL(10,2)|DECIMAL(12,4)|7.5",
        "INT|DECIMAL(12,2)|70",
        "CHAR(36)|UUID|123E4567-E89B-12D3-A456-426614174000"
      })
  void aRowKeepsItsPastWhenItsKeyIsSpelledAnew(String before, String after, String key) {
    db.execute("CREATE TABLE spelled (id " + before + " PRIMARY KEY, v VARCHAR(9))");
    List<String> handled = new CopyOnWriteArrayList<>();
    Trigger<Row> trigger =
        Trigger.named("spelled")
            .table("spelled")
            .watch("v")
            .handle(
                change -> {
                  String value = change.row().get("v", String.class);
                  if (value.equals("first") && change.attempt() == 1) {
                    return Outcome.retry("later", Duration.ofMinutes(1));
                  }
                  handled.add(value);
                  return Outcome.done();
                });
    start(trigger);
    db.execute("INSERT INTO spelled VALUES (?, 'first')", key);
    drain();
    engine.close();
    db.execute("ALTER TABLE spelled MODIFY id " + after);
    start(trigger);
    db.execute("UPDATE spelled SET v = 'second'");
    drain();
    assertThat(handled).isEmpty();
    advance(Duration.ofMinutes(2));
    advance(Duration.ofMinutes(2));

    assertThat(handled).containsExactly("first", "second");
    Operations operations = engine.operations();
    assertThat(operations.history().timeline("spelled", key).entries()).hasSize(2);
    operations.triggers().stopCapture("spelled");
    operations.triggers().startCapture("spelled");
    assertThatThrownBy(() -> operations.jobs().start(JobRequest.backfill("spelled")))
        .hasMessageContaining("before its key was altered");
    operations.history().forget("spelled", key);
    assertThat(count("afterword_journal WHERE event_payload LIKE '%first%'")).isZero();
    assertThat(count("afterword_run WHERE row_key <> ''")).isZero();
  }
}
