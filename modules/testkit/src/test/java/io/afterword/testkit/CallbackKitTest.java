package io.afterword.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Trigger;
import io.afterword.core.operations.Callbacks.Receipt;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CallbackKitTest {
  private final List<String> tokens = new CopyOnWriteArrayList<>();

  @RegisterExtension
  final AfterwordKit kit =
      AfterwordKit.onH2()
          .schema("CREATE TABLE orders (id INT PRIMARY KEY, payment VARCHAR(10))")
          .trigger(Trigger.named("pay").table("orders").writes("payment").handle(this::pay));

  private Outcome pay(Change<Row> change) throws Exception {
    change.step("charge", Boolean.class, key -> tokens.add(change.callbackToken()));
    return change
        .callback()
        .<Outcome>map(state -> Outcome.update("payment", state))
        .orElse(Outcome.awaitCallback(Duration.ofHours(1)));
  }

  @Test
  void aDeliveredCallbackHasBeenHandledWhenTheCallReturns() {
    kit.execute("INSERT INTO orders (id) VALUES (1)");
    assertThat(kit.advance(Duration.ofMinutes(59))).isZero();

    assertThat(kit.deliver(tokens.get(0), "paid")).isEqualTo(Receipt.ACCEPTED);
    assertThat(kit.query("SELECT payment FROM orders").get(0).get("payment")).isEqualTo("paid");
    assertThat(kit.deliver(tokens.get(0), "refused")).isEqualTo(Receipt.REPEAT);
    assertThat(kit.deliver("wrong", "paid")).isEqualTo(Receipt.UNKNOWN);
    assertThat(tokens).hasSize(1);
  }

  @Test
  void theClockStopsAtTheTimeOut() {
    kit.execute("INSERT INTO orders (id) VALUES (1)");
    var deadline = kit.clock().instant().plus(Duration.ofHours(1));

    assertThat(kit.advance(Duration.ofDays(2))).isEqualTo(1);
    assertThat(kit.deadLetters("pay").get(0).failedAt()).isEqualTo(deadline);
  }
}
