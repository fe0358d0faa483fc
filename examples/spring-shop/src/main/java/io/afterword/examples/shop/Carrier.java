package io.afterword.examples.shop;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** Stands for a carrier's slow web service. */
@Component
class Carrier {
  private final Map<String, Booking> bookings = new ConcurrentHashMap<>();
  private final Duration latency;

  record Booking(String trackingNumber, BigDecimal price) {}

  Carrier(@Value("${shop.carrier-latency:2s}") Duration latency) {
    this.latency = latency;
  }

  /** Empty for a postcode that starts with X. A key that it has seen gets the same booking. */
  Optional<Booking> book(String idempotencyKey, String postcode) throws InterruptedException {
    Thread.sleep(latency.toMillis());
    if (postcode.startsWith("X")) {
      return Optional.empty();
    }
    return Optional.of(
        bookings.computeIfAbsent(
            idempotencyKey,
            key -> new Booking(UUID.randomUUID().toString(), new BigDecimal("4.90"))));
  }

  int bookings() {
    return bookings.size();
  }
}
