package io.afterword.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.core.StartupException;
import io.afterword.core.Trigger;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OptimisticLockException;
import jakarta.persistence.Table;
import jakarta.persistence.Version;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.annotations.DynamicUpdate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An entity that was loaded before a write-back neither erases it nor hides it in a cache. */
class StaleSaveTest extends JpaCase {
  private static final Map<String, Object> CACHES =
      Map.of(
          "hibernate.cache.use_second_level_cache",
          true,
          "hibernate.cache.use_query_cache",
          true,
          "hibernate.cache.region.factory_class",
          "jcache",
          "hibernate.javax.cache.missing_cache_strategy",
          "create");

  @Entity(name = "Address")
  @Cache(usage = CacheConcurrencyStrategy.READ_WRITE, region = "addresses")
  @AsyncTrigger(name = "zip", watch = "streetName", writes = "zipCode", handler = Zip.class)
  static class Address {
    @Id long id = 1;
    String streetName = "Main";
    String resident;

    @Column(updatable = false)
    String zipCode;
  }

  record Zip() implements Handler<Address> {
    @Override
    public Outcome handle(Change<Address> change) {
      return Outcome.update("zipCode", "zip of " + change.row().streetName);
    }
  }

  @Entity(name = "Invoice")
  @Cache(usage = CacheConcurrencyStrategy.NONSTRICT_READ_WRITE, region = "invoices")
  static class Invoice extends Versioned {
    @Id long id = 1;
    int net = 100;
    Integer tax;
    Integer points;
  }

  @Entity(name = "Exposed")
  @DynamicUpdate
  static class Exposed {
    @Id long id;
    String zipCode;
    @Version Instant changedAt;
    @ManyToOne Address home;

    @ManyToOne
    @JoinColumn(updatable = false)
    Address office;
  }

  @Entity(name = "Mailing")
  @Table(name = "address")
  static class Mailing {
    @Id long id;
    String zipCode;
  }

  private static Trigger<Invoice> tax() {
    return Trigger.named("tax", Invoice.class)
        .watch("*")
        .writes("tax")
        .handle(change -> Outcome.update("tax", change.row().net / 5));
  }

  private void startAnnotated() {
    start(JpaTriggers.of(hibernate).addAnnotated(builder(), new Zip()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"H2", "MariaDB", "PostgreSQL"})
  void aColumnThatIsNotUpdatableSurvivesInTheTableAndTheCache(String database) {
    connect(database, CACHES, Address.class);
    startAnnotated();
    persist(new Address());
    Address stale = load(Address.class, 1L);
    assertThat(hibernate.getCache().contains(Address.class, 1L)).isTrue();
    drain();
    assertThat(load(Address.class, 1L).zipCode).isEqualTo("zip of Main");

    stale.resident = "Ada";
    merge(stale);

    assertThat(drain()).isZero();
    assertThat(db.strings("SELECT CONCAT(resident, ': ', zip_code) FROM address"))
        .containsExactly("Ada: zip of Main");
    assertThat(load(Address.class, 1L).zipCode).isEqualTo("zip of Main");
  }

  @ParameterizedTest
  @ValueSource(strings = {"H2", "MariaDB", "PostgreSQL"})
  void aVersionRefusesTheStaleSave(String database) {
    connect(database, CACHES, Invoice.class);
    start(tax());
    persist(new Invoice());
    Invoice stale = load(Invoice.class, 1L);
    drain();

    stale.net = 200;
    assertThatThrownBy(() -> merge(stale)).isInstanceOf(OptimisticLockException.class);

    Invoice fresh = load(Invoice.class, 1L);
    assertThat(fresh.tax).isEqualTo(20);
    fresh.net = 200;
    merge(fresh);
    drain();
    assertThat(load(Invoice.class, 1L).tax).isEqualTo(40);
  }

  @Test
  void twoTriggersThatWatchEverythingDoNotChaseTheVersion() {
    connect("H2", Map.of(), Invoice.class);
    start(
        tax(),
        Trigger.named("points", Invoice.class)
            .watch("*")
            .writes("points")
            .handle(change -> Outcome.update("points", 3)));
    persist(new Invoice());
    assertThat(drain()).isLessThan(8);
    assertThat(errors()).isEmpty();
    assertThat(db.rows("SELECT tax, points FROM invoice")).containsExactly(List.of(20, 3));
  }

  @Test
  void theValuesThatGoWithATransactionNameFieldsToo() {
    connect("H2", Map.of(), Address.class);
    start(
        Trigger.named("zip", Address.class)
            .watch("streetName")
            .writes("zipCode")
            .handle(
                change ->
                    new Outcome.Transaction(connection -> {}, Map.of("zipCode", "N1"), null)));
    persist(new Address());
    drain();
    assertThat(load(Address.class, 1L).zipCode).isEqualTo("N1");
  }

  @Test
  void aCachedQueryIsRunAgain() {
    connect("H2", CACHES, Address.class);
    startAnnotated();
    persist(new Address());
    Supplier<Long> unzipped =
        () ->
            hibernate.fromTransaction(
                session ->
                    session
                        .createQuery(
                            "select count(*) from Address where zipCode is null", Long.class)
                        .setCacheable(true)
                        .getSingleResult());
    hibernate.getStatistics().setStatisticsEnabled(true);
    await()
        .until(() -> unzipped.get() == 1 && hibernate.getStatistics().getQueryCacheHitCount() > 0);
    drain();
    assertThat(unzipped.get()).isZero();
  }

  @Test
  void aMappingThatCouldEraseAResultIsRefusedWithItsFix() {
    connect("H2", Map.of(), Address.class, Exposed.class);
    Trigger<Exposed> trigger =
        Trigger.named("t", Exposed.class)
            .writes("zipCode", "home", "office")
            .handle(change -> Outcome.done());
    assertThatExceptionOfType(StartupException.class)
        .isThrownBy(() -> start(trigger))
        .satisfies(e -> assertThat(e.problems()).hasSize(2))
        .withMessageContainingAll("field zipCode", "field home", "updatable = false");
  }

  @Test
  void soIsAnotherEntityOnTheSameTable() {
    connect("H2", Map.of(), Address.class, Mailing.class);
    assertThatThrownBy(this::startAnnotated).hasMessageContaining("saving a Mailing");
  }
}
