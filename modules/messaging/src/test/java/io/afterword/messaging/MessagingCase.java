package io.afterword.messaging;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.SteppedClock;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A new database with its queues and streams, and short ways to run an engine on it. */
abstract class MessagingCase {
  static final Duration PATIENCE = Duration.ofSeconds(60);
  static final TriggerSettings SMALL = TriggerSettings.defaults().mailboxes(2);

  static final String DROPS_TRIED =
      "SELECT VARIABLE_VALUE + 0 FROM information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME = 'COM_DROP_TRIGGER'";

  final SteppedClock clock = new SteppedClock();
  private final List<Afterword> engines = new ArrayList<>();
  TestDatabase db;
  Messaging messaging;
  Queues queues;
  Streams streams;

  TestDatabase newDatabase() {
    return MariaDbServer.shared().newDatabase();
  }

  @BeforeEach
  void open() {
    db = newDatabase();
    messaging = Messaging.in(db.dataSource(), clock);
    queues = messaging.queues();
    streams = messaging.streams();
  }

  @AfterEach
  void close() {
    engines.forEach(Afterword::close);
    messaging.close();
    db.close();
  }

  Afterword start(Consumer<AfterwordBuilder> setUp) {
    AfterwordBuilder builder = Afterword.builder(db.dataSource()).clock(clock).settings(SMALL);
    setUp.accept(builder);
    engines.add(builder.start());
    return engines.get(engines.size() - 1);
  }

  Afterword start(MessageQueue queue) {
    queues.create(queue);
    return start(builder -> queues.attach(queue, builder));
  }

  void send(String queue, Message... messages) throws SQLException {
    try (Connection connection = db.dataSource().getConnection()) {
      queues.send(connection, queue, List.of(messages));
    }
  }

  /** A connection with an open transaction. */
  Sql transaction() throws SQLException {
    Connection connection = db.dataSource().getConnection();
    connection.setAutoCommit(false);
    return new Sql(connection);
  }

  /** Runs a script in the command-line client. */
  String client(String script) {
    return MariaDbServer.shared().client(db.name(), script).strip();
  }

  List<String> deadLetters() {
    return db.strings("SELECT reason FROM afterword_waiting ORDER BY row_key");
  }

  static Subscriber collecting(String name, List<String> bodies) {
    return Subscriber.named(
            name,
            change -> {
              bodies.add(Message.body(change));
              return Outcome.done();
            })
        .settings(SMALL);
  }
}
