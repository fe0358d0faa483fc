package io.afterword.spring.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import io.afterword.spring.test.AutoConfigureAfterwordKit;
import io.afterword.testkit.AfterwordKit;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** JdbcTemplate, repositories and transactional beans inside a write-back, on MariaDB. */
@SpringBootTest(
    properties = {
      "spring.flyway.enabled=false",
      "spring.liquibase.enabled=false",
      "spring.main.banner-mode=off",
      "spring.jpa.hibernate.ddl-auto=create",
      "spring.jpa.properties.hibernate.cache.region.factory_class=jcache",
      "spring.jpa.properties.hibernate.javax.cache.missing_cache_strategy=create",
      "afterword.defaults.mailboxes=1",
      "afterword.triggers.book.retry.attempts=2"
    })
@AutoConfigureAfterwordKit
class TransactionsTest {
  @Autowired AfterwordKit kit;
  @Autowired Accounts accounts;
  @Autowired Deposits deposits;
  @Autowired Bookkeeper bookkeeper;
  @Autowired Booking booking;
  @Autowired Witness witness;
  @Autowired EntityManagerFactory hibernate;

  @SpringBootConfiguration
  @EnableAutoConfiguration
  @EnableJpaRepositories(considerNestedRepositories = true)
  @Import({Booking.class, Bookkeeper.class, Witness.class})
  static class Application {
    @Bean
    DataSource dataSource() {
      TestDatabase db = MariaDbServer.shared().newDatabase();
      db.execute("CREATE TABLE entry (cents INT)");
      return db.dataSource();
    }
  }

  interface Accounts extends CrudRepository<Account, Long> {}

  interface Deposits extends CrudRepository<Deposit, Long> {}

  record Booked(int cents) {}

  static class Booking implements Handler<Deposit> {
    @Autowired Bookkeeper bookkeeper;
    final List<String> closed = new CopyOnWriteArrayList<>();
    volatile SqlWork afterwards;

    @Override
    public Outcome handle(Change<Deposit> change) {
      return Outcome.transaction(new Entry(change.row().amountInCents));
    }

    /** Like a workflow, it knows its summary only once it has run. */
    private class Entry implements SqlWork, AutoCloseable {
      private final int cents;
      private String summary;

      Entry(int cents) {
        this.cents = cents;
      }

      @Override
      public void run(Connection connection) throws Exception {
        bookkeeper.book(cents);
        afterwards.run(connection);
        summary = "booked " + cents;
      }

      @Override
      public String summary() {
        return summary;
      }

      @Override
      public void close() {
        closed.add(String.valueOf(summary));
      }
    }
  }

  @Transactional
  static class Bookkeeper {
    @Autowired Accounts accounts;
    @Autowired JdbcTemplate jdbc;
    @Autowired ApplicationEventPublisher events;

    public void book(int cents) {
      accounts.findById(1L).orElseThrow().balance += cents;
      jdbc.update("INSERT INTO entry VALUES (?)", cents);
      events.publishEvent(new Booked(cents));
    }

    public void fail() {
      throw new IllegalStateException("refused");
    }
  }

  /** Notes what another connection sees when each transaction is said to be over. */
  static class Witness {
    final List<String> heard = new CopyOnWriteArrayList<>();
    @Autowired JdbcTemplate jdbc;

    @TransactionalEventListener
    void committed(Booked event) {
      heard.add("committed " + jdbc.queryForObject("SELECT COUNT(*) FROM entry", Long.class));
    }

    @TransactionalEventListener(phase = TransactionPhase.AFTER_ROLLBACK)
    void rolledBack(Booked event) {
      heard.add("rolled back");
    }
  }

  @BeforeEach
  void deposit() {
    kit.execute("DELETE FROM entry");
    accounts.deleteAll();
    hibernate.getCache().evictAll();
    accounts.save(new Account());
    witness.heard.clear();
    booking.closed.clear();
    booking.afterwards = connection -> {};
    deposits.save(new Deposit());
  }

  private void assertBooked(int cents) {
    assertThat(kit.query("SELECT balance FROM account").get(0).get("balance")).isEqualTo(cents);
    assertThat(accounts.findById(1L).orElseThrow().balance).isEqualTo(cents);
    assertThat(kit.query("SELECT * FROM entry")).hasSize(cents / 5);
  }

  @Test
  void allOfItCommitsWithTheRunAndEventsFollowTheCommit() {
    kit.drain();
    assertThat(kit.runs("book"))
        .extracting("status", "attempts")
        .containsExactly(tuple(RunStatus.DONE, 1));
    assertBooked(5);
    assertThat(hibernate.getCache().contains(Account.class, 1L)).isTrue();
    assertThat(witness.heard).containsExactly("committed 1");
  }

  @Test
  void theWorkKeepsItsOwnSummaryAndIsClosed() {
    kit.drain();
    assertThat(kit.runs("book")).extracting("summary").containsExactly("booked 5");
    await().untilAsserted(() -> assertThat(booking.closed).containsExactly("booked 5"));
  }

  @Test
  void aFailureUndoesAllOfIt() {
    booking.afterwards = connection -> bookkeeper.fail();
    kit.advance(Duration.ofMinutes(1));
    assertThat(kit.deadLetters("book").get(0).error()).contains("refused");
    assertBooked(0);
    assertThat(witness.heard).containsExactly("rolled back", "rolled back");
  }

  @Test
  void aSwallowedFailureOfATransactionalBeanDoesToo() {
    booking.afterwards = connection -> assertThatThrownBy(bookkeeper::fail);
    kit.advance(Duration.ofMinutes(1));
    assertThat(kit.deadLetters("book").get(0).error()).contains("rollback-only");
    assertBooked(0);
  }

  @Test
  void aConnectionLostJustBeforeTheCommitBooksOnceAndAnnouncesOnce() {
    booking.afterwards =
        connection -> {
          booking.afterwards = next -> {};
          long id = connectionId();
          TransactionSynchronizationManager.registerSynchronization(
              new TransactionSynchronization() {
                @Override
                public void beforeCompletion() {
                  CompletableFuture.runAsync(() -> kit.execute("KILL " + id)).join();
                }
              });
        };
    kit.advance(Duration.ofMinutes(1));
    assertBooked(5);
    assertThat(witness.heard).containsExactly("rolled back", "committed 1");
  }

  @Test
  void aLockedRowIsWaitedForWithoutUsingAnAttempt() throws SQLException {
    try (Connection other = kit.dataSource().getConnection()) {
      other.setAutoCommit(false);
      other.createStatement().execute("SELECT * FROM account FOR UPDATE");
      CompletableFuture<Long> drained = CompletableFuture.supplyAsync(kit::drain);
      await().atMost(Duration.ofSeconds(60)).until(() -> witness.heard.size() > 2);
      other.commit();
      assertThat(drained.join()).isEqualTo(1);
    }
    assertBooked(5);
    assertThat(kit.runs("book").get(0).attempts()).isEqualTo(1);
  }

  private long connectionId() {
    return witness.jdbc.queryForObject("SELECT CONNECTION_ID()", Long.class);
  }
}
