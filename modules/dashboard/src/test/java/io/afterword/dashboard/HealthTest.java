package io.afterword.dashboard;

import static io.afterword.dashboard.Shop.soon;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.fixtures.LogLines;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TcpProxy;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class HealthTest {
  @AutoClose private final Shop shop = new Shop(MariaDbServer.shared().newDatabase());

  @Test
  void aChangeThatAwaitsACallbackIsCountedApartAndIsNotStalled() {
    try (Dashboard dashboard = shop.dashboard().stallAfter(Duration.ofNanos(1)).start()) {
      shop.insert(1, "ask first");
      soon().until(() -> shop.engine.operations().triggers().status("shout").awaiting() == 1);
      shop.metrics.monitor().read();
      shop.metrics.monitor().read();

      Client client = new Client(dashboard);
      assertThat(client.get("/health").status()).isEqualTo(200);
      assertThat(client.get("/metrics").body())
          .contains(
              "afterword_awaiting{trigger=\"shout\"} 1.0",
              "afterword_stalled_seconds{trigger=\"shout\"} 0.0");
    }
  }

  @Test
  void aLostDatabaseFailsReadinessButNotLiveness() throws IOException {
    int port = URI.create(shop.db.url().substring("jdbc:".length())).getPort();
    try (HikariDataSource pool = new HikariDataSource()) {
      TcpProxy proxy = new TcpProxy(port);
      pool.setJdbcUrl(shop.db.url().replace(":" + port + "/", ":" + proxy.port() + "/"));
      pool.setConnectionTimeout(500);
      try (Dashboard dashboard = Dashboard.builder(pool).port(0).start()) {
        Client client = new Client(dashboard);
        try (proxy) {
          assertThat(client.get("/health/ready").status()).isEqualTo(200);
        }

        soon().until(() -> client.get("/health/ready").status() == 503);
        assertThat(client.get("/health").body()).contains("the database cannot be read");
        assertThat(client.get("/health/live").status()).isEqualTo(200);
        assertThat(client.get("/api/runs?trigger=shout").status()).isEqualTo(503);
        assertThat(client.get("/metrics").body())
            .contains("afterword_database_up 0.0", "afterword_pending{trigger=\"shout\"} NaN");
      }
    }
  }

  @Test
  void workThatNobodyDoesIsReportedAsStalledAndAStoppedEngineIsNotLive() {
    try (Dashboard own = shop.dashboard().start();
        Dashboard remote =
            Dashboard.builder(shop.db.dataSource())
                .port(0)
                .stallAfter(Duration.ofMillis(1))
                .start()) {
      Client client = new Client(remote);
      assertThat(client.get("/health").status()).isEqualTo(200);
      assertThat(new Client(own).get("/health/live").status()).isEqualTo(200);

      shop.engine.close();
      shop.insert(1, "anybody there?");

      assertThat(new Client(own).get("/health/live").status()).isEqualTo(503);
      soon().until(() -> client.get("/health").status() == 503);
      assertThat(client.get("/health").body()).contains("trigger shout: stalled");
      assertThat(client.get("/health/ready").status()).isEqualTo(200);
    }
  }

  @Test
  void aThreadThatDiesIsLoggedAndFailsLiveness() {
    InstantSource deadly =
        () -> {
          if (Thread.currentThread().getName().equals("afterword-sweep")) {
            throw new Indescribable();
          }
          return Instant.now();
        };
    shop.db.execute("CREATE TABLE t (id INT PRIMARY KEY)");
    try (LogLines log = new LogLines();
        Afterword engine =
            Afterword.builder(shop.db.dataSource())
                .clock(deadly.withZone(ZoneOffset.UTC))
                .trigger(Trigger.named("t").table("t").handle(change -> Outcome.done()))
                .start()) {
      // Before anyone asks for health, which would log it too.
      soon().until(() -> log.with("sweep thread ended").size() == 1);

      try (Dashboard dashboard = shop.dashboard().engine(engine).start()) {
        Client client = new Client(dashboard);
        assertThat(client.get("/health/live").status()).isEqualTo(503);
        assertThat(client.get("/health/live").body()).contains("sweep thread");
      }
    }
  }

  /** Stands for an error whose handling fails too, as when memory has run out. */
  private static final class Indescribable extends Error {
    private static final long serialVersionUID = 1;

    @Override
    public String getMessage() {
      throw new OutOfMemoryError("while describing an error");
    }
  }

  @Test
  void driftIsReportedByAnyProcess() {
    shop.db.execute("ALTER TABLE notes DROP COLUMN note");

    try (Dashboard remote = Dashboard.builder(shop.db.dataSource()).port(0).start()) {
      Client client = new Client(remote);
      soon().until(() -> client.get("/health").status() == 503);
      assertThat(client.get("/health").json().at("/problems/0").stringValue())
          .contains("trigger shout", "note");
      assertThat(client.get("/api/status").ok().at("/triggers/0/state").stringValue())
          .isEqualTo("drifted");
    }
  }

  @Test
  void anOpenBreakerIsAWarningInAnyProcessAndAnAlertOnceNothingHasEndedForLong() {
    shop.db.execute("INSERT INTO notes (id, note) SELECT seq, 'unreachable' FROM seq_1_to_500");
    soon()
        .until(
            () ->
                shop.engine.operations().triggers().status("shout").state()
                    == TriggerStatus.State.BREAKER_OPEN);
    try (Dashboard remote = Dashboard.builder(shop.db.dataSource()).port(0).start();
        Dashboard impatient = shop.dashboard().stallAfter(Duration.ofMillis(1)).start()) {
      soon()
          .untilAsserted(
              () ->
                  assertThat(new Client(remote).get("/health").ok().at("/warnings").toString())
                      .contains("breaker is open: nobody answers"));
      Client client = new Client(impatient);
      soon()
          .untilAsserted(
              () ->
                  assertThat(client.get("/health").json().at("/problems").toString())
                      .contains("breaker is open: nobody answers"));
      assertThat(client.get("/health/ready").status()).isEqualTo(200);
    }
  }

  @Test
  void anEngineThatComesLaterIsWatchedAndItsDriftFailsReadiness() {
    AtomicReference<Afterword> engine = new AtomicReference<>();
    try (Dashboard dashboard =
        shop.dashboard().engine(() -> Optional.ofNullable(engine.get())).start()) {
      Client client = new Client(dashboard);
      shop.db.execute("ALTER TABLE notes DROP COLUMN note");
      soon().until(() -> !shop.engine.health().isHealthy());
      assertThat(client.get("/health/ready").status()).isEqualTo(200);

      engine.set(shop.engine);

      assertThat(client.get("/health/ready").status()).isEqualTo(503);
    }
  }
}
