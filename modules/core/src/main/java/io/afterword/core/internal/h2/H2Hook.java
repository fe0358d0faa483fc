package io.afterword.core.internal.h2;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.schema.Resolver;
import io.afterword.core.internal.schema.Table;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.h2.tools.TriggerAdapter;
import org.jspecify.annotations.Nullable;

/** The trigger that H2 calls in the writer's transaction. Databases store this class's name. */
public final class H2Hook extends TriggerAdapter {
  private volatile @Nullable Definition definition;

  @Override
  public void fire(Connection connection, @Nullable ResultSet oldRow, @Nullable ResultSet newRow)
      throws SQLException {
    Session session = new Session(connection);
    H2Write write = new H2Write(session, definition(session), oldRow, newRow);
    if (before) {
      write.clearResults();
    } else {
      write.capture();
    }
  }

  /** Read at the first write, since H2 creates triggers before its tables can be queried. */
  private Definition definition(Session session) throws SQLException {
    Definition known = definition;
    if (known == null) {
      String trigger = triggerName.substring("afterword_".length(), triggerName.lastIndexOf('_'));
      Declaration declaration =
          session
              .first(
                  "SELECT declaration FROM afterword_capture WHERE trigger_id = ?",
                  row -> Declaration.parse(row.getString(1)),
                  MailboxIds.triggerId(trigger))
              .orElseThrow();
      Table table = new H2Catalog().table(session, declaration.table()).orElseThrow();
      // What an ALTER TABLE took away is left out, and the engine reads or misses it later.
      known = Resolver.resolve(declaration, table, problem -> {});
      session.update(
          "MERGE INTO afterword_layout VALUES (?, ?)",
          known.layout().id(),
          known.layout().toJson());
      definition = known;
    }
    return known;
  }
}
