package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;

/**
 * Who is in the cluster. Every change is made under the lease, by a node that is itself on the
 * roll, so the members that have joined are always of one cluster.
 */
public final class MemberStore {
  private final Stores stores;
  private final String node;
  private final String alive;

  /** A node on the roll. It is alive while its heartbeat reaches the database. */
  public record Member(
      String node, long incarnation, String address, boolean joined, boolean alive) {
    public boolean isSeed() {
      return joined && alive;
    }
  }

  private interface Change {
    boolean make(Session session, List<Member> members) throws SQLException;
  }

  public MemberStore(Stores stores, String node) {
    this.stores = stores;
    this.node = node;
    this.alive = NodeStore.alive(stores.dialect(), "n");
  }

  public List<Member> read() throws SQLException {
    return stores.database().direct(this::read);
  }

  /** Enters an incarnation of this node as one that has yet to join. */
  public void enrol(long incarnation, String address) throws SQLException {
    underLease(
        session ->
            session.update(
                "REPLACE INTO afterword_member VALUES (?, ?, ?, FALSE)",
                node,
                incarnation,
                address));
  }

  /** Makes this node the first member, unless a live one has joined. */
  public boolean found(long incarnation) throws SQLException {
    return change(
        incarnation,
        (session, members) -> {
          if (members.stream().anyMatch(Member::isSeed)) {
            return false;
          }
          strike(session, members, Member::joined);
          return markJoined(session);
        });
  }

  /** Notes that this node has joined, provided that a member of its cluster is still one. */
  public boolean admit(long incarnation, Predicate<Member> inItsCluster) throws SQLException {
    return change(
        incarnation,
        (session, members) ->
            members.stream().filter(Member::joined).anyMatch(inItsCluster) && markJoined(session));
  }

  /** Strikes members off; false if this incarnation has itself been struck off. */
  public boolean strike(long incarnation, Predicate<Member> which) throws SQLException {
    return change(
        incarnation,
        (session, members) -> {
          strike(session, members, which.and(member -> member.incarnation() != incarnation));
          return true;
        });
  }

  public void leave() throws SQLException {
    underLease(session -> remove(session, node));
  }

  private List<Member> read(Session session) throws SQLException {
    return session.query(
        """
        SELECT m.node, m.incarnation, m.address, m.joined, %s
        FROM afterword_member m LEFT JOIN afterword_node n ON n.id = m.node ORDER BY m.node
        """
            .formatted(alive),
        row ->
            new Member(
                row.getString(1),
                row.getLong(2),
                row.getString(3),
                row.getBoolean(4),
                row.getBoolean(5)));
  }

  private boolean change(long incarnation, Change change) throws SQLException {
    return underLease(
        session -> {
          List<Member> members = read(session);
          return members.stream().anyMatch(member -> member.incarnation() == incarnation)
              && change.make(session, members);
        });
  }

  private <T> T underLease(Database.Work<T> work) throws SQLException {
    String take = "UPDATE afterword_lease SET node = ?, taken_at = " + stores.dialect().now();
    return stores
        .database()
        .transaction(
            session -> {
              if (session.update(stores.dialect().waiting(take), node) != 1) {
                throw new SQLException(
                    "afterword_lease has lost its row; run INSERT INTO afterword_lease VALUES (1, '', 0)");
              }
              return work.run(session);
            });
  }

  private boolean markJoined(Session session) throws SQLException {
    session.update("UPDATE afterword_member SET joined = TRUE WHERE node = ?", node);
    return true;
  }

  private static void strike(Session session, List<Member> members, Predicate<Member> which)
      throws SQLException {
    for (Member member : members.stream().filter(which).toList()) {
      remove(session, member.node());
    }
  }

  private static int remove(Session session, String node) throws SQLException {
    return session.update("DELETE FROM afterword_member WHERE node = ?", node);
  }
}
