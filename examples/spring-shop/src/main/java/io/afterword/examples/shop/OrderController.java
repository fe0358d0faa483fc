package io.afterword.examples.shop;

import java.math.BigDecimal;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/**
 * Answers as soon as the order is saved; other fields are null until the carrier and the bank have.
 */
@RestController
@RequestMapping("/orders")
class OrderController {
  private final Orders orders;

  record NewOrder(@Nullable String item, @Nullable String postcode) {}

  record OrderView(
      String item,
      String postcode,
      @Nullable String trackingNumber,
      @Nullable BigDecimal shippingPrice,
      @Nullable String payment) {
    static OrderView of(Order order) {
      return new OrderView(
          order.item, order.postcode, order.trackingNumber, order.shippingPrice, order.payment);
    }
  }

  OrderController(Orders orders) {
    this.orders = orders;
  }

  @PostMapping
  ResponseEntity<OrderView> place(@RequestBody NewOrder request) {
    Order order = new Order();
    order.item = text("item", request.item(), 100);
    order.postcode = text("postcode", request.postcode(), 10);
    orders.save(order);
    return ResponseEntity.created(URI.create("/orders/" + order.id)).body(OrderView.of(order));
  }

  @GetMapping("/{id}")
  ResponseEntity<OrderView> show(@PathVariable long id) {
    return ResponseEntity.of(orders.findById(id).map(OrderView::of));
  }

  private static String text(String field, @Nullable String value, int limit) {
    if (value == null || value.isBlank() || value.length() > limit) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST, field + " needs 1 to " + limit + " characters");
    }
    return value;
  }
}
