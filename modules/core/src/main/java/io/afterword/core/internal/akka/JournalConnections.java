package io.afterword.core.internal.akka;

import akka.actor.ActorSystem;
import akka.actor.setup.Setup;
import akka.dispatch.ExecutionContexts;
import akka.persistence.jdbc.db.EagerSlickDatabase;
import akka.persistence.jdbc.db.SlickDatabase;
import akka.persistence.jdbc.db.SlickDatabaseProvider;
import com.typesafe.config.Config;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.spi.shared.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import scala.Option;
import scala.concurrent.ExecutionContext;
import slick.jdbc.JdbcBackend$;
import slick.jdbc.JdbcDataSource;
import slick.jdbc.JdbcProfile;
import slick.util.AsyncExecutor;

/** Hands Akka Persistence JDBC the user's DataSource. The plugin creates it by name. */
public final class JournalConnections implements SlickDatabaseProvider {
  private final SlickDatabase slickDatabase;

  /** Carries the database into an actor system. */
  static final class Source extends Setup {
    private final Database database;

    Source(Database database) {
      this.database = database;
    }
  }

  public JournalConnections(ActorSystem system) throws ReflectiveOperationException {
    Database database = system.settings().setup().get(Source.class).orElseThrow().database;
    JdbcProfile profile =
        (JdbcProfile)
            Class.forName(database.dialect().slickProfile() + "$").getField("MODULE$").get(null);
    // The plugin's parallelism bounds these. A fixed pool could deadlock: a transaction keeps its
    // connection between steps, and its next step would queue behind threads that wait for one.
    ExecutorService threads = Executors.newCachedThreadPool(Threads.named("journal"));
    system.registerOnTermination(threads::shutdown);
    Steps steps = new Steps(ExecutionContexts.fromExecutor(threads));
    var backend = JdbcBackend$.MODULE$.Database().forSource(new Borrower(database), steps);
    slickDatabase = new EagerSlickDatabase(backend, profile);
  }

  @Override
  public SlickDatabase database(Config config) {
    return slickDatabase;
  }

  private record Borrower(Database database) implements JdbcDataSource {
    @Override
    public Connection createConnection() {
      try {
        return new GuardedConnection(database, database.borrow()).view();
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
    }

    @Override
    public Option<Object> maxConnections() {
      return Option.empty();
    }

    @Override
    public void close() {}
  }

  private record Steps(ExecutionContext executionContext) implements AsyncExecutor {
    @Override
    public void close() {}
  }
}
