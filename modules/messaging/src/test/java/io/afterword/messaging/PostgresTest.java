package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.core.Afterword;
import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.TestDatabase;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class PostgresTest extends MessagingCase {
  @Override
  TestDatabase newDatabase() {
    return PostgresServer.shared().newDatabase();
  }

  @Test
  void sqlSendsToAQueueThatExists() {
    List<String> got = new CopyOnWriteArrayList<>();
    Afterword engine = start(MessageQueue.named("orders").subscriber(collecting("all", got)));

    db.execute("CALL afterword_send('Orders', 'it''s %')");
    db.execute("CALL afterword_send_with('orders', 'later', 'k', 3600, NULL, 1)");
    engine.awaitIdle(PATIENCE);

    assertThat(got).containsExactly("it's %");
    assertThatThrownBy(() -> db.execute("CALL afterword_send('other', 'x')"))
        .hasMessageContaining("There is no queue other");
  }

  @Test
  void streamsAreRefusedByName() {
    db.execute("CREATE TABLE items (id INT PRIMARY KEY)");

    assertThatThrownBy(() -> streams.create(ChangeStream.named("s", "items")))
        .hasMessageContaining("streams need MariaDB");
  }
}
