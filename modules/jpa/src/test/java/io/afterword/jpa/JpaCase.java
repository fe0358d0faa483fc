package io.afterword.jpa;

import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.hibernate.boot.model.naming.PhysicalNamingStrategySnakeCaseImpl;
import org.hibernate.jpa.HibernatePersistenceConfiguration;
import org.junit.jupiter.api.AfterEach;

/** A real Hibernate and an engine on one database. */
abstract class JpaCase {
  private final Deque<AutoCloseable> open = new ArrayDeque<>();
  protected TestDatabase db;
  protected SessionFactory hibernate;
  private Afterword engine;

  protected void connect(String database, Map<String, ?> properties, Class<?>... entities) {
    db =
        closing(
            switch (database) {
              case "H2" -> TestDatabase.h2();
              case "PostgreSQL" -> PostgresServer.shared().newDatabase();
              default -> MariaDbServer.shared().newDatabase();
            });
    connect(properties, entities);
  }

  protected void connect(Map<String, ?> properties, Class<?>... entities) {
    HibernatePersistenceConfiguration configuration = new HibernatePersistenceConfiguration("test");
    Stream.of(entities).forEach(configuration::managedClass);
    configuration
        .property("hibernate.connection.datasource", db.dataSource())
        .property("hibernate.hbm2ddl.auto", "create-only")
        .property("hibernate.hbm2ddl.halt_on_error", true)
        .property("hibernate.cache.use_second_level_cache", false)
        .property("hibernate.physical_naming_strategy", new PhysicalNamingStrategySnakeCaseImpl())
        .properties(properties);
    hibernate = closing(configuration.createEntityManagerFactory());
  }

  protected AfterwordBuilder builder() {
    return Afterword.builder(db.dataSource())
        .settings(TriggerSettings.defaults().manual(true).mailboxes(1).attempts(1));
  }

  protected void start(Trigger<?>... triggers) {
    AfterwordBuilder builder = builder();
    Stream.of(triggers).forEach(trigger -> JpaTriggers.of(hibernate).add(builder, trigger));
    start(builder);
  }

  protected void start(AfterwordBuilder builder) {
    engine = closing(builder.start());
  }

  protected long drain() {
    return engine.drain(Duration.ofSeconds(60));
  }

  protected List<String> errors() {
    return db.strings("SELECT summary FROM afterword_run WHERE summary IS NOT NULL");
  }

  protected void persist(Object... entities) {
    hibernate.inTransaction(session -> Stream.of(entities).forEach(session::persist));
  }

  protected void merge(Object entity) {
    hibernate.inTransaction(session -> session.merge(entity));
  }

  protected <T> T load(Class<T> type, Object id) {
    return hibernate.fromTransaction(session -> session.find(type, id));
  }

  protected <T extends AutoCloseable> T closing(T resource) {
    open.push(resource);
    return resource;
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable resource : open) {
      resource.close();
    }
  }
}
