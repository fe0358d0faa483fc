package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

/** Dead letters are announced durably, and many at a time. */
class AlertTest extends OnEachDatabase {
  private final List<DeadLetterAlert> alerts = new CopyOnWriteArrayList<>();
  private volatile boolean down;

  private Trigger<Row> failing() {
    return sums().handle(change -> Outcome.fail("bad row " + id(change)));
  }

  private void send(DeadLetterAlert alert) throws IOException {
    alerts.add(alert);
    if (down) {
      throw new IOException("the chat is down");
    }
  }

  private void awaitOwed(long letters) {
    eventually(
        () ->
            assertThat(db.strings("SELECT letters FROM afterword_alert WHERE tries = 0"))
                .containsExactly(String.valueOf(letters)));
  }

  private void awaitFailure() {
    eventually(
        () ->
            assertThat(engine.health().warnings())
                .anyMatch(text -> text.contains("an alert") && text.contains("the chat is down")));
  }

  @Test
  void theFirstIsAnnouncedAtOnceAndAFloodOnceWithItsCount() {
    start(builder().trigger(failing()).alert(this::send));
    insert(1, 1, 1);
    awaitOwed(0);
    assertThat(alerts)
        .singleElement()
        .extracting("trigger", "table", "count", "key", "error")
        .map(value -> String.valueOf(value).toLowerCase(Locale.ROOT))
        .containsExactly("sum", "sums", "1", "1", "bad row 1");

    insertRange(2, 300);
    drain();
    insertRange(301, 501);
    awaitOwed(500);
    assertThat(alerts).hasSize(1);

    clock.advance(DeadLetterAlert.INTERVAL);
    awaitOwed(0);
    assertThat(alerts).extracting(DeadLetterAlert::count).containsExactly(1L, 500L);
    assertThat(alerts.get(1).id()).isNotEqualTo(alerts.get(0).id());
  }

  @Test
  void anAlertThatIsAlwaysRefusedGivesWayToALaterOne() {
    start(
        failing()
            .alert(
                alert -> {
                  if (alert.key().equals("1")) {
                    throw new IOException("the chat is down");
                  }
                  alerts.add(alert);
                }));
    insert(1, 1, 1);
    awaitFailure();
    insert(2, 1, 1);
    awaitOwed(1);
    eventually(
        () -> {
          if (db.strings("SELECT id FROM afterword_alert").size() > 1) {
            clock.advance(Duration.ofSeconds(1));
          }
          assertThat(alerts).isNotEmpty();
        });
    assertThat(alerts.get(0).key()).isEqualTo("2");
    assertThat(alerts.get(0).count()).isEqualTo(2);
  }

  @Test
  void aFailureShowsInHealthAndTheSameAlertIsSentAgain() {
    down = true;
    start(failing().alert(this::send));
    insert(1, 1, 1);
    awaitFailure();
    insert(2, 1, 1);
    awaitOwed(1);

    down = false;
    clock.advance(Duration.ofSeconds(1));
    eventually(
        () -> assertThat(engine.health().warnings()).noneMatch(text -> text.contains("an alert")));
    assertThat(alerts).containsExactly(alerts.get(0), alerts.get(0));

    clock.advance(DeadLetterAlert.INTERVAL);
    eventually(() -> assertThat(alerts).extracting("key").containsExactly("1", "1", "2"));
  }

  @Test
  void anAlertOutlivesACrash() throws InterruptedException {
    CountDownLatch sending = new CountDownLatch(1);
    start(
        failing()
            .alert(
                alert -> {
                  sending.countDown();
                  new CountDownLatch(1).await();
                }));
    insert(1, 1, 1);
    sending.await();
    engine.halt();
    db.execute("DELETE FROM afterword_node");

    clock.advance(Duration.ofMinutes(1));
    start(failing().alert(this::send));
    awaitOwed(0);
    assertThat(alerts).extracting("error").containsExactly("bad row 1");
  }

  @Test
  void aStandbySendsNothing() {
    start(failing().alert(this::send));
    start(failing().alert(this::send));
    insert(1, 1, 1);
    awaitOwed(0);
    assertThat(alerts).hasSize(1);
  }

  @Test
  void forgetTakesTheRowOutOfAnAlertThatIsOwed() {
    down = true;
    start(failing().alert(this::send));
    insert(1, 1, 1);
    awaitFailure();
    engine.operations().history().forget("sums", 1);

    down = false;
    clock.advance(Duration.ofSeconds(1));
    awaitOwed(0);
    assertThat(alerts.get(1)).extracting("count", "key", "error").containsExactly(1L, "", "");
  }

  @Test
  void nothingIsStoredForATriggerWithNoAlert() {
    start(failing());
    insert(1, 1, 1);
    drain();
    assertThat(deadLetters()).hasSize(1);
    assertThat(count("afterword_alert")).isZero();
  }
}
