package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;

/**
 * Who is in the cluster. Every change is made under the lease, by a node that is itself on the
 * list, so the members that have joined are always of one cluster.
 */
public final class MemberStore {
  private final Database database;
  private final String node;
  private final String alive;

  /**
   * A listed node. It is alive while its heartbeat reaches the database.
   *
   * @param uid that of its actor system, so it is new each time that the node rejoins
   */
  public record Member(String node, long uid, String address, boolean joined, boolean alive) {
    public boolean isSeed() {
      return joined && alive;
    }
  }

  private interface Change {
    boolean make(Session session, List<Member> members) throws SQLException;
  }

  public MemberStore(Stores stores, String node) {
    this.database = stores.database();
    this.node = node;
    this.alive = NodeStore.alive(stores.dialect());
  }

  public List<Member> read() throws SQLException {
    return database.direct(this::read);
  }

  /** Lists this node, under a new uid, as one that has yet to join. */
  public void register(long uid, String address) throws SQLException {
    underLease(
        session ->
            session.update(
                database
                    .dialect()
                    .statement(
                        "{upsert} afterword_member (node, incarnation, address, joined) VALUES (?, ?, ?, FALSE)"),
                node,
                uid,
                address));
  }

  /** Makes this node the first member, unless a live one has joined. */
  public boolean becomeFirst(long uid) throws SQLException {
    return change(
        uid,
        (session, members) -> {
          if (members.stream().anyMatch(Member::isSeed)) {
            return false;
          }
          expel(session, members, Member::joined);
          return markJoined(session);
        });
  }

  /** Notes that this node has joined, provided that a member of its cluster is still one. */
  public boolean admit(long uid, Predicate<Member> inItsCluster) throws SQLException {
    return change(
        uid,
        (session, members) ->
            members.stream().filter(Member::joined).anyMatch(inItsCluster) && markJoined(session));
  }

  /** Removes other members; false if this uid has itself been expelled. */
  public boolean expel(long uid, Predicate<Member> which) throws SQLException {
    return change(
        uid,
        (session, members) -> {
          expel(session, members, which.and(member -> member.uid() != uid));
          return true;
        });
  }

  public void leave() throws SQLException {
    underLease(session -> remove(session, node));
  }

  private List<Member> read(Session session) throws SQLException {
    String sql =
        """
        SELECT m.node, m.incarnation, m.address, m.joined, %s
        FROM afterword_member m LEFT JOIN afterword_node n ON n.id = m.node ORDER BY m.node
        """;
    return session.query(
        sql.formatted(alive),
        row ->
            new Member(
                row.getString(1),
                row.getLong(2),
                row.getString(3),
                row.getBoolean(4),
                row.getBoolean(5)));
  }

  private boolean change(long uid, Change change) throws SQLException {
    return underLease(
        session -> {
          List<Member> members = read(session);
          return members.stream().anyMatch(member -> member.uid() == uid)
              && change.make(session, members);
        });
  }

  private <T> T underLease(Database.Work<T> work) throws SQLException {
    String take = "{may wait} UPDATE afterword_lease SET node = ?, taken_at = {now}";
    return database.transaction(
        session -> {
          if (session.update(database.dialect().statement(take), node) != 1) {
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

  private static void expel(Session session, List<Member> members, Predicate<Member> which)
      throws SQLException {
    for (Member member : members.stream().filter(which).toList()) {
      remove(session, member.node());
    }
  }

  private static int remove(Session session, String node) throws SQLException {
    return session.update("DELETE FROM afterword_member WHERE node = ?", node);
  }
}
