package io.afterword.spring;

import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Trigger;
import java.sql.Connection;
import java.util.List;

/** What the starter needs of JPA, in types that load without it. */
interface PersistenceUnit {
  List<Class<?>> annotatedEntities();

  boolean isEntity(Class<?> type);

  void add(AfterwordBuilder builder, Trigger<?> trigger);

  /** Binds a persistence context on this connection to the thread. */
  Context join(Connection connection);

  /** The bean that finds the units on the engine's DataSource. */
  interface Source {
    List<PersistenceUnit> units();
  }

  /** A persistence context inside a write-back's transaction. */
  interface Context {
    boolean isRollbackOnly();

    /** Sends all that is still to be sent. */
    void prepare();

    void unbind();

    /** Updates caches and calls listeners. The connection is gone by now. */
    void complete(boolean committed);
  }
}
