package io.afterword.examples.dashboard;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** The shop's triggers. Their services are pretended: slow, and now and then failing. */
final class Services {
  static final String NEW_STREET = "1 Orchard Mews";

  private static final TriggerSettings SETTINGS =
      TriggerSettings.defaults()
          .attempts(3)
          .minBackoff(Duration.ofMillis(500))
          .maxBackoff(Duration.ofSeconds(5))
          .retention(Duration.ofHours(1), 20_000);

  private final Instant opened = Instant.now();
  private final AtomicInteger newStreetLookUps = new AtomicInteger();

  private Services() {}

  static AfterwordBuilder addTo(AfterwordBuilder builder) {
    Services services = new Services();
    return builder
        .settings(SETTINGS)
        .trigger(
            Trigger.named("geocode")
                .table("addresses")
                .watch("street", "city")
                .writes("lat", "lon")
                .repeatable(true)
                .handle(services::geocode))
        .trigger(
            Trigger.named("charge")
                .table("orders")
                .columns("total")
                .writes("payment")
                .handle(Services::charge))
        .trigger(
            Trigger.named("receipt")
                .table("orders")
                .watch("payment")
                .when("NEW.payment IS NOT NULL")
                .handle(change -> services.mail()));
  }

  /** The map learns of the new street just after its change has become a dead letter. */
  private Outcome geocode(Change<Row> change) throws IOException, InterruptedException {
    take(120);
    String street = requireNonNull(change.row().get("street", String.class));
    if (street.equals(NEW_STREET) && newStreetLookUps.incrementAndGet() <= SETTINGS.attempts()) {
      throw new IOException("The map service answered 404: no such street");
    } else if (!street.equals(NEW_STREET) && chance(0.03)) {
      throw new IOException("The map service answered 500");
    }
    double lat = (530_000 + Math.floorMod(street.hashCode(), 9000)) / 1e4;
    double lon = -(10_000 + Math.floorMod(change.row().hashCode(), 9000)) / 1e4;
    return Outcome.update("lat", lat).and("lon", lon).withSummary("Found at " + lat + ", " + lon);
  }

  private static Outcome charge(Change<Row> change) throws IOException, InterruptedException {
    take(400);
    if (chance(0.01)) {
      return Outcome.fail(chance(0.7) ? "Card declined: insufficient funds" : "Card expired");
    } else if (chance(0.08)) {
      throw new IOException("The card's issuer did not answer");
    }
    return Outcome.update("payment", "pay_" + change.id().substring(0, 8))
        .withSummary("Charged " + change.row().get("total"));
  }

  private Outcome mail() throws InterruptedException {
    take(60);
    return Duration.between(opened, Instant.now()).toSeconds() % 90 >= 65
        ? Outcome.unavailable("The mail server refuses connections")
        : Outcome.done().withSummary("Receipt sent");
  }

  private static void take(int medianMillis) throws InterruptedException {
    Thread.sleep(
        Math.round(medianMillis * Math.exp(ThreadLocalRandom.current().nextGaussian() / 2)));
  }

  private static boolean chance(double share) {
    return ThreadLocalRandom.current().nextDouble() < share;
  }
}
