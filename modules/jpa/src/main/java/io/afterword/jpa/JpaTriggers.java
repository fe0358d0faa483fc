package io.afterword.jpa;

import io.afterword.AsyncTrigger;
import io.afterword.TriggerHandler;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.AfterwordException;
import io.afterword.core.StartupException;
import io.afterword.core.Trigger;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import jakarta.persistence.metamodel.EntityType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.Consumer;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.persister.entity.EntityPersister;

/**
 * Adds triggers on the entities of one persistence unit to an engine.
 *
 * <pre>{@code
 * AfterwordBuilder builder = Afterword.builder(dataSource);
 * JpaTriggers.of(entityManagerFactory).addAnnotated(builder, new Geocoder(maps));
 * Afterword afterword = builder.start();
 * }</pre>
 */
public final class JpaTriggers {
  private final SessionFactoryImplementor factory;
  private final Site site;

  private JpaTriggers(SessionFactoryImplementor factory) {
    this.factory = factory;
    this.site = factory.fromSession(session -> session.doReturningWork(Site::of));
  }

  /** The factory must be Hibernate's, and use the engine's database. */
  public static JpaTriggers of(EntityManagerFactory factory) {
    try {
      return new JpaTriggers(factory.unwrap(SessionFactoryImplementor.class));
    } catch (PersistenceException e) {
      throw new AfterwordException(
          "Expected a working Hibernate persistence unit: " + e.getMessage(), e);
    }
  }

  /** The entity classes that carry {@link AsyncTrigger}. */
  public List<Class<?>> annotatedEntities() {
    return factory.getJpaMetamodel().getEntities().stream()
        .<Class<?>>map(EntityType::getJavaType)
        .filter(type -> type.getAnnotationsByType(AsyncTrigger.class).length > 0)
        .distinct()
        .sorted(Comparator.comparing(Class::getName))
        .toList();
  }

  public boolean isEntity(Class<?> type) {
    return factory.getMappingMetamodel().isEntityClass(type);
  }

  /**
   * Adds the triggers of every annotated entity.
   *
   * @param handlers one instance of each handler class that the annotations name
   * @throws StartupException with every problem found
   */
  public AfterwordBuilder addAnnotated(AfterwordBuilder builder, TriggerHandler<?>... handlers) {
    List<String> problems = new ArrayList<>();
    for (Class<?> type : annotatedEntities()) {
      Trigger.declaredBy(type, List.of(handlers), problems::add)
          .forEach(trigger -> add(builder, trigger, problems::add));
    }
    return checked(builder, problems);
  }

  /**
   * Adds a trigger whose type is an entity. Its table is the entity's, and it may name fields.
   *
   * @throws StartupException with every problem found
   */
  public AfterwordBuilder add(AfterwordBuilder builder, Trigger<?> trigger) {
    List<String> problems = new ArrayList<>();
    add(builder, trigger, problems::add);
    return checked(builder, problems);
  }

  private <T> void add(AfterwordBuilder builder, Trigger<T> trigger, Consumer<String> all) {
    Consumer<String> problems = problem -> all.accept("trigger " + trigger.name() + ": " + problem);
    if (!isEntity(trigger.type())) {
      problems.accept(
          trigger.type().getName()
              + " is not an entity of this persistence unit; pass it to builder.trigger(...)");
      return;
    }
    EntityPersister persister = factory.getMappingMetamodel().getEntityDescriptor(trigger.type());
    EntityModel model = new EntityModel(persister, site, problems);
    builder.trigger(new EntityTrigger<>(trigger, model).fit(problems));
    CacheEvictor.of(trigger.name(), model).ifPresent(builder::listener);
  }

  private static AfterwordBuilder checked(AfterwordBuilder builder, List<String> problems) {
    if (!problems.isEmpty()) {
      throw new StartupException(new LinkedHashSet<>(problems));
    }
    return builder;
  }
}
