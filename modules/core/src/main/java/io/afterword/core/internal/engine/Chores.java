package io.afterword.core.internal.engine;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.counters.CounterPublisher;
import io.afterword.core.internal.counters.Meter;
import io.afterword.core.internal.jobs.JobRunner;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxHandle;
import io.afterword.core.internal.retention.Retention;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.time.Clock;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's background work: publishing its figures, carrying out jobs, and pruning history. */
public final class Chores {
  private static final Logger LOG = LoggerFactory.getLogger(Chores.class);

  private final CounterPublisher publisher;

  private Chores(CounterPublisher publisher) {
    this.publisher = publisher;
  }

  public static Chores start(Node node) {
    Meter meter =
        node.listeners().all().stream()
            .filter(Meter.class::isInstance)
            .map(Meter.class::cast)
            .findFirst()
            .orElseThrow();
    Stores stores = node.stores();
    Clock clock = node.clock();
    CounterPublisher publisher = new CounterPublisher(node, meter);
    node.threads().loop("publisher", publisher::publish);
    node.threads().loop("waiting-watch", new WaitingWatch(node)::turn);
    node.threads().loop("job-runner", new JobRunner(stores, clock, node.runtimes())::turn);
    node.threads().loop("janitor", new Retention(stores, clock, node.runtimes())::turn);
    return new Chores(publisher);
  }

  /** Publishes the last figures of a node that is closing. */
  public void finish() {
    try {
      publisher.publish();
    } catch (SQLException e) {
      LOG.warn("The last second's counters could not be published: {}", e.getMessage());
    }
  }

  /** The trigger's mailboxes that run on this node. */
  public static Set<Long> mailboxesHere(TriggerRuntime runtime) {
    return runtime.mailboxGroup().stream()
        .filter(mailboxGroup -> runtime.isHeld())
        .flatMap(mailboxGroup -> mailboxGroup.handles().stream())
        .map(MailboxHandle::mailboxId)
        .collect(toSet());
  }

  /** Work for a whole trigger is done by the node that runs its first mailbox. */
  public static boolean leads(TriggerRuntime runtime) {
    MailboxGroup mailboxGroup = runtime.mailboxGroup().orElse(null);
    return runtime.isHeld()
        && mailboxGroup != null
        && mailboxGroup.runs(mailboxGroup.definition().mailboxIds().first());
  }
}
