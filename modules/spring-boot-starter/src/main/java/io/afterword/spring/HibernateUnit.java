package io.afterword.spring;

import io.afterword.jpa.JpaTriggers;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** One of the application's entity manager factories. */
record HibernateUnit(EntityManagerFactory factory, JpaTriggers triggers)
    implements PersistenceUnit {

  static List<PersistenceUnit> on(DataSource dataSource, Stream<EntityManagerFactory> factories) {
    return factories
        .filter(
            factory ->
                !(factory instanceof EntityManagerFactoryInfo info)
                    || info.getDataSource() == null
                    || dataSource.equals(info.getDataSource()))
        .<PersistenceUnit>map(factory -> new HibernateUnit(factory, JpaTriggers.of(factory)))
        .toList();
  }

  @Override
  public Context join(Connection connection) {
    SessionImplementor session =
        factory
            .unwrap(SessionFactoryImplementor.class)
            .withOptions()
            .connection(connection)
            .openSession();
    session.beginTransaction();
    Holder holder = new Holder(session, factory);
    TransactionSynchronizationManager.bindResource(factory, holder);
    return holder;
  }

  /** Spring's transaction manager takes part in a transaction whose holder says it is active. */
  private static final class Holder extends EntityManagerHolder implements Context {
    private final SessionImplementor session;
    private final EntityManagerFactory factory;

    Holder(SessionImplementor session, EntityManagerFactory factory) {
      super(session);
      this.session = session;
      this.factory = factory;
      setTransactionActive(true);
      setSynchronizedWithTransaction(true);
    }

    @Override
    public boolean isRollbackOnly() {
      return super.isRollbackOnly() || session.getTransaction().getRollbackOnly();
    }

    @Override
    public void prepare() {
      session.flush();
      session.beforeTransactionCompletion();
      session.clear();
    }

    @Override
    public void unbind() {
      TransactionSynchronizationManager.unbindResource(factory);
    }

    @Override
    public void complete(boolean committed) {
      try (session) {
        if (committed) {
          session.getTransaction().commit();
        } else {
          session.getTransaction().rollback();
        }
      }
    }
  }
}
