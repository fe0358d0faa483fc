package io.afterword.examples.shop;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

/** Stands for a bank that accepts a charge at once, and posts its result to the shop later. */
@Component
class Bank {
  private final Map<String, String> tokens = new ConcurrentHashMap<>();
  private final Duration latency;
  private final Environment environment;

  record Notice(String reference, boolean paid) {}

  Bank(@Value("${shop.bank-latency:5s}") Duration latency, Environment environment) {
    this.latency = latency;
    this.environment = environment;
  }

  /** Returns the charge's reference. A key that it has seen is not charged again. */
  String charge(String idempotencyKey, String callbackToken) {
    String reference = "ch_" + idempotencyKey;
    if (tokens.putIfAbsent(reference, callbackToken) == null) {
      CompletableFuture.delayedExecutor(latency.toMillis(), TimeUnit.MILLISECONDS)
          .execute(() -> post(new Notice(reference, true)));
    }
    return reference;
  }

  void post(Notice notice) {
    RestClient.create("http://127.0.0.1:" + environment.getProperty("local.server.port"))
        .post()
        .uri("/payments/{token}", tokens.get(notice.reference()))
        .body(notice)
        .retrieve()
        .toBodilessEntity();
  }

  Set<String> references() {
    return Set.copyOf(tokens.keySet());
  }
}
