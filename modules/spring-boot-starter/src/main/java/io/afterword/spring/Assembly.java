package io.afterword.spring;

import static java.util.Objects.requireNonNull;

import io.afterword.AsyncTrigger;
import io.afterword.TriggerHandler;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.DeadLetterAlert;
import io.afterword.core.Listener;
import io.afterword.core.StartupException;
import io.afterword.core.Trigger;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.type.filter.AnnotationTypeFilter;
import org.springframework.util.ClassUtils;

/** Makes the engine's builder from the application's types, beans and properties. */
record Assembly(ApplicationContext context, DataSource dataSource, AfterwordProperties properties) {
  static final String NO_TRIGGERS =
      "no trigger was found; put @AsyncTrigger on a type, name its package in afterword.packages, or declare a Trigger bean";

  /** Empty if there is nothing to run. */
  Optional<AfterwordBuilder> builder() {
    List<PersistenceUnit> units =
        context.getBeanProvider(PersistenceUnit.Source.class).stream()
            .flatMap(source -> source.units().stream())
            .toList();
    List<String> problems = new ArrayList<>();
    List<Trigger<?>> triggers = triggers(units, problems::add);
    List<AfterwordCustomizer> customizers = beans(AfterwordCustomizer.class).toList();
    if (triggers.isEmpty() && customizers.isEmpty()) {
      return Optional.empty();
    }
    AfterwordBuilder builder =
        properties.applyTo(Afterword.builder(dataSource).shutdownHook(false));
    SpringTransactions transactions = new SpringTransactions(dataSource, units);
    for (Trigger<?> trigger : triggers) {
      try {
        add(builder, HttpClientErrors.judgedFor(transactions.joinedBy(trigger)), units);
      } catch (StartupException e) {
        problems.addAll(e.problems());
      }
    }
    if (!problems.isEmpty()) {
      throw new StartupException(problems);
    }
    builder.listener(transactions);
    context.getBeanProvider(DeadLetterAlert.Sender.class).ifAvailable(builder::alert);
    beans(Listener.class).forEach(builder::listener);
    customizers.forEach(customizer -> customizer.customize(builder));
    return Optional.of(builder);
  }

  private static void add(
      AfterwordBuilder builder, Trigger<?> trigger, List<PersistenceUnit> units) {
    for (PersistenceUnit unit : units) {
      if (unit.triggers().isEntity(trigger.type())) {
        unit.triggers().add(builder, trigger);
        return;
      }
    }
    if (MergedAnnotations.from(trigger.type()).isPresent("jakarta.persistence.Entity")) {
      throw new StartupException(
          List.of(
              "trigger %s: %s is a JPA entity, but no Hibernate persistence unit on Afterword's DataSource has it; add it to one"
                  .formatted(trigger.name(), trigger.type().getSimpleName())));
    }
    builder.trigger(trigger);
  }

  private List<Trigger<?>> triggers(List<PersistenceUnit> units, Consumer<String> problems) {
    Set<Class<?>> types = new LinkedHashSet<>();
    units.forEach(unit -> types.addAll(unit.triggers().annotatedEntities()));
    types.addAll(annotatedTypes());
    List<TriggerHandler<?>> handlers =
        beans(TriggerHandler.class).<TriggerHandler<?>>map(handler -> handler).toList();
    List<Trigger<?>> triggers = new ArrayList<>();
    types.forEach(type -> triggers.addAll(Trigger.declaredBy(type, handlers, problems)));
    beans(Trigger.class).forEach(triggers::add);
    return triggers;
  }

  private List<Class<?>> annotatedTypes() {
    ClassPathScanningCandidateComponentProvider scanner =
        new ClassPathScanningCandidateComponentProvider(false, context.getEnvironment());
    scanner.setResourceLoader(context);
    scanner.addIncludeFilter(new AnnotationTypeFilter(AsyncTrigger.class));
    scanner.addIncludeFilter(new AnnotationTypeFilter(AsyncTrigger.List.class));
    List<String> packages = new ArrayList<>(properties.packages());
    if (AutoConfigurationPackages.has(context.getAutowireCapableBeanFactory())) {
      packages.addAll(AutoConfigurationPackages.get(context.getAutowireCapableBeanFactory()));
    }
    return packages.stream()
        .flatMap(name -> scanner.findCandidateComponents(name).stream())
        .map(found -> requireNonNull(found.getBeanClassName()))
        .sorted()
        .<Class<?>>map(name -> ClassUtils.resolveClassName(name, context.getClassLoader()))
        .toList();
  }

  private <T> Stream<T> beans(Class<T> type) {
    return context.getBeanProvider(type).orderedStream();
  }
}
