package io.afterword.core.internal.cluster;

import io.afterword.core.AfterwordException;
import io.afterword.core.ClusterSettings;
import io.afterword.core.internal.akka.Incarnation;
import io.afterword.core.internal.akka.Placement;
import io.afterword.core.internal.delivery.Share;
import io.afterword.core.internal.mailbox.Mailroom;
import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Lanes;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Database;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs this node's part of the cluster's mailboxes, and rejoins whenever it has been downed. */
public final class ClusterNode implements Placement {
  /** The crew of every clustered node. */
  public static final String CREW = "cluster";

  private static final Logger LOG = LoggerFactory.getLogger(ClusterNode.class);
  private static final Duration INTERVAL = Duration.ofMillis(250);

  private final Stores stores;
  private final Mailroom.Identity identity;
  private final Roll roll;
  private final HandlerStore handlers;
  private final Shares shares;
  private final Incarnation.Recipe recipe;
  private final Map<Integer, Mailroom> mailrooms = new ConcurrentHashMap<>();
  private volatile Membership membership;
  private volatile boolean leaving;

  /**
   * What this node brings.
   *
   * @param handOff how long a mailbox that is to move may take to finish its calls
   */
  public record Workload(List<Declaration> triggers, List<Share> shares, Duration handOff) {}

  public ClusterNode(
      ClusterSettings settings, Stores stores, Mailroom.Identity identity, Workload workload) {
    this.stores = stores;
    this.identity = identity;
    this.roll = new Roll(stores, identity);
    this.handlers = new HandlerStore(stores.dialect(), identity);
    this.shares = new Shares(new ShareStore(stores.database(), identity.node()), workload.shares());
    this.recipe =
        new Incarnation.Recipe(
            settings,
            stores.database(),
            workload.triggers().stream().map(trigger -> trigger.lanes().trigger()).toList(),
            workload.handOff(),
            this::prevail,
            this::mailroomOf);
    this.membership = new Membership(roll, incarnate(recipe));
  }

  /** One turn of the cluster's loop. Shares come last, so a node that was replaced gets none. */
  public Duration tend() throws SQLException {
    if (!membership.isConfirmed()) {
      direct(session -> stores.nodes().beat(session, identity.node(), identity.crew()));
    }
    if (!membership.tend() && !leaving) {
      rejoin();
    }
    shares.renew(membership.isConfirmed() && !leaving);
    direct(handlers::releaseOrphans);
    return INTERVAL;
  }

  @Override
  public Optional<String> problem() {
    return membership.problem();
  }

  @Override
  public void ensure(Mailroom mailroom) {
    Lanes lanes = mailroom.definition().lanes();
    mailrooms.put(lanes.trigger(), mailroom);
    Incarnation self = membership.incarnation();
    if (self.isUp()) {
      lanes.all().forEach(self::wake);
    }
  }

  @Override
  public boolean isComplete(Mailroom mailroom) {
    Lanes lanes = mailroom.definition().lanes();
    try {
      List<String> owners = stores.database().direct(session -> handlers.owners(session, lanes));
      return problem().isEmpty()
          && owners.size() == lanes.count()
          && Collections.frequency(owners, identity.node()) == mailroom.doorbells().size();
    } catch (SQLException e) {
      return false;
    }
  }

  /** Hands each mailbox over as its calls finish. The future completes when this node has left. */
  public synchronized CompletableFuture<?> leave() {
    leaving = true;
    Incarnation self = membership.incarnation();
    return self.isUp() && self.members().size() > 1
        ? self.leave()
        : CompletableFuture.completedFuture(true);
  }

  /** Gives back the place on the roll and the shares, once everything has stopped. */
  public void resign() throws SQLException {
    shares.resign();
    roll.leave();
  }

  @Override
  public synchronized void close() {
    leaving = true;
    membership.incarnation().close();
  }

  private synchronized void rejoin() {
    if (!leaving) {
      LOG.warn(
          "The cluster has gone on without this node, which gives up its mailboxes and rejoins");
      membership.incarnation().close();
      membership = new Membership(roll, incarnate(recipe));
    }
  }

  private Optional<Mailroom> mailroomOf(long lane) {
    return Optional.ofNullable(mailrooms.get(Spread.triggerOf(lane)))
        .filter(mailroom -> membership.isConfirmed());
  }

  private boolean prevail(long incarnation, Set<Long> unreachable) {
    try {
      return roll.strike(incarnation, member -> unreachable.contains(member.incarnation()));
    } catch (SQLException e) {
      LOG.warn("The cluster's lease cannot be taken: {}", Texts.describe(e));
      return false;
    }
  }

  private void direct(Database.Task task) throws SQLException {
    stores
        .database()
        .direct(
            session -> {
              task.run(session);
              return true;
            });
  }

  private static Incarnation incarnate(Incarnation.Recipe recipe) {
    try {
      return new Incarnation(recipe);
    } catch (RuntimeException e) {
      throw new AfterwordException(
          "cluster: cannot listen on %s:%s; it must be a free port at an address of this machine (%s)"
              .formatted(
                  recipe.settings().bindHost(), recipe.settings().bindPort(), e.getMessage()),
          e);
    }
  }
}
