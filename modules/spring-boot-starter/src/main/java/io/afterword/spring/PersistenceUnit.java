package io.afterword.spring;

import io.afterword.jpa.JpaTriggers;
import java.sql.Connection;
import java.util.List;

/** What the starter needs of JPA, in types that load without it. */
interface PersistenceUnit {
  JpaTriggers triggers();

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
