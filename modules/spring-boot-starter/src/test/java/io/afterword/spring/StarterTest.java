package io.afterword.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Listener;
import io.afterword.core.Operations;
import io.afterword.core.Trigger;
import io.afterword.dashboard.Metrics;
import io.afterword.fixtures.TestDatabase;
import io.afterword.spring.plain.Greeting;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.search.Search;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.bridge.SLF4JBridgeHandler;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceInitializationAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.export.simple.SimpleMetricsExportAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Whole applications without JPA, on H2. */
class StarterTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final String SCHEMA = "classpath:flyway/V1__greeting.sql";

  private final String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
  private final ApplicationContextRunner bare =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  AfterwordAutoConfiguration.class,
                  DataSourceAutoConfiguration.class,
                  DataSourceInitializationAutoConfiguration.class,
                  JdbcTemplateAutoConfiguration.class))
          .withPropertyValues("spring.datasource.url=" + url, "afterword.defaults.mailboxes=1");
  private final ApplicationContextRunner withTrigger =
      bare.withUserConfiguration(ApplicationPackage.class);
  private final ApplicationContextRunner withSchema =
      withTrigger.withPropertyValues("spring.sql.init.schema-locations=" + SCHEMA);
  private final ApplicationContextRunner application = withSchema.withBean(Greeting.Greeter.class);

  @AutoConfigurationPackage(basePackageClasses = Greeting.class)
  static class ApplicationPackage {}

  @BeforeAll
  static void sendLiquibasesLogToTheFile() {
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
  }

  private static boolean isClosingTheEngine(Thread thread) {
    return Stream.of(thread.getStackTrace())
        .anyMatch(frame -> frame.getClassName().equals(Afterword.class.getName()));
  }

  private static void assertGreets(ApplicationContext context) {
    JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
    jdbc.update("INSERT INTO greeting (id, name) VALUES (1, 'Ada')");
    context.getBean(AfterwordEngine.class).running().orElseThrow().awaitIdle(PATIENCE);
    assertThat(jdbc.queryForObject("SELECT text FROM greeting", String.class))
        .isEqualTo("Hello, Ada");
  }

  @ParameterizedTest
  @ValueSource(classes = {FlywayAutoConfiguration.class, LiquibaseAutoConfiguration.class})
  void itStartsAfterTheMigrationsEvenWhenBeansAreLazy(Class<?> migrations) {
    withTrigger
        .withBean(Greeting.Greeter.class)
        .withConfiguration(AutoConfigurations.of(migrations))
        .withInitializer(
            context ->
                context.addBeanFactoryPostProcessor(
                    new LazyInitializationBeanFactoryPostProcessor()))
        .withPropertyValues(
            "spring.flyway.locations=classpath:flyway",
            "spring.liquibase.analytics-enabled=false",
            "spring.liquibase.change-log=classpath:liquibase/greeting.sql")
        .run(StarterTest::assertGreets);
  }

  @Test
  void itNeedsNeitherJpaNorActuator() {
    application
        .withClassLoader(
            new FilteredClassLoader(
                "org.hibernate", "org.springframework.boot.health", "io.micrometer"))
        .run(
            context -> {
              assertGreets(context);
              assertThat(context)
                  .doesNotHaveBean(Metrics.class)
                  .doesNotHaveBean(PersistenceUnit.Source.class);
            });
  }

  @Test
  void aCallInProgressIsWrittenBackBeforeThePoolCloses() {
    CountDownLatch called = new CountDownLatch(1);
    CountDownLatch closing = new CountDownLatch(1);
    Greeting.Greeter slow =
        new Greeting.Greeter() {
          @Override
          public Outcome handle(Change<Greeting> change) throws Exception {
            called.countDown();
            closing.await();
            return super.handle(change);
          }
        };
    withSchema
        .withBean(Greeting.Greeter.class, () -> slow)
        .run(
            context -> {
              context
                  .getBean(JdbcTemplate.class)
                  .update("INSERT INTO greeting VALUES (1, 'Ada', NULL)");
              called.await();
              Thread closer = new Thread(context::close);
              closer.start();
              await().atMost(PATIENCE).until(() -> isClosingTheEngine(closer));
              closing.countDown();
              closer.join();
            });
    assertThat(
            new JdbcTemplate(new DriverManagerDataSource(url, "sa", ""))
                .queryForList("SELECT text FROM greeting", String.class))
        .containsExactly("Hello, Ada");
  }

  @Test
  void healthMetricsOperationsAndTheDashboardShowTheEngine() {
    application
        .withConfiguration(
            AutoConfigurations.of(
                MetricsAutoConfiguration.class, SimpleMetricsExportAutoConfiguration.class))
        .withPropertyValues("afterword.dashboard.enabled=true", "afterword.dashboard.port=0")
        .run(
            context -> {
              assertGreets(context);
              HealthIndicator indicator = context.getBean(HealthIndicator.class);
              assertThat(indicator.health().getStatus()).isEqualTo(Status.UP);
              assertThat(context.getBean(Operations.class).triggers().names())
                  .containsExactly("greet_1");
              assertThat(
                      Search.in(context.getBean(MeterRegistry.class))
                          .tag("trigger", "greet_1")
                          .timers())
                  .anyMatch(timer -> timer.count() == 1);
              URI dashboard = context.getBean(AfterwordDashboard.class).url().orElseThrow();
              try (InputStream page = dashboard.resolve("metrics").toURL().openStream()) {
                assertThat(page).asString(UTF_8).contains("greet_1");
              }

              context.getBean(AfterwordEngine.class).running().orElseThrow().halt();
              Health stopped = indicator.health();
              assertThat(stopped.getStatus()).isEqualTo(Status.DOWN);
              assertThat(stopped.getDetails().get("problems")).asString().contains("stopped");
            });
  }

  @Test
  void theDashboardsGuardsComeFromProperties() {
    application
        .withPropertyValues(
            "afterword.dashboard.enabled=true",
            "afterword.dashboard.port=0",
            "afterword.dashboard.token=s3same",
            "afterword.dashboard.read-only=true",
            "afterword.dashboard.allowed-hosts=ops.example")
        .run(
            context -> {
              URI pause =
                  context
                      .getBean(AfterwordDashboard.class)
                      .url()
                      .orElseThrow()
                      .resolve("api/pause?trigger=greet_1");
              HttpRequest.Builder request =
                  HttpRequest.newBuilder(pause)
                      .header("Origin", "https://ops.example")
                      .POST(HttpRequest.BodyPublishers.noBody());
              HttpClient client = HttpClient.newHttpClient();

              assertThat(
                      client
                          .send(request.build(), HttpResponse.BodyHandlers.ofString())
                          .statusCode())
                  .isEqualTo(401);
              request.header("Authorization", "Bearer s3same");
              assertThat(client.send(request.build(), HttpResponse.BodyHandlers.ofString()).body())
                  .contains("read-only");
            });
  }

  @Test
  void triggerBeansListenersAndPropertiesReachTheEngine() {
    List<String> dead = new CopyOnWriteArrayList<>();
    Listener listener =
        new Listener() {
          @Override
          public void deadLetter(String trigger, Ending ending) {
            dead.add(trigger);
          }
        };
    application
        .withBean(Listener.class, () -> listener)
        .withBean(
            Trigger.class,
            () ->
                Trigger.named("Audit_2")
                    .table("greeting")
                    .handle(
                        change -> {
                          throw new IOException("no");
                        }))
        .withPropertyValues("afterword.triggers.Audit_2.retry.attempts=1")
        .run(StarterTest::assertGreets);
    assertThat(dead).containsExactly("Audit_2");
  }

  @Test
  void itsBeansGiveWayToTheApplications() {
    try (TestDatabase own = TestDatabase.h2()) {
      own.execute("CREATE TABLE t (id INT PRIMARY KEY)");
      Afterword engine =
          Afterword.builder(own.dataSource())
              .trigger(Trigger.named("own").table("t").handle(change -> Outcome.done()))
              .start();
      withTrigger
          .withBean(Afterword.class, () -> engine)
          .withBean(Operations.class, engine::operations)
          .run(
              context -> {
                assertThat(context)
                    .doesNotHaveBean(AfterwordEngine.class)
                    .hasSingleBean(Operations.class);
                assertThat(context.getBean(HealthIndicator.class).health().getStatus())
                    .isEqualTo(Status.UP);
              });
    }
  }

  @Test
  void withoutTriggersOrWhenSwitchedOffNothingIsInstalled() {
    for (ApplicationContextRunner runner :
        List.of(bare, application.withPropertyValues("afterword.enabled=false"))) {
      runner.run(
          context ->
              assertThat(context.getBean(JdbcTemplate.class).queryForList("SHOW TABLES"))
                  .asString()
                  .doesNotContainIgnoringCase("afterword"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "afterword.defaults.concurency=3, afterword.defaults.concurency",
    "afterword.triggers.greet.timeout=3s, there are settings for greet",
    "afterword.defaults.rate.calls=3, afterword.defaults.rate.period has no default",
    "afterword.defaults.concurrency=0, concurrency",
    "afterword.run-ddl=false, DDL is switched off",
    "afterword.cluster.enabled=true, H2"
  })
  void aWrongPropertyStopsTheStart(String property, String message) {
    application
        .withPropertyValues(property)
        .run(context -> assertThat(context).getFailure().rootCause().hasMessageContaining(message));
  }

  @Test
  void whatIsMissingIsNamed() {
    withSchema.run(
        context ->
            assertThat(context)
                .getFailure()
                .rootCause()
                .hasMessageContainingAll("Greeter", "declare one bean"));
    application
        .withPropertyValues("afterword.dashboard.enabled=true")
        .withClassLoader(new FilteredClassLoader("io.micrometer.prometheusmetrics"))
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .rootCause()
                    .hasMessageContaining("io.afterword:afterword-dashboard"));
  }
}
