package io.afterword.core.internal.operations;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.engine.Node;
import io.afterword.core.internal.engine.Station;
import io.afterword.core.internal.mailbox.Doorbell;
import io.afterword.core.internal.mailbox.Mailroom;
import java.sql.SQLException;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's background work: publishing its figures, carrying out jobs, and pruning history. */
public final class Chores {
  private static final Logger LOG = LoggerFactory.getLogger(Chores.class);

  private final Publisher publisher;

  private Chores(Publisher publisher) {
    this.publisher = publisher;
  }

  public static Chores start(Node node) {
    Meter meter =
        node.facilities().listeners().all().stream()
            .filter(Meter.class::isInstance)
            .map(Meter.class::cast)
            .findFirst()
            .orElseThrow();
    Desk desk = new Desk(node.facilities().stores(), node.facilities().clock());
    Publisher publisher = new Publisher(node, meter);
    node.workforce().loop("publisher", publisher::publish);
    node.workforce().loop("waiting-watch", new WaitingWatch(node)::turn);
    node.workforce().loop("job-runner", new JobRunner(desk, node.stations())::turn);
    node.workforce().loop("janitor", new Janitor(desk, node.stations())::turn);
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
  static Set<Long> lanesHere(Station station) {
    return station.mailroom().stream()
        .filter(mailroom -> station.isHeld())
        .flatMap(mailroom -> mailroom.doorbells().stream())
        .map(Doorbell::lane)
        .collect(toSet());
  }

  /** Work for a whole trigger is done by the node that runs its first mailbox. */
  static boolean leads(Station station) {
    Mailroom mailroom = station.mailroom().orElse(null);
    return station.isHeld()
        && mailroom != null
        && mailroom.runs(mailroom.definition().lanes().first());
  }
}
