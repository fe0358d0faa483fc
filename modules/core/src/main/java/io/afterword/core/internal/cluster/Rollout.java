package io.afterword.core.internal.cluster;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.install.Installer;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.NodeStore;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Decides whose definition the hooks follow while two versions run. The one that came last keeps
 * them for as long as a node has it, whichever nodes restart meanwhile.
 */
public final class Rollout {
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  /** Longer than a restart, so that restarting the only new node changes nothing. */
  private static final Duration ABSENCE = Duration.ofMinutes(1);

  private final Stores stores;
  private final Clock clock;

  /** When a live node last had each declaration that is installed. */
  private final Map<String, Instant> lastRun = new HashMap<>();

  /** A trigger's installed declaration, and whether a live node has it. */
  private record Installed(String declaration, boolean run) {}

  public Rollout(Stores stores, Clock clock) {
    this.stores = stores;
    this.clock = clock;
  }

  /**
   * Whether a starting node is of a version that has run here and is being replaced, and so must
   * install nothing.
   */
  public boolean isBeingReplaced(Supplier<List<Definition>> definitions) {
    try {
      Map<Integer, Installed> installed = stores.database().direct(this::installed);
      List<String> known = installed.isEmpty() ? List.of() : stores.database().direct(this::known);
      if (installed.values().stream().map(Installed::declaration).toList().containsAll(known)) {
        return false;
      }
      boolean replaced = false;
      for (Definition definition : definitions.get()) {
        String own = definition.declaration().toJson();
        Installed current = installed.get(definition.lanes().trigger());
        if (current == null || !known.contains(own) || !current.run()) {
          return false;
        }
        replaced |= !current.declaration().equals(own);
      }
      return replaced;
    } catch (SQLException e) {
      throw new AfterwordException("Afterword cannot start: " + e.getMessage(), e);
    }
  }

  /** Takes back hooks whose version has come and gone, as after a deployment that was abandoned. */
  public Duration reclaim(List<Definition> definitions) throws SQLException {
    Map<Integer, Installed> installed = stores.database().direct(this::installed);
    Instant now = clock.instant();
    lastRun.keySet().retainAll(installed.values().stream().map(Installed::declaration).toList());
    for (Definition definition : definitions) {
      Installed current = installed.get(definition.lanes().trigger());
      if (current == null || current.declaration().equals(definition.declaration().toJson())) {
        continue;
      }
      if (current.run()) {
        lastRun.put(current.declaration(), now);
      } else if (lastRun.getOrDefault(current.declaration(), now).plus(ABSENCE).isBefore(now)) {
        stores.database().exclusively(session -> replace(session, current, definition));
      }
    }
    return INTERVAL;
  }

  private void replace(Session session, Installed abandoned, Definition definition)
      throws SQLException {
    Installer installer = new Installer(stores, INTERVAL);
    Installer.Survey survey = installer.survey(session);
    if (abandoned.equals(installed(session).get(definition.lanes().trigger()))
        && installer.fault(survey, definition).isPresent()) {
      installer.install(session, survey, definition);
    }
  }

  private Map<Integer, Installed> installed(Session session) throws SQLException {
    Map<Integer, Installed> installed = new HashMap<>();
    if (stores.dialect().catalog().exists(session, "afterword_handler")) {
      session.query(
          """
          SELECT c.trigger_id, c.declaration, EXISTS (
            SELECT 1 FROM afterword_handler h JOIN afterword_node n ON n.id = h.node
            WHERE h.trigger_id = c.trigger_id AND h.declaration = c.declaration AND %s)
          FROM afterword_capture c
          """
              .formatted(NodeStore.alive(stores.dialect(), "n")),
          row -> installed.put(row.getInt(1), new Installed(row.getString(2), row.getBoolean(3))));
    }
    return installed;
  }

  /** The declarations of nodes that are running, or have lately crashed. */
  private List<String> known(Session session) throws SQLException {
    return session.query(
        "SELECT DISTINCT declaration FROM afterword_handler WHERE node IN (SELECT id FROM afterword_node)",
        row -> row.getString(1));
  }
}
