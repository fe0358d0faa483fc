package io.afterword.jpa;

import static java.util.Objects.requireNonNull;

import io.afterword.Row;
import io.afterword.core.Listener;
import io.afterword.core.RunStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.hibernate.cache.spi.access.EntityDataAccess;
import org.hibernate.cache.spi.access.SoftLock;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.event.service.spi.EventListenerGroup;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostCommitUpdateEventListener;
import org.hibernate.event.spi.PostUpdateEvent;
import org.hibernate.event.spi.PostUpdateEventListener;
import org.hibernate.persister.entity.EntityPersister;

/** Keeps Hibernate's second-level and query caches from hiding a trigger's write-backs. */
record CacheEvictor(
    String trigger,
    EntityModel model,
    SessionFactoryImplementor factory,
    List<EntityPersister> sharers)
    implements Listener {

  /** Empty where nothing of the table can be cached. */
  static Optional<Listener> of(String trigger, EntityModel model) {
    CacheEvictor evictor =
        new CacheEvictor(trigger, model, model.persister().getFactory(), model.sharers());
    List<EntityPersister> cached =
        evictor.sharers.stream().filter(EntityPersister::canWriteToCache).toList();
    if (!cached.isEmpty()) {
      AfterSave.of(evictor.factory).entities.addAll(cached);
    }
    return cached.isEmpty() && !evictor.cachesQueries() ? Optional.empty() : Optional.of(evictor);
  }

  @Override
  public void committed(String name, List<Ending> endings, Instant began) {
    if (!name.equals(trigger)) {
      return;
    }
    List<Row> keys =
        endings.stream()
            .filter(each -> each.status() == RunStatus.DONE || each.status() == RunStatus.DEAD)
            .map(Ending::key)
            .filter(key -> !key.columns().isEmpty())
            .toList();
    if (keys.isEmpty()) {
      return;
    }
    try (SessionImplementor session = factory.openTemporarySession()) {
      sharers.stream()
          .map(entity -> entity.getRootEntityDescriptor().getEntityPersister())
          .distinct()
          .forEach(entity -> evict(session, entity, keys));
      if (cachesQueries()) {
        factory
            .getCache()
            .getTimestampsCache()
            .invalidate(model.persister().getPropertySpaces(), session);
      }
    }
  }

  private void evict(SessionImplementor session, EntityPersister entity, List<Row> keys) {
    if (entity.hasNaturalIdCache()) {
      factory.getCache().evictNaturalIdData(entity.getEntityName());
    }
    if (!entity.canWriteToCache()) {
      return;
    }
    if (entity.getEntityName().equals(model.persister().getRootEntityName())
        && model.idColumns().stream().allMatch(keys.get(0)::has)) {
      keys.forEach(key -> evict(session, entity, requireNonNull(model.id(key))));
    } else {
      factory.getCache().evictEntityData(entity.getEntityName());
    }
  }

  /** Unlike a plain eviction, the lock also turns away a load that began before the commit. */
  private static void evict(
      SharedSessionContractImplementor session, EntityPersister entity, Object id) {
    EntityDataAccess cache = entity.getCacheAccessStrategy();
    Object key =
        cache.generateCacheKey(id, entity, session.getFactory(), session.getTenantIdentifier());
    SoftLock lock = cache.lockItem(session, key, null);
    cache.remove(session, key);
    cache.unlockItem(session, key, lock);
  }

  private boolean cachesQueries() {
    return factory.getSessionFactoryOptions().isQueryCacheEnabled();
  }

  /** A save caches all that the entity held, even old values of columns that it did not update. */
  private static final class AfterSave implements PostCommitUpdateEventListener {
    final Set<EntityPersister> entities = ConcurrentHashMap.newKeySet();

    /** Hibernate takes one listener of a class. */
    static synchronized AfterSave of(SessionFactoryImplementor factory) {
      EventListenerGroup<PostUpdateEventListener> group =
          factory.getEventListenerRegistry().getEventListenerGroup(EventType.POST_COMMIT_UPDATE);
      List<PostUpdateEventListener> present = new ArrayList<>();
      group.fireEventOnEachListener(present, (listener, list) -> list.add(listener));
      for (PostUpdateEventListener listener : present) {
        if (listener instanceof AfterSave own) {
          return own;
        }
      }
      AfterSave created = new AfterSave();
      group.appendListener(created);
      return created;
    }

    @Override
    public boolean requiresPostCommitHandling(EntityPersister entity) {
      return entities.contains(entity);
    }

    @Override
    public void onPostUpdate(PostUpdateEvent event) {
      if (entities.contains(event.getPersister())) {
        evict(event.getSession(), event.getPersister(), event.getId());
      }
    }

    @Override
    public void onPostUpdateCommitFailed(PostUpdateEvent event) {}
  }
}
