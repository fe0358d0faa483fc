package io.afterword.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Operations;
import io.afterword.core.RunStatus;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.operations.DeadLetter;
import io.afterword.core.operations.Run;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each test counts on an empty history, so together they also show that tests are isolated. */
class AfterwordKitTest {
  @AsyncTrigger(name = "charge", table = "payments", writes = "receipt", handler = Bank.class)
  record Payment(long id, int cents, String receipt) {}

  static final class Bank implements Handler<Payment> {
    final List<String> keys = new CopyOnWriteArrayList<>();
    final AtomicInteger failures = new AtomicInteger();

    @Override
    public Outcome handle(Change<Payment> change) throws IOException {
      keys.add(change.id());
      if (failures.getAndDecrement() > 0) {
        throw new IOException("no answer");
      }
      return change.row().cents() < 0
          ? Outcome.fail("negative")
          : Outcome.update("receipt", "R" + keys.size());
    }
  }

  abstract static class Cases {
    final Bank bank = new Bank();
    final List<Instant> reminders = new CopyOnWriteArrayList<>();

    @RegisterExtension
    final AfterwordKit kit =
        kit()
            .schema(
                "DROP TABLE IF EXISTS payments, notes, mails",
                "CREATE TABLE payments (id BIGINT AUTO_INCREMENT PRIMARY KEY, cents INT, receipt TEXT)",
                "CREATE TABLE notes (id INT PRIMARY KEY)",
                "CREATE TABLE mails (id INT PRIMARY KEY)")
            .entity(Payment.class)
            .handler(bank)
            .trigger(Trigger.named("remind").table("notes").handle(change -> remind()))
            .settings("remind", TriggerSettings.defaults().mailboxes(1).delay(Duration.ofDays(3)))
            .trigger(Trigger.named("mail").table("mails").handle(change -> Outcome.done()))
            .settings(
                "mail", TriggerSettings.defaults().mailboxes(1).rate(1, Duration.ofSeconds(1)));

    abstract AfterwordKit kit();

    private Outcome remind() {
      reminders.add(kit.clock().instant());
      return Outcome.done();
    }

    @Test
    void changesWaitForADrainAndEndAsRunsOrDeadLetters() {
      kit.execute("INSERT INTO payments (cents) VALUES (?), (?)", 500, -1);
      assertThat(kit.operations().history().await("charge", Duration.ofMillis(200), 1)).isFalse();
      assertThat(bank.keys).isEmpty();

      assertThat(kit.drain()).isEqualTo(2);

      assertThat(kit.runs("charge"))
          .extracting(Run::key, Run::status)
          .containsExactly(tuple("1", RunStatus.DONE), tuple("2", RunStatus.DEAD));
      assertThat(kit.deadLetters("charge"))
          .extracting(DeadLetter::error)
          .containsExactly("negative");
    }

    @Test
    void oneAdvancePassesEveryBackoff() {
      bank.failures.set(100);
      kit.execute("INSERT INTO payments (cents) VALUES (1)");
      assertThat(kit.drain()).isZero();
      assertThat(bank.keys).hasSize(1);

      assertThat(kit.advance(Duration.ofHours(1))).isEqualTo(1);

      assertThat(bank.keys).hasSize(10);
      assertThat(kit.deadLetters("charge").get(0).error()).contains("no answer");
    }

    @Test
    void theClockStopsAtADelayAndAtARateLimit() {
      Instant start = kit.clock().instant();
      kit.execute("INSERT INTO notes VALUES (1)");
      kit.execute("INSERT INTO mails VALUES (1), (2), (3), (4)");
      assertThat(kit.drain()).isLessThan(4);

      kit.advance(Duration.ofDays(2));
      assertThat(kit.runs("mail")).hasSize(4);
      assertThat(reminders).isEmpty();

      kit.advance(Duration.ofDays(2));
      assertThat(reminders)
          .extracting(time -> Duration.between(start, time).plusMinutes(30).toHours())
          .containsExactly(72L);
      assertThat(kit.clock().instant()).isEqualTo(start.plus(Duration.ofDays(4)));
    }

    @Test
    void aRedeliveryRepeatsTheCallButNotTheWriteBack() {
      kit.execute("INSERT INTO payments (cents) VALUES (1)");
      assertThatThrownBy(() -> kit.redeliver("charge")).hasMessageContaining("call drain() first");
      kit.drain();

      kit.redeliver("charge");

      assertThat(bank.keys).hasSize(2).containsOnly(kit.runs("charge").get(0).id());
      assertThat(kit.query("SELECT receipt FROM payments").get(0).get("receipt")).isEqualTo("R1");
    }
  }

  @Nested
  class OnH2 extends Cases {
    @Override
    AfterwordKit kit() {
      return AfterwordKit.onH2();
    }
  }

  @Nested
  class OnTheUsersDatabase extends Cases {
    private static final TestDatabase DB = MariaDbServer.shared().newDatabase();

    @BeforeAll
    static void installAnotherApplicationsTrigger() {
      DB.execute("CREATE TABLE others (id INT PRIMARY KEY)");
      Afterword.builder(DB.dataSource())
          .trigger(Trigger.named("other").table("others").handle(change -> Outcome.done()))
          .install();
    }

    @AfterAll
    static void onlyThatTriggerIsLeft() {
      try (DB) {
        assertThat(Operations.connect(DB.dataSource()).triggers().names()).containsExactly("other");
      }
    }

    @Override
    AfterwordKit kit() {
      return AfterwordKit.on(DB.dataSource());
    }
  }

  @Test
  void aKitThatIsNotRegisteredSaysSo() {
    assertThatThrownBy(AfterwordKit.onH2()::drain).hasMessageContaining("@RegisterExtension");
  }

  @Test
  void aHandlerRunsOnAChangeBuiltByHand() throws IOException {
    Bank bank = new Bank();
    Change<Payment> change =
        Change.builder(Operation.INSERT, new Payment(1, 5, null)).id("k").build();
    assertThat(bank.handle(change)).isEqualTo(Outcome.update("receipt", "R1"));
    assertThat(bank.keys).containsExactly("k");
  }
}
