package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DefinitionsTest {
  private static final Subscriber SUBSCRIBER = Subscriber.named("s", change -> Outcome.done());

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "''|line 1, column 1: expected a value",
        "{} {}|line 1, column 4: expected the end",
        "[1,]|line 1, column 4: the message is not well-formed",
        "{\"a\": \"\\x\"}|the message is not well-formed",
        "\"open|the message is not well-formed",
        "{\"a\": 1|line 1, column 8",
        "'\uFEFF{}'|byte-order mark"
      })
  void malformedJsonHasAPosition(String body, String fault) {
    assertThat(MessageFormat.json().fault(body)).get().asString().contains(fault);
  }

  @Test
  void jsonMayBeAnyValueWithinTheNestingLimit() {
    assertThat(List.of("1", " \"a\"\r\n", "null", "[".repeat(500) + "]".repeat(500)))
        .allMatch(body -> MessageFormat.json().fault(body).isEmpty());
    assertThat(MessageFormat.json().fault("[".repeat(100_000)))
        .get()
        .asString()
        .contains("nesting depth");
  }

  @Test
  void senselessDefinitionsAreRefusedByName() {
    MessageQueue queue = MessageQueue.named("q".repeat(30)).subscriber(SUBSCRIBER);
    Map.<String, Runnable>of(
            "a name is a letter", () -> MessageQueue.named("a`b"),
            "name s is taken", () -> queue.subscriber(SUBSCRIBER),
            "39 characters together",
                () -> queue.subscriber(Subscriber.named("s".repeat(10), change -> null)),
            "not one SQL expression", () -> SUBSCRIBER.when("TRUE) OR (TRUE"),
            "an expiry above it",
                () -> Message.of("").delay(Duration.ofHours(1)).expiry(Duration.ofMinutes(1)),
            "at most 190", () -> Message.of("").orderingKey("k".repeat(191)),
            "has no statement", () -> ChangeStream.named("s", "t").task(List.of()))
        .forEach((error, attempt) -> assertThatThrownBy(attempt::run).hasMessageContaining(error));
  }

  @Test
  void h2RefusesStreamsAndSendingFromSqlByName() {
    try (TestDatabase h2 = TestDatabase.h2();
        Messaging messaging = Messaging.in(h2.dataSource())) {
      assertThat(messaging.streams().list()).isEmpty();
      assertThatThrownBy(() -> messaging.streams().create(ChangeStream.named("s", "t")))
          .hasMessageContaining("streams need MariaDB");
      messaging.queues().create(MessageQueue.named("q"));
      assertThatThrownBy(() -> h2.execute("CALL afterword_send('q', 'a')"))
          .hasMessageContaining("Sending from SQL needs MariaDB");
      messaging.uninstall(false);
      assertThat(h2.rows("SHOW TABLES")).isEmpty();
    }
  }
}
