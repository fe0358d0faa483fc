package io.afterword.core;

import io.afterword.core.internal.admin.JdbcOperations;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.operations.Callbacks;
import io.afterword.core.operations.DeadLetters;
import io.afterword.core.operations.History;
import io.afterword.core.operations.Jobs;
import io.afterword.core.operations.NodeStatus;
import io.afterword.core.operations.Triggers;
import java.time.Clock;
import java.util.List;
import javax.sql.DataSource;

/**
 * The operator's controls. They are plain SQL on Afterword's tables, so they work from any process
 * that can reach the database, whether or not an engine is running. An instance is thread-safe and
 * holds no connection between calls.
 *
 * <pre>{@code
 * Operations operations = Operations.connect(dataSource);
 * operations.history().timeline("geocode", 7);
 * operations.deadLetters().retry("geocode", Filter.all());
 * operations.jobs().start(JobRequest.backfill("geocode"));
 * }</pre>
 *
 * <p>A row's key is given as the Java values of its columns, in the primary key's order, or as one
 * text in the form that results show it: parts joined by commas, binary parts in hexadecimal.
 *
 * <p>Methods throw {@link io.afterword.core.operations.NotFoundException} for an unknown trigger or
 * job, {@link IllegalArgumentException} for a malformed key, cursor or condition, and {@link
 * AfterwordException} if Afterword is not installed, the operation does not apply, or the database
 * fails.
 */
public interface Operations {

  /** Operates whatever is installed in this database, and starts no engine. */
  static Operations connect(DataSource dataSource) {
    return new JdbcOperations(Stores.of(Database.open(dataSource, 4)), Clock.systemUTC());
  }

  /** Definitions, status, and the switches of each trigger. */
  Triggers triggers();

  /** Runs, and what happened to one row. */
  History history();

  DeadLetters deadLetters();

  /** Takes the answers that services send later. */
  Callbacks callbacks();

  /** Replay, backfill and dry runs. */
  Jobs jobs();

  /** The engines whose lease is fresh, by id. */
  List<NodeStatus> nodes();
}
