package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Holdup;
import io.afterword.core.operations.Holdup.Kind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The holdups that nodes publish for other processes. Each counts while its node's lease lasts. */
public record HoldupStore(Dialect dialect) {

  public void replace(Session session, int trigger, String node, List<Holdup> holdups)
      throws SQLException {
    session.update("DELETE FROM afterword_holdup WHERE trigger_id = ? AND node = ?", trigger, node);
    List<List<Object>> rows = new ArrayList<>();
    for (Holdup each : holdups) {
      String cause = each.cause().isEmpty() ? "no reason was given" : each.cause();
      rows.add(List.of(trigger, node, each.kind().name(), cause, Micros.of(each.since())));
    }
    session.updateEach(
        dialect.statement("INSERT INTO afterword_holdup VALUES (?, ?, ?, ?, ?, {now})"), rows);
  }

  /**
   * One of each kind over the live nodes, the gravest first. A newer release's kinds are left out.
   */
  public List<Holdup> of(Session session, int trigger) throws SQLException {
    Map<Kind, Holdup> byKind = new EnumMap<>(Kind.class);
    String sql =
        "SELECT kind, cause, began_at FROM afterword_holdup h JOIN afterword_node n ON n.id = h.node WHERE trigger_id = ? AND %s ORDER BY noted_at";
    for (Optional<Holdup> known :
        session.query(
            sql.formatted(NodeStore.alive(dialect)),
            row -> holdup(row.getString(1), row.getString(2), row.getLong(3)),
            trigger)) {
      known.ifPresent(holdup -> byKind.merge(holdup.kind(), holdup, Holdups::merge));
    }
    return List.copyOf(byKind.values());
  }

  public int dropOfGoneNodes(Session session, int trigger) throws SQLException {
    String sql =
        "DELETE FROM afterword_holdup WHERE trigger_id = ? AND node NOT IN (SELECT id FROM afterword_node n WHERE %s)";
    return session.update(sql.formatted(NodeStore.alive(dialect)), trigger);
  }

  private static Optional<Holdup> holdup(String kind, String cause, long since) {
    return Arrays.stream(Kind.values())
        .filter(each -> each.name().equals(kind))
        .map(each -> new Holdup(each, cause, Micros.instant(since)))
        .findFirst();
  }
}
