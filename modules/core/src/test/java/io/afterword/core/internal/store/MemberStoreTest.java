package io.afterword.core.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.EngineCase;
import io.afterword.core.internal.dialect.Database;
import io.afterword.fixtures.TestDatabase;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MemberStoreTest extends EngineCase {
  private static final int NODES = 6;

  private final List<MemberStore> nodes = new ArrayList<>();
  private final ExecutorService threads = Executors.newFixedThreadPool(NODES);

  private interface Move {
    boolean make(MemberStore store, int node) throws SQLException;
  }

  @BeforeEach
  void install() {
    closing(threads::shutdown);
    builder().trigger(sums().handle(this::add)).install();
    TestDatabase timeless = closing(new TestDatabase(db.name(), db.url()));
    timeless.dataSource().setConnectionInitSql("SET timestamp = 1000");
    Stores stores = Stores.of(Database.open(timeless.dataSource(), NODES));
    for (int node = 0; node < NODES; node++) {
      nodes.add(new MemberStore(stores, "node" + node));
      db.execute(
          "INSERT INTO afterword_node (id, crew, seen_at) VALUES (?, 'cluster', 1000e6)",
          "node" + node);
    }
  }

  @Test
  void oneOfManyNodesFoundsTheClusterAndOneOfManySidesSurvives() throws Exception {
    for (int round = 0; round < 10; round++) {
      for (int node = 0; node < NODES; node++) {
        nodes.get(node).register(node, "127.0.0.1:" + node);
      }
      assertThat(winners(MemberStore::becomeFirst)).isOne();
      assertThat(winners((store, node) -> store.admit(node, member -> true))).isEqualTo(NODES);
      assertThat(winners((store, node) -> store.expel(node, member -> true))).isOne();
      assertThat(nodes.get(0).read()).hasSize(1);
    }
  }

  @Test
  void aNewClusterExpelsTheSilentOneAndAdmitsNobodyWhoJoinedThat() throws Exception {
    for (int node = 0; node < 3; node++) {
      nodes.get(node).register(node, "127.0.0.1:" + node);
    }
    assertThat(nodes.get(0).becomeFirst(0)).isTrue();
    db.execute("UPDATE afterword_node SET seen_at = 0 WHERE id = 'node0'");

    assertThat(nodes.get(1).becomeFirst(1)).isTrue();
    assertThat(nodes.get(0).expel(0, member -> true)).isFalse();
    assertThat(nodes.get(2).admit(2, member -> member.uid() != 1)).isFalse();
  }

  private int winners(Move move) throws Exception {
    List<Callable<Boolean>> moves = new ArrayList<>();
    nodes.forEach(store -> moves.add(() -> move.make(store, nodes.indexOf(store))));
    int winners = 0;
    for (Future<Boolean> won : threads.invokeAll(moves)) {
      winners += won.get() ? 1 : 0;
    }
    return winners;
  }
}
