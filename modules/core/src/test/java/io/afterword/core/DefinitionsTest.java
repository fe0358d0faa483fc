package io.afterword.core;

import static io.afterword.Operation.DELETE;
import static io.afterword.Operation.INSERT;
import static io.afterword.Operation.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.AsyncHandler;
import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Origin;
import io.afterword.Outcome;
import io.afterword.Row;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class DefinitionsTest extends OnEachDatabase {
  @AsyncTrigger(
      name = "sum",
      table = "sums",
      watch = {"a", "b"},
      writes = "total",
      handler = Adder.class)
  record Sum(long id, int a, int b, Integer total) {}

  record Adder() implements Handler<Sum> {
    @Override
    public Outcome handle(Change<Sum> change) {
      return Outcome.update("total", change.row().a() + change.row().b()).withSummary("added");
    }
  }

  enum Size {
    SMALL,
    LARGE
  }

  static class Keyed {
    String shopCode;
    int lineNo;
  }

  @AsyncTrigger(name = "price", watch = "unit_price", writes = "label", handler = Labeller.class)
  @AsyncTrigger(name = "gone", on = DELETE, handler = Mourner.class)
  static class OrderLine extends Keyed {
    private BigDecimal unitPrice;
    private Size size;
    private transient Object notAColumn;
  }

  record Labeller() implements AsyncHandler<OrderLine> {
    @Override
    public CompletionStage<Outcome> handle(Change<OrderLine> change) {
      OrderLine line = change.row();
      return CompletableFuture.supplyAsync(
          () ->
              Outcome.update(
                  "label", line.shopCode + line.lineNo + " " + line.size + " " + line.unitPrice));
    }
  }

  record Mourner(List<String> seen) implements Handler<OrderLine> {
    @Override
    public Outcome handle(Change<OrderLine> change) {
      seen.add(change.key() + " " + change.row().unitPrice);
      return Outcome.done();
    }
  }

  @Test
  void anAnnotatedRecordGetsItsAnswerWrittenBackWithNoPrompting() {
    start(Afterword.builder(db.dataSource()).entity(Sum.class).handler(new Adder()));
    insert(1, 34, 78);
    eventually(() -> assertThat(totals()).containsExactly("112"));
    db.execute("UPDATE sums SET a = 1");
    eventually(() -> assertThat(totals()).containsExactly("79"));
    drain();
    assertThat(db.strings("SELECT CONCAT(row_key, ' ', attempts, ' ', summary) FROM afterword_run"))
        .containsExactly("1 1 added", "1 1 added");
    assertThat(count("afterword_outbox WHERE lane > 0")).isZero();
    assertThat(engine.health().isHealthy()).isTrue();
  }

  @Test
  void aPlainClassWithACompositeStringKeyCarriesTwoTriggers() {
    db.execute(
        "CREATE TABLE order_line (shop_code VARCHAR(9), line_no INT, unit_price DECIMAL(8,2), size VARCHAR(9), label VARCHAR(50), PRIMARY KEY (shop_code, line_no))");
    Mourner mourner = new Mourner(new CopyOnWriteArrayList<>());
    start(builder().entity(OrderLine.class).handler(new Labeller()).handler(mourner));
    db.execute(
        "INSERT INTO order_line VALUES (?, 1, 9.90, 'small', NULL), ('b', 2, 1, 'LARGE', NULL)",
        "a'\\,\"é");
    drain();
    assertThat(db.strings("SELECT label FROM order_line ORDER BY line_no"))
        .containsExactly("a'\\,\"é1 SMALL 9.90", "b2 LARGE 1.00");
    db.execute("DELETE FROM order_line WHERE line_no = 2");
    drain();
    assertThat(mourner.seen()).containsExactly("{shop_code=b, line_no=2} 1.00");
  }

  @Test
  void aChangeTellsWhatHappenedToItsRow() {
    start(sums().on(INSERT, UPDATE, DELETE).handle(this::add));
    insert(7, 1, 2);
    db.execute("UPDATE sums SET b = 5");
    db.execute("UPDATE sums SET note = 'unwatched'");
    db.execute("DELETE FROM sums");
    drain();
    assertThat(calls).extracting(Change::operation).containsExactly(INSERT, UPDATE, DELETE);
    assertThat(calls)
        .extracting(change -> change.row().toString())
        .containsExactly("{id=7, a=1, b=2}", "{id=7, a=1, b=5}", "{id=7, a=1, b=5}");
    Change<Row> update = calls.get(1);
    assertThat(update.before()).hasToString("{id=7, a=1, b=2}");
    assertThat(update.changedColumns()).containsExactly("b");
    assertThat(update.origin()).isEqualTo(Origin.LIVE);
    assertThat(update.incomplete()).isFalse();
    assertThat(update.capturedAt()).isBetween(Instant.now().minus(PATIENCE), Instant.now());
    assertThat(calls.get(0).before()).isNull();
    assertThat(calls).extracting(change -> UUID.fromString(change.id())).doesNotHaveDuplicates();
  }

  @Test
  void whenFiltersAndAnUpdateThatTurnsItTrueFires() {
    start(sums().when("NEW.note = 'ready' -- not OLD.note").handle(this::add));
    insert(1, 1, 1);
    db.execute("UPDATE sums SET a = 5");
    drain();
    assertThat(calls).isEmpty();
    db.execute("UPDATE sums SET note = 'ready'");
    db.execute("UPDATE sums SET hits = 9");
    drain();
    assertThat(calls).hasSize(1);
    assertThat(totals()).containsExactly("6");
  }

  @Test
  void theAbsentSideOfWhenReadsAsNull() {
    start(
        sums().on(INSERT, UPDATE, DELETE).when("NEW.a > COALESCE(OLD.a, NEW.b)").handle(this::add));
    insert(1, 5, 1);
    db.execute("UPDATE sums SET a = 4");
    db.execute("UPDATE sums SET a = 6");
    db.execute("DELETE FROM sums");
    drain();
    assertThat(calls).extracting(change -> number(change, "a")).containsExactly(5L, 6L);
  }

  @Test
  void aWhenThatRaisesAnErrorMakesADeadLetterAndFailsNoWrite() {
    start(sums().when("10 / NEW.a > CAST(NEW.note AS INTEGER)").handle(this::add));
    db.execute("INSERT INTO sums (id, a, b, note) VALUES (1, 1, 1, 'oops'), (2, 1, 1, '3')");
    drain();
    assertThat(totals()).containsExactly(null, "2");
    assertThat(deadLetters()).singleElement().asString().contains("when condition raised an error");
  }

  @Test
  void aRolledBackChangeIsNeverHandledAndOneMadeWhileStoppedIs() throws Exception {
    builder().trigger(sums().handle(this::add)).install();
    begin("INSERT INTO sums (id, a, b) VALUES (1, 1, 1)").rollback();
    insert(2, 2, 2);
    start(sums().handle(this::add));
    drain();
    assertThat(calls).extracting(EngineCase::id).containsExactly(2L);
  }

  @Test
  void startUpListsEveryProblemAndInstallsNothing() {
    record Odd(long id, List<String> a, String missing) {}
    db.execute("CREATE TABLE keyless (x INT)");
    Handler<Row> handler = this::add;
    AfterwordBuilder builder =
        builder()
            .entity(Sum.class)
            .entity(String.class)
            .trigger(Trigger.named("t1").table("nowhere").handle(handler))
            .trigger(Trigger.named("t2").table("keyless").handle(handler))
            .trigger(Trigger.named("t3", Odd.class).table("sums").handle(change -> null))
            .trigger(
                Trigger.named("t4")
                    .table("sums")
                    .watch("c")
                    .writes("id")
                    .when("NEW.a >")
                    .handle(handler))
            .trigger(Trigger.named("t5").table("sums").on(UPDATE).when("a > 1"))
            .trigger(
                Trigger.named("t 6").table("sums").when("1); DROP TABLE sums; --").handle(handler))
            .settings("t7", settings());
    assertThatThrownBy(builder::start)
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll(
            "sum: expected one handler of class Adder",
            "String has no @AsyncTrigger",
            "t1: table nowhere does not exist",
            "t2: table keyless has no primary key",
            "t3: field Odd.a is a List",
            "t3: field Odd.missing has no column",
            "t4: watch names column c",
            "t4: column id is generated or part of the primary key",
            "t4: when is not valid SQL",
            "t5: it has no handler",
            "t5: it fires on UPDATE but watches nothing",
            "t5: when is not valid SQL",
            "t 6: a name has",
            "t 6: when is not one SQL expression",
            "settings for t7");
    assertThatThrownBy(() -> count("afterword_migration"))
        .hasMessageMatching("(?is).*(doesn't exist|does not exist|not found).*");
  }

  @Test
  void aChangedMailboxCountOrTableIsRefused() {
    builder().trigger(sums().handle(this::add)).install();
    db.execute("CREATE TABLE other (id INT PRIMARY KEY)");
    assertThatThrownBy(() -> start(sums().handle(this::add), settings().mailboxes(4)))
        .hasMessageContaining("installed with 3 mailboxes");
    assertThatThrownBy(() -> start(Trigger.named("sum").table("other").handle(this::add)))
        .hasMessageContaining("installed on table sums");
  }

  @Test
  void aNewDefinitionHandlesChangesCapturedUnderTheOldOne() {
    builder().trigger(Trigger.named("sum").table("sums").columns("a").handle(this::add)).install();
    insert(1, 1, 2);
    start(sums().handle(this::add));
    drain();
    assertThat(totals()).containsExactly("3");
    assertThat(calls.get(0).incomplete()).isTrue();
  }
}
