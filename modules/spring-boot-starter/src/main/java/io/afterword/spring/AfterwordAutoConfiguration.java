package io.afterword.spring;

import io.afterword.core.Afterword;
import io.afterword.core.Operations;
import io.afterword.core.StartupException;
import io.afterword.dashboard.Dashboard;
import io.afterword.dashboard.DashboardBuilder;
import io.afterword.dashboard.Metrics;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.hibernate.SessionFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.util.ClassUtils;

/** Runs the application's triggers on its DataSource. Each bean gives way to the application's. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "afterword.enabled", matchIfMissing = true)
@EnableConfigurationProperties(AfterwordProperties.class)
public final class AfterwordAutoConfiguration {
  private AfterwordAutoConfiguration() {}

  /** Runs before any bean is made, and so before one misses a class or a method. */
  @Bean
  static BeanFactoryPostProcessor afterwordSpringBootCheck() {
    return beans -> {
      String version = SpringBootVersion.getVersion();
      if (version.matches("[0-3]\\..*")) {
        throw new StartupException(
            List.of(
                "afterword-spring-boot-starter needs Spring Boot 4, found %s; upgrade, or use the dependency io.afterword:afterword-core in its place and start the engine with Afterword.builder"
                    .formatted(version)));
      }
    };
  }

  @Bean
  @ConditionalOnMissingBean({Afterword.class, AfterwordEngine.class})
  @DependsOnDatabaseInitialization
  static AfterwordEngine afterwordEngine(
      ApplicationContext context, DataSource dataSource, AfterwordProperties properties) {
    return new AfterwordEngine(
        new Assembly(context, dataSource, properties), properties.autoStart());
  }

  @Bean
  @ConditionalOnMissingBean
  static Operations afterwordOperations(DataSource dataSource) {
    return Operations.connect(dataSource);
  }

  /** The application's own engine, or else ours. */
  private static Optional<Afterword> running(ApplicationContext context) {
    ObjectProvider<AfterwordEngine> ours = context.getBeanProvider(AfterwordEngine.class);
    return Optional.ofNullable(context.getBeanProvider(Afterword.class).getIfUnique())
        .or(() -> ours.stream().findFirst().flatMap(AfterwordEngine::running));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({EntityManagerFactoryInfo.class, SessionFactory.class})
  static class WithHibernate {
    @Bean
    PersistenceUnit.Source afterwordPersistenceUnits(
        DataSource dataSource, ObjectProvider<EntityManagerFactory> factories) {
      return () -> HibernateUnit.on(dataSource, factories.orderedStream());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnEnabledHealthIndicator.class)
  static class WithHealth {
    @Bean
    @ConditionalOnMissingBean(name = "afterwordHealthIndicator")
    @ConditionalOnEnabledHealthIndicator("afterword")
    HealthIndicator afterwordHealthIndicator(ApplicationContext context) {
      return new AfterwordHealthIndicator(() -> running(context));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static class WithMicrometer {
    /** Spring Boot binds it to the registries, and the engine takes it as a listener. */
    @Bean
    @ConditionalOnMissingBean
    Metrics afterwordMetrics(DataSource dataSource) {
      return new Metrics(dataSource);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnBooleanProperty("afterword.dashboard.enabled")
  static class WithDashboard {
    private static final List<String> NEEDED =
        List.of(
            "io.micrometer.prometheusmetrics.PrometheusMeterRegistry",
            "tools.jackson.databind.ObjectMapper");

    @Bean
    @ConditionalOnMissingBean(
        value = AfterwordDashboard.class,
        type = "io.afterword.dashboard.Dashboard")
    AfterwordDashboard afterwordDashboard(
        ApplicationContext context, DataSource dataSource, AfterwordProperties properties) {
      if (!NEEDED.stream().allMatch(name -> ClassUtils.isPresent(name, context.getClassLoader()))) {
        throw new StartupException(
            List.of(
                "afterword.dashboard.enabled needs the dashboard's libraries; add the dependency io.afterword:afterword-dashboard"));
      }
      AfterwordProperties.Dashboard settings = properties.dashboard();
      return new AfterwordDashboard(
          () ->
              new Overlay<>(Dashboard.builder(dataSource))
                  .with(
                      context.getBeanProvider(Metrics.class).getIfUnique(),
                      DashboardBuilder::metrics)
                  .with(settings.host(), DashboardBuilder::host)
                  .with(settings.port(), DashboardBuilder::port)
                  .with(settings.stallAfter(), DashboardBuilder::stallAfter)
                  .result()
                  .engine(() -> running(context))
                  .token(settings.token())
                  .allowedHosts(settings.allowedHosts())
                  .readOnly(settings.readOnly()));
    }
  }
}
