package io.afterword.core.internal.admin;

import io.afterword.core.Operations;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.NodeStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Installed;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.DeadLetters;
import io.afterword.core.operations.History;
import io.afterword.core.operations.Jobs;
import io.afterword.core.operations.NodeStatus;
import io.afterword.core.operations.Triggers;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Assembles the operator's controls. */
public final class JdbcOperations implements Operations {
  private final Desk desk;

  private JdbcOperations(Desk desk) {
    this.desk = desk;
  }

  public static Operations of(Stores stores, Clock clock) {
    return new JdbcOperations(new Desk(stores, clock));
  }

  @Override
  public Triggers triggers() {
    return new JdbcTriggers(desk);
  }

  @Override
  public History history() {
    return new JdbcHistory(desk);
  }

  @Override
  public DeadLetters deadLetters() {
    return new JdbcDeadLetters(desk);
  }

  @Override
  public Jobs jobs() {
    return new JdbcJobs(desk);
  }

  @Override
  public List<NodeStatus> nodes() {
    return desk.read(
        session -> {
          Map<String, Map<String, List<Integer>>> owned = mailboxes(session);
          return session.query(
              "SELECT id, crew, seen_at FROM afterword_node n WHERE %s ORDER BY id"
                  .formatted(NodeStore.alive(desk.dialect(), "n")),
              row ->
                  new NodeStatus(
                      row.getString(1),
                      row.getString(2),
                      Micros.instant(row.getLong(3)),
                      owned.getOrDefault(row.getString(1), Map.of())));
        });
  }

  private Map<String, Map<String, List<Integer>>> mailboxes(Session session) throws SQLException {
    Map<Integer, Installed> installed = desk.stores().triggers().installed(session);
    Map<String, Map<String, List<Integer>>> owned = new HashMap<>();
    for (Map.Entry<Long, String> mailbox :
        session.query(
            "SELECT lane, node FROM afterword_mailbox WHERE node IS NOT NULL ORDER BY lane",
            row -> Map.entry(row.getLong(1), row.getString(2)))) {
      Installed trigger = installed.get((int) (mailbox.getKey() / MailboxIds.MAX_COUNT));
      if (trigger != null) {
        owned
            .computeIfAbsent(mailbox.getValue(), node -> new TreeMap<>())
            .computeIfAbsent(trigger.declaration().name(), name -> new ArrayList<>())
            .add((int) (mailbox.getKey() % MailboxIds.MAX_COUNT));
      }
    }
    return owned;
  }
}
