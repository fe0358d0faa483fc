package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * In the sample, one message waits in queue {@code orders}, and rows 1 and 2 in stream {@code s}.
 */
class ReleaseSampleTest extends StreamCase {
  @BeforeEach
  void loadSample() throws IOException {
    client(Files.readString(Path.of("src/test/resources/release-0.1.sql")));
  }

  @Test
  void itsQueueDeliversWhatWasSentBeforeAndAfter() throws SQLException {
    List<String> got = new CopyOnWriteArrayList<>();
    send("orders", Message.of("from Java"));
    db.execute("CALL afterword_send('orders', 'from SQL')");

    start(MessageQueue.named("orders").subscriber(collecting("all", got))).awaitIdle(PATIENCE);

    assertThat(got).containsExactlyInAnyOrder("before", "from Java", "from SQL");
  }

  @Test
  void itsStreamCanBeConsumedAsItIs() {
    assertThat(consume("id, name")).containsExactly("INSERT 1 a", "INSERT 2 B");
  }

  @Test
  void itsStreamKeepsItsChangesAndHasNoGapWhenCreatedAgain() {
    streams.create(STREAM);
    db.execute("INSERT INTO t VALUES (3, 'c')");

    assertThat(streams.status("s").problem()).isNull();
    assertThat(consume("id, name")).containsExactly("INSERT 1 a", "INSERT 2 B", "INSERT 3 c");
  }

  @Test
  void allOfItCanBeUninstalled() {
    queues.create(MessageQueue.named("orders").subscriber(collecting("all", List.of())));
    messaging.uninstall(true);
    Installation.in(db.dataSource()).uninstallAll(true);

    assertThat(db.strings("SHOW TABLES")).containsExactly("t");
    assertThat(db.rows("SHOW TRIGGERS")).isEmpty();
    assertThat(db.rows("SHOW PROCEDURE STATUS WHERE Db = DATABASE()")).isEmpty();
  }
}
