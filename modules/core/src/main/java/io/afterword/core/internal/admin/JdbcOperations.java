package io.afterword.core.internal.admin;

import io.afterword.core.Operations;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Installed;
import io.afterword.core.operations.Callbacks;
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
public record JdbcOperations(Stores stores, Clock clock) implements Operations {

  @Override
  public Triggers triggers() {
    return new JdbcTriggers(stores, new Sessions(stores), clock);
  }

  @Override
  public History history() {
    return new JdbcHistory(stores, new Sessions(stores), clock);
  }

  @Override
  public DeadLetters deadLetters() {
    return new JdbcDeadLetters(stores, new Sessions(stores), clock);
  }

  @Override
  public Callbacks callbacks() {
    return new JdbcCallbacks(stores, new Sessions(stores), clock);
  }

  @Override
  public Jobs jobs() {
    return new JdbcJobs(stores, new Sessions(stores), clock);
  }

  @Override
  public List<NodeStatus> nodes() {
    return new Sessions(stores)
        .read(session -> stores.nodes().statuses(session, mailboxes(session)));
  }

  private Map<String, Map<String, List<Integer>>> mailboxes(Session session) throws SQLException {
    Map<Integer, Installed> installed = stores.triggers().installed(session);
    Map<String, Map<String, List<Integer>>> owned = new HashMap<>();
    for (Map.Entry<Long, String> mailbox : stores.mailboxes().nodes(session).entrySet()) {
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
