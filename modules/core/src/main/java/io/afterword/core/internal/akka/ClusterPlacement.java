package io.afterword.core.internal.akka;

import io.afterword.core.AfterwordException;
import io.afterword.core.ClusterSettings;
import io.afterword.core.internal.cluster.MailboxAllocation;
import io.afterword.core.internal.cluster.Shares;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.limit.Share;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.Placement;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.MemberStore;
import io.afterword.core.internal.store.ShareStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.spi.shared.Texts;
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
public final class ClusterPlacement implements Placement {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterPlacement.class);
  private static final Duration INTERVAL = Duration.ofMillis(250);

  private final Stores stores;
  private final Database database;
  private final MailboxGroup.Identity identity;
  private final MemberStore members;
  private final Shares shares;
  private final ClusterSettings settings;
  private final Workload workload;
  private final Map<Integer, MailboxGroup> mailboxGroups = new ConcurrentHashMap<>();
  private volatile Membership membership;
  private volatile boolean leaving;

  /**
   * What this node brings.
   *
   * @param handOff how long a mailbox that is to move may take to finish its calls
   */
  public record Workload(List<Integer> triggers, List<Share> shares, Duration handOff) {}

  public ClusterPlacement(
      ClusterSettings settings, Stores stores, MailboxGroup.Identity identity, Workload workload) {
    this.settings = settings;
    this.workload = workload;
    this.stores = stores;
    this.database = stores.database();
    this.identity = identity;
    this.members = new MemberStore(stores, identity.node());
    this.shares = new Shares(new ShareStore(database, identity.node()), workload.shares());
    this.membership = newMembership();
  }

  /** One turn of the cluster's loop. Shares come last, so a node that was replaced gets none. */
  public Duration turn() throws SQLException {
    if (!membership.isConfirmed()) {
      database.runDirect(
          session -> stores.nodes().beat(session, identity.node(), identity.ownerGroup()));
    }
    if (!membership.step() && !leaving) {
      rejoin();
    }
    shares.renew(membership.isConfirmed() && !leaving);
    database.runDirect(session -> stores.triggers().releaseOrphans(session, identity.ownerGroup()));
    return INTERVAL;
  }

  @Override
  public Optional<String> problem() {
    return membership.problem();
  }

  @Override
  public void ensure(MailboxGroup mailboxGroup) {
    MailboxIds mailboxIds = mailboxGroup.definition().mailboxIds();
    mailboxGroups.put(mailboxIds.trigger(), mailboxGroup);
    AkkaCluster cluster = membership.cluster();
    if (cluster.isUp()) {
      mailboxIds.all().forEach(cluster::wake);
    }
  }

  @Override
  public boolean isComplete(MailboxGroup mailboxGroup) {
    MailboxIds mailboxIds = mailboxGroup.definition().mailboxIds();
    try {
      List<String> owners =
          database.direct(session -> stores.mailboxes().owners(session, mailboxIds));
      return problem().isEmpty()
          && owners.size() == mailboxIds.count()
          && Collections.frequency(owners, identity.node()) == mailboxGroup.handles().size();
    } catch (SQLException e) {
      return false;
    }
  }

  /** Hands each mailbox over as its calls finish. The future completes when this node has left. */
  public synchronized CompletableFuture<?> leave() {
    leaving = true;
    AkkaCluster cluster = membership.cluster();
    return cluster.isUp() && cluster.members().size() > 1
        ? cluster.leave()
        : CompletableFuture.completedFuture(true);
  }

  /** Gives back the place among the members and the shares, once everything has stopped. */
  public void resign() throws SQLException {
    shares.resign();
    members.leave();
  }

  @Override
  public synchronized void close() {
    leaving = true;
    membership.cluster().close();
  }

  private synchronized void rejoin() {
    if (!leaving) {
      LOG.warn(
          "The cluster has gone on without this node, which gives up its mailboxes and rejoins");
      membership.cluster().close();
      membership = newMembership();
    }
  }

  private Optional<MailboxGroup> mailboxGroupOf(long mailboxId) {
    return Optional.ofNullable(mailboxGroups.get(MailboxAllocation.triggerOf(mailboxId)))
        .filter(mailboxGroup -> membership.isConfirmed());
  }

  private boolean survives(long uid, Set<Long> unreachable) {
    try {
      return members.expel(uid, member -> unreachable.contains(member.uid()));
    } catch (SQLException e) {
      LOG.warn("The cluster's lease cannot be taken: {}", Texts.describe(e));
      return false;
    }
  }

  private Membership newMembership() {
    try {
      return new Membership(
          members,
          new AkkaCluster(settings, database, workload, this::survives, this::mailboxGroupOf));
    } catch (RuntimeException e) {
      throw new AfterwordException(
          "cluster: cannot listen on %s:%s; it must be a free port at an address of this machine (%s)"
              .formatted(settings.bindHost(), settings.bindPort(), e.getMessage()),
          e);
    }
  }
}
