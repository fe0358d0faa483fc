package io.afterword.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.core.Trigger;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OneToOne;
import jakarta.persistence.OrderBy;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.hibernate.LazyInitializationException;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A trigger names the associations that its handler reads. */
class FetchTest extends JpaCase {
  private final List<Sale> seen = new CopyOnWriteArrayList<>();

  @Entity(name = "Sale")
  @AsyncTrigger(
      name = "ship",
      fetch = {
        "lines",
        "lines.maker",
        "customer",
        "tags",
        "invoice",
        "route.carrier",
        "route.stops"
      },
      handler = Keeper.class)
  static class Sale {
    @Id long id;
    String note;

    @ManyToOne(fetch = FetchType.LAZY)
    Party customer;

    @OneToMany(mappedBy = "sale")
    @OrderBy("id")
    List<Line> lines;

    @ElementCollection List<String> tags;

    @OneToOne(mappedBy = "sale")
    Invoice invoice;

    @Embedded Route route;
  }

  @Embeddable
  static class Route {
    @ManyToOne(fetch = FetchType.LAZY)
    Party carrier;

    @ElementCollection List<String> stops;
  }

  @Entity(name = "Line")
  static class Line {
    @Id long id;
    @ManyToOne Sale sale;

    @ManyToOne(fetch = FetchType.LAZY)
    Party maker;
  }

  @Entity(name = "Invoice")
  static class Invoice {
    @Id long id;
    @OneToOne Sale sale;
  }

  @Entity(name = "Party")
  static class Party {
    @Id long id;
    String name;

    public String getName() {
      return name;
    }
  }

  record Keeper(List<Sale> seen) implements Handler<Sale> {
    @Override
    public Outcome handle(Change<Sale> change) {
      seen.add(change.row());
      return Outcome.done();
    }
  }

  @BeforeEach
  void createTables() {
    connect(
        "MariaDB",
        Map.of("hibernate.generate_statistics", true),
        Sale.class,
        Line.class,
        Invoice.class,
        Party.class);
    db.execute("INSERT INTO party (id, name) VALUES (1, 'Ada'), (2, 'Bob'), (3, 'Cy')");
  }

  private void sell(long id) {
    db.execute("INSERT INTO sale (id, note, customer_id, carrier_id) VALUES (?, 'old', 1, 3)", id);
    db.execute("INSERT INTO line (id, sale_id, maker_id) VALUES (?, ?, 2)", id * 10, id);
    db.execute("INSERT INTO line (id, sale_id, maker_id) VALUES (?, ?, 3)", id * 10 + 1, id);
  }

  private static Trigger<Sale> ship(String... fetch) {
    return Trigger.named("ship", Sale.class).fetch(fetch);
  }

  @Test
  void associationsAreLoadedAndTheRowKeepsTheChangesValues() {
    start(JpaTriggers.of(hibernate).addAnnotated(builder(), new Keeper(seen)));
    sell(1);
    db.execute("INSERT INTO sale_tags VALUES (1, 'gift')");
    db.execute("INSERT INTO sale_stops VALUES (1, 'York')");
    db.execute("INSERT INTO invoice (id, sale_id) VALUES (7, 1)");
    db.execute("UPDATE sale SET note = 'new', customer_id = 2");
    drain();

    assertThat(errors()).isEmpty();
    Sale sale = seen.get(0);
    assertThat(sale.note).isEqualTo("old");
    assertThat(sale.customer.getName()).isEqualTo("Ada");
    assertThat(sale.route.carrier.getName()).isEqualTo("Cy");
    assertThat(sale.lines).extracting(line -> line.maker.getName()).containsExactly("Bob", "Cy");
    assertThat(sale.lines).allMatch(line -> line.sale == sale);
    assertThat(sale.tags).containsExactly("gift");
    assertThat(sale.route.stops).containsExactly("York");
    assertThat(sale.invoice.id).isEqualTo(7);
    assertThat(db.strings("SELECT note FROM sale")).containsExactly("new");
  }

  @Test
  void aCallThatWaitsForAConnectionIsKeptAlive() throws Exception {
    SessionFactoryImplementor factory = hibernate.unwrap(SessionFactoryImplementor.class);
    Site site = factory.fromSession(session -> session.doReturningWork(Site::of));
    EntityModel model =
        new EntityModel(
            factory.getMappingMetamodel().getEntityDescriptor(Sale.class), site, problem -> {});
    Handler<Sale> done = change -> Outcome.done();
    Handler<Sale> loading = (Handler<Sale>) new AssociationLoader(model, List.of()).before(done);
    // Two loads hold both connections until the third call has been kept alive.
    CountDownLatch keptAlive = new CountDownLatch(1);
    InvocationHandler stalling =
        (proxy, method, arguments) -> {
          if (method.getName().equals("keepAlive")) {
            keptAlive.countDown();
            return null;
          }
          keptAlive.await();
          throw new IllegalStateException("It has no row");
        };
    @SuppressWarnings("unchecked")
    Change<Sale> change =
        (Change<Sale>)
            Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Change.class}, stalling);
    Callable<Outcome> call = () -> loading.handle(change);
    ExecutorService threads = Executors.newFixedThreadPool(3);
    try {
      for (Future<Outcome> each :
          threads.invokeAll(List.of(call, call, call), 30, TimeUnit.SECONDS)) {
        assertThat(each.get()).isEqualTo(Outcome.done());
      }
    } finally {
      threads.shutdownNow();
    }
  }

  @Test
  void noSessionIsOpenDuringTheCallAndWhatIsNotNamedStaysUnloaded() {
    start(
        ship("lines")
            .handleAsync(
                change -> {
                  var statistics = hibernate.getStatistics();
                  assertThat(statistics.getSessionCloseCount())
                      .isGreaterThanOrEqualTo(statistics.getSessionOpenCount());
                  seen.add(change.row());
                  return CompletableFuture.completedFuture(Outcome.done());
                }));
    sell(1);
    drain();

    assertThat(errors()).isEmpty();
    assertThat(seen.get(0).lines).hasSize(2);
    assertThatThrownBy(() -> seen.get(0).tags.size())
        .isInstanceOf(LazyInitializationException.class);
  }

  @Test
  void eachEntityOfABatchGetsItsOwn() {
    start(
        ship("lines")
            .handleBatch(
                changes ->
                    changes.stream().map(change -> new Keeper(seen).handle(change)).toList()));
    sell(1);
    sell(2);
    drain();

    assertThat(seen)
        .hasSize(2)
        .allSatisfy(
            sale ->
                assertThat(sale.lines)
                    .extracting(line -> line.id)
                    .containsExactly(sale.id * 10, sale.id * 10 + 1));
  }

  @Test
  void aDeletedRowHasWhatIsLeft() {
    start(ship("lines", "customer", "route.carrier").on(Operation.DELETE).handle(new Keeper(seen)));
    db.execute("INSERT INTO sale (id, customer_id, carrier_id) VALUES (1, 1, 3)");
    db.execute("DELETE FROM sale");
    db.execute("DELETE FROM party WHERE id = 3");
    drain();

    assertThat(errors()).isEmpty();
    assertThat(seen.get(0).lines).isEmpty();
    assertThat(seen.get(0).customer.getName()).isEqualTo("Ada");
    assertThatThrownBy(() -> seen.get(0).route.carrier.getName())
        .isInstanceOf(LazyInitializationException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          line | Sale has no association line; name one of [customer, invoice, lines, tags]
          note | Sale has no association note
          lines.makr | Line has no association makr; name one of [maker, sale]
          customer.name | Party has no association name; it has none
          tags.first | end it before first
          route | that is an embeddable
          """)
  void aWrongNameIsRefusedWithTheFix(String path, String problem) {
    assertThatThrownBy(() -> start(ship(path).handle(new Keeper(seen))))
        .hasMessageContainingAll("trigger ship: fetch names \"" + path, problem);
  }
}
