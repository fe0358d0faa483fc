package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No trigger takes all of the engine's connections or threads. */
class SharingTest extends EngineCase {
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void slowTransactionsLeaveOtherTriggersAConnection(int slowTriggers) throws Exception {
    db.execute("CREATE TABLE jobs (id INT PRIMARY KEY)");
    Connection holder = begin("DO GET_LOCK(DATABASE(), 0)");
    AtomicInteger answered = new AtomicInteger();
    AfterwordBuilder builder =
        builder()
            .settings(settings().timeout(Duration.ofMinutes(10)))
            .trigger(sums().handle(this::hit));
    for (int i = 0; i < slowTriggers; i++) {
      builder.trigger(
          jobs("slow" + i)
              .handle(
                  change -> {
                    answered.incrementAndGet();
                    return sql("DO GET_LOCK(DATABASE(), 600), RELEASE_LOCK(DATABASE())");
                  }));
    }
    start(builder);
    db.execute("INSERT INTO jobs SELECT seq FROM seq_1_to_10");
    eventually(() -> assertThat(answered).hasValue(10 * slowTriggers));

    insertRange(1, 20);

    eventually(() -> assertThat(count("sums WHERE hits = 1")).isEqualTo(20));
    holder.close();
    drain();
    assertThat(runs()).hasSize(20 + 10 * slowTriggers).containsOnly(RunStatus.DONE);
  }

  @Test
  void mailboxesThatWaitForTheDatabaseLeaveOtherTriggersAConnection() throws Exception {
    db.execute("CREATE TABLE jobs (id INT PRIMARY KEY)");
    start(
        builder()
            .settings("stuck", settings().mailboxes(64))
            .trigger(jobs("stuck").handle(change -> Outcome.done()))
            .trigger(sums().handle(this::add)));
    db.execute("INSERT INTO jobs VALUES (0)");
    drain();
    long mailboxId = db.number("SELECT lane FROM afterword_run");
    Connection holder = begin("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
    for (String each :
        db.strings("SELECT lane FROM afterword_mailbox WHERE ABS(lane - ?) < 64", mailboxId)) {
      run(holder, "SELECT 1 FROM afterword_mailbox WHERE lane = " + each + " FOR UPDATE");
    }
    db.execute("INSERT INTO jobs SELECT seq FROM seq_1_to_500");
    eventually(() -> assertThat(count("afterword_journal")).isGreaterThan(20));

    insertRange(1, 20);

    eventually(() -> assertThat(count("sums WHERE total = a + b")).isEqualTo(20));
  }

  @Test
  void callsThatHangAreBoundedAndTheTriggerGoesOnWhenTheyReturn() throws Exception {
    SilentService service = closing(new SilentService());
    start(builder().settings("hang", impatient().concurrency(20)).trigger(service.trigger()));

    db.execute("INSERT INTO jobs SELECT seq FROM seq_1_to_200");

    eventually(() -> assertThat(engine.health().warnings()).anyMatch(this::isAboutHungCalls));
    assertThat(service.sockets).hasSizeBetween(100, 120);
    service.close();
    eventually(
        () -> {
          clock.advance(Duration.ofMinutes(10));
          assertThat(runs()).hasSize(200).containsOnly(RunStatus.DONE);
          assertThat(engine.health().warnings()).noneMatch(this::isAboutHungCalls);
        });
  }

  @Test
  void callsThatHangKeepTheirSlotsButLeaveOneForAnotherTrigger() throws Exception {
    SilentService service = closing(new SilentService());
    start(
        builder()
            .handlerSlots(10)
            .settings("hang", impatient())
            .trigger(service.trigger())
            .trigger(sums().handle(this::add)));
    db.execute("INSERT INTO jobs SELECT seq FROM seq_1_to_50");
    eventually(() -> assertThat(engine.health().warnings()).anyMatch(this::isAboutHungCalls));

    insertRange(1, 20);

    eventually(() -> assertThat(count("sums WHERE total = a + b")).isEqualTo(20));
    assertThat(service.sockets).hasSize(9);
  }

  private boolean isAboutHungCalls(String warning) {
    return warning.contains("trigger hang") && warning.contains("have not returned");
  }

  private static TriggerSettings impatient() {
    return settings().timeout(Duration.ofMillis(200)).attempts(100);
  }

  private static Trigger<Row> jobs(String name) {
    return Trigger.named(name).table("jobs").watch("id");
  }

  /** Takes connections and never answers. Its handler reads on whatever interrupts it. */
  private final class SilentService implements AutoCloseable {
    final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
    private final ServerSocket server = new ServerSocket(0, 500, InetAddress.getLoopbackAddress());
    private final AtomicBoolean closed = new AtomicBoolean();

    SilentService() throws IOException {
      db.execute("CREATE TABLE jobs (id INT PRIMARY KEY)");
    }

    Trigger<Row> trigger() {
      return jobs("hang")
          .handle(
              change -> {
                while (!closed.get()) {
                  read();
                }
                return Outcome.done();
              });
    }

    /** From Java 21 on, an interrupt closes the socket, and the handler opens another. */
    private void read() {
      Thread.interrupted();
      Socket socket = new Socket();
      sockets.add(socket);
      try (socket) {
        socket.connect(server.getLocalSocketAddress());
        assertThat(socket.getInputStream().read()).isNegative();
      } catch (IOException ended) {
        sockets.remove(socket);
      }
    }

    @Override
    public void close() throws IOException {
      closed.set(true);
      server.close();
      for (Socket socket : sockets) {
        socket.close();
      }
    }
  }
}
