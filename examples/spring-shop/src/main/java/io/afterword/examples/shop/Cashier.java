package io.afterword.examples.shop;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import java.time.Duration;
import org.springframework.stereotype.Component;

/** Charges each new order, and runs again when the bank has called back or an hour has passed. */
@Component
record Cashier(Bank bank) implements Handler<Order> {
  @Override
  public Outcome handle(Change<Order> change) throws Exception {
    String reference =
        change.step("charge", String.class, key -> bank.charge(key, change.callbackToken()));
    return change
        .callback()
        .<Outcome>map(state -> Outcome.update("payment", state).and("paymentReference", reference))
        .orElse(Outcome.awaitCallback(Duration.ofHours(1)));
  }
}
