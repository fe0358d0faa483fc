package io.afterword.examples.shop;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import org.springframework.stereotype.Component;

/**
 * Books each new order with the carrier. The change's id keeps a repeated call from booking twice.
 */
@Component
record Shipper(Carrier carrier) implements Handler<Order> {
  @Override
  public Outcome handle(Change<Order> change) throws InterruptedException {
    return carrier
        .book(change.id(), change.row().postcode)
        .<Outcome>map(
            booking ->
                Outcome.update("trackingNumber", booking.trackingNumber())
                    .and("shippingPrice", booking.price()))
        .orElseGet(() -> Outcome.fail("The carrier does not serve this postcode"));
  }
}
