package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import java.sql.SQLException;
import java.util.List;

/**
 * The declaration that each instance has of each of its triggers. A change here raises the
 * trigger's revision, so the other instances need not keep looking.
 */
public record VersionStore(Dialect dialect) {

  /** One instance's version of a trigger, and whether the instance's lease still runs. */
  public record Entry(String node, int trigger, Declaration declaration, boolean alive) {}

  public List<Entry> all(Session session) throws SQLException {
    String sql =
        """
        SELECT h.node, h.trigger_id, h.declaration,
          EXISTS (SELECT 1 FROM afterword_node n WHERE n.id = h.node AND %s)
        FROM afterword_handler h
        """;
    return session.query(
        sql.formatted(NodeStore.alive(dialect)),
        row ->
            new Entry(
                row.getString(1),
                row.getInt(2),
                Declaration.parse(row.getString(3)),
                row.getBoolean(4)));
  }

  /** A trigger's versions, including those whose last instance went only moments ago. */
  public List<Declaration> of(Session session, int trigger) throws SQLException {
    String sql = "SELECT DISTINCT declaration FROM afterword_handler WHERE trigger_id = ?";
    return session.query(sql, row -> Declaration.parse(row.getString(1)), trigger);
  }

  public void put(Session session, String node, Declaration declaration) throws SQLException {
    int trigger = declaration.mailboxIds().trigger();
    String sql = "{upsert} afterword_handler (node, trigger_id, declaration) VALUES (?, ?, ?)";
    session.update(dialect.statement(sql), node, trigger, declaration.toJson());
    session.update(TriggerStore.RAISE_REVISION, trigger);
  }

  public void remove(Session session, Entry entry) throws SQLException {
    String sql = "DELETE FROM afterword_handler WHERE node = ? AND trigger_id = ?";
    session.update(sql, entry.node(), entry.trigger());
    session.update(TriggerStore.RAISE_REVISION, entry.trigger());
  }
}
