package io.afterword.jpa;

import static java.util.Objects.requireNonNull;

import io.afterword.AsyncHandler;
import io.afterword.BatchHandler;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.TriggerHandler;
import jakarta.persistence.EntityNotFoundException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.hibernate.CacheMode;
import org.hibernate.FlushMode;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
import org.hibernate.type.CompositeType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** Loads the associations that a trigger fetches into its changes' entities, before each call. */
final class AssociationLoader {
  /** Calls run by the hundred, and must leave the pool to the application. */
  private static final int CONNECTIONS = 2;

  private static final int KEEP_ALIVE_MILLIS = 50;

  private final EntityModel model;
  private final List<FetchPath> paths;
  private final Semaphore connections = new Semaphore(CONNECTIONS, true);

  AssociationLoader(EntityModel model, List<FetchPath> paths) {
    this.model = model;
    this.paths = paths;
  }

  /** A handler of the same kind that loads first. */
  <T> TriggerHandler<T> before(TriggerHandler<T> handler) {
    if (handler instanceof Handler<T> blocking) {
      return (Handler<T>) change -> blocking.handle(load(List.of(change)).get(0));
    } else if (handler instanceof AsyncHandler<T> async) {
      return (AsyncHandler<T>) change -> async.handle(load(List.of(change)).get(0));
    }
    BatchHandler<T> batch = (BatchHandler<T>) handler;
    return new BatchHandler<T>() {
      @Override
      public List<Outcome> handle(List<Change<T>> changes) throws Exception {
        return batch.handle(load(changes));
      }

      @Override
      public CompletionStage<List<Outcome>> handleAsync(List<Change<T>> changes) throws Exception {
        return batch.handleAsync(load(changes));
      }
    };
  }

  private <T> List<Change<T>> load(List<Change<T>> changes) throws InterruptedException {
    awaitConnection(changes.get(0));
    try {
      model
          .persister()
          .getFactory()
          .inTransaction(
              opened -> {
                SessionImplementor session = opened.unwrap(SessionImplementor.class);
                session.setHibernateFlushMode(FlushMode.MANUAL);
                // A cache knows nothing of what other clients have written.
                session.setCacheMode(CacheMode.IGNORE);
                session.setDefaultReadOnly(true);
                changes.forEach(change -> load(session, change));
              });
    } finally {
      connections.release();
    }
    changes.get(0).keepAlive();
    return changes;
  }

  /** Waiting behind other calls does not count against this one's time-out. */
  private void awaitConnection(Change<?> change) throws InterruptedException {
    while (!connections.tryAcquire(KEEP_ALIVE_MILLIS, TimeUnit.MILLISECONDS)) {
      change.keepAlive();
    }
  }

  private void load(SessionImplementor session, Change<?> change) {
    Object entity;
    try {
      entity = change.row();
    } catch (IllegalStateException onlyItsKeyIsKnown) {
      return;
    }
    Object id = requireNonNull(model.id(change.key()));
    attach(session, entity, id);
    Set<String> loaded = new HashSet<>();
    for (FetchPath path : paths) {
      Object owner = entity;
      for (AttributeMapping embeddable : path.embeddables()) {
        owner = owner == null ? null : embeddable.getValue(owner);
      }
      if (owner == null) {
        continue;
      }
      Object captured = path.association().getValue(owner);
      Object value =
          loaded.add(path.start()) ? read(session, path, entity, id, captured) : captured;
      path.association().setValue(owner, value);
      // A reference to a row that has been deleted stays as it is.
      if (Hibernate.isInitialized(value)) {
        initialize(value, path.beyond());
      }
    }
    session.clear();
  }

  /** Makes the change's entity the session's own, so that what points back at the row finds it. */
  private void attach(SessionImplementor session, Object entity, Object id) {
    EntityPersister type = session.getEntityPersister(null, entity);
    session
        .getPersistenceContextInternal()
        .addEntity(
            entity,
            Status.READ_ONLY,
            null,
            session.generateEntityKey(id, type),
            type.getVersion(entity),
            LockMode.NONE,
            true,
            type,
            false);
  }

  private @Nullable Object read(
      SessionImplementor session,
      FetchPath path,
      Object entity,
      Object id,
      @Nullable Object captured) {
    if (path.association() instanceof PluralAttributeMapping) {
      CollectionType type = collectionType(path);
      Object collection =
          type.getCollection(type.getKeyOfOwner(entity, session), session, entity, false);
      Hibernate.initialize(collection);
      return collection;
    } else if (model.part(path.start()).orElseThrow() instanceof Part.Reference reference) {
      return captured == null ? null : target(session, reference.target(), captured);
    }
    String query =
        "select e.%s from %s e where id(e) = :id"
            .formatted(path.start(), model.persister().getEntityName());
    return Hibernate.unproxy(
        session
            .createSelectionQuery(query, Object.class)
            .setParameter("id", id)
            .getSingleResultOrNull());
  }

  private CollectionType collectionType(FetchPath path) {
    Type[] types = model.persister().getPropertyTypes();
    for (AttributeMapping embeddable : path.embeddables()) {
      types = ((CompositeType) types[embeddable.getStateArrayPosition()]).getSubtypes();
    }
    return (CollectionType) types[path.association().getStateArrayPosition()];
  }

  /** The entity that the change's own foreign key names. */
  private static Object target(SessionImplementor session, EntityPersister type, Object reference) {
    Object id = type.getFactory().getPersistenceUnitUtil().getIdentifier(reference);
    Object found = session.find(type.getMappedClass(), id);
    if (found != null) {
      return Hibernate.unproxy(found);
    } else if (type.hasProxy()) {
      return reference;
    }
    // Without a proxy, its fields would seem to be null.
    throw new EntityNotFoundException(
        "The %s that the change refers to has been deleted"
            .formatted(type.getMappedClass().getSimpleName()));
  }

  private static void initialize(@Nullable Object value, List<AttributeMapping> steps) {
    Hibernate.initialize(value);
    if (value == null || steps.isEmpty()) {
      return;
    }
    for (Object element : elements(value)) {
      if (element != null) {
        initialize(
            steps.get(0).getValue(Hibernate.unproxy(element)), steps.subList(1, steps.size()));
      }
    }
  }

  private static Collection<?> elements(Object value) {
    if (value instanceof Map<?, ?> map) {
      return map.values();
    } else if (value instanceof Object[] array) {
      return Arrays.asList(array);
    }
    return value instanceof Collection<?> collection ? collection : List.of(value);
  }
}
