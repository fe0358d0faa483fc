package io.afterword.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Operations;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import io.afterword.webhook.Webhook;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Replies and large values, several times the heap in all, pass through a real process. */
class MemoryBudgetTest {
  /** The idle engine takes 20 MB of it, and the driver 16 MB for each large statement. */
  private static final List<String> JVM =
      List.of(
          "-Xmx" + System.getProperty("heap", "80m"),
          "-XX:+UseSerialGC",
          "-XX:+ExitOnOutOfMemoryError");

  /** {@code -Dreplies=300 -DreplyBytes=7000000 -Dheap=512m} runs a larger size. */
  private static final int REPLIES = Integer.getInteger("replies", 180);

  private static final int REPLY_BYTES = Integer.getInteger("replyBytes", 900_000);
  private static final int STALLED = 10;
  private static final int READERS = 24;
  private static final int WRITERS = 4;

  private final TestDatabase db = MariaDbServer.shared().newDatabase();
  private final byte[] large = document(REPLY_BYTES);
  private final CompletableFuture<Void> resumed = new CompletableFuture<>();
  private final AtomicInteger requests = new AtomicInteger();
  private final AtomicInteger sent = new AtomicInteger();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  /** Two webhooks that store each reply's text. */
  static final class Fetcher {
    public static void main(String[] arguments) {
      AfterwordBuilder builder =
          Afterword.builder(new TestDatabase("", arguments[0]).dataSource())
              .settings(TriggerSettings.defaults().concurrency(400).timeout(Duration.ofHours(1)));
      for (String table : List.of("pages", "files")) {
        builder.trigger(
            Trigger.named(table)
                .table(table)
                .watch("kind")
                .writes("body")
                .handleAsync(
                    Webhook.to(arguments[1] + "/{{kind}}").writeBack("body", "/text").build()));
      }
      builder.start();
      System.out.println("ready");
    }
  }

  /** Many triggers that each take a while over a large row. */
  static final class Readers {
    public static void main(String[] arguments) {
      AfterwordBuilder builder = Afterword.builder(new TestDatabase("", arguments[0]).dataSource());
      for (int i = 0; i < READERS; i++) {
        builder
            .settings("read" + i, TriggerSettings.defaults().mailboxes(1))
            .trigger(
                Trigger.named("read" + i)
                    .table("docs")
                    .watch("body")
                    .handleAsync(
                        change ->
                            CompletableFuture.supplyAsync(
                                () ->
                                    Outcome.done()
                                        .withSummary(
                                            "" + change.row().get("body", String.class).length()),
                                CompletableFuture.delayedExecutor(600, TimeUnit.MILLISECONDS))));
      }
      builder.start();
      System.out.println("ready");
    }
  }

  /** Triggers whose large results are ready together, on every connection. */
  static final class Writers {
    public static void main(String[] arguments) {
      AfterwordBuilder builder = Afterword.builder(new TestDatabase("", arguments[0]).dataSource());
      String text = "x".repeat(REPLY_BYTES);
      for (int i = 0; i < WRITERS; i++) {
        builder.trigger(
            Trigger.named("write" + i)
                .table("docs" + i)
                .watch("kind")
                .writes("body")
                .handle(change -> Outcome.update("body", text)));
      }
      builder.start();
      System.out.println("ready");
    }
  }

  @AfterEach
  void close() {
    resumed.complete(null);
    threads.shutdownNow();
    db.close();
  }

  @Test
  void largeRepliesWaitForRoomWhileSmallOnesPass() throws Exception {
    for (String table : List.of("pages", "files")) {
      db.execute("CREATE TABLE " + table + " (id INT PRIMARY KEY, kind TEXT, body MEDIUMTEXT)");
    }
    db.execute("CREATE TABLE switch (id INT PRIMARY KEY) SELECT 1 id");
    db.execute(
        """
        CREATE TRIGGER locks BEFORE UPDATE ON pages FOR EACH ROW
          IF NEW.kind <> 'small' THEN UPDATE switch SET id = 1; END IF
        """);
    HttpServer service =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 500);
    service.setExecutor(threads);
    service.createContext("/", this::answer);
    service.start();
    String url = "http://127.0.0.1:" + service.getAddress().getPort();
    try (JavaProcess engine = JavaProcess.start(JVM, Fetcher.class, db.url(), url);
        Connection holder = db.dataSource().getConnection();
        Statement lock = holder.createStatement()) {
      engine.awaitOutput("ready");
      db.execute("INSERT files SELECT seq, 'stalled', NULL FROM seq_1_to_" + STALLED);
      awaitWhileAlive(engine, () -> requests.get() == STALLED);

      // No large result of this trigger can be committed, so each keeps its memory.
      holder.setAutoCommit(false);
      lock.execute("SELECT * FROM switch FOR UPDATE");
      db.execute(
          "INSERT pages SELECT seq, ELT(seq % 3 + 1, 'sized', 'chunked', 'gzip'), NULL FROM seq_1_to_"
              + REPLIES);
      awaitWhileAlive(engine, () -> sent.get() == REPLIES);
      db.execute("INSERT pages SELECT seq, 'small', NULL FROM seq_1001_to_1020");
      db.execute("INSERT files VALUES (1000, 'chunked', NULL)");
      awaitWhileAlive(engine, () -> stored("pages") == 20 && stored("files") == 1);

      holder.rollback();
      resumed.complete(null);
      int all = STALLED + REPLIES + 21;
      awaitWhileAlive(engine, () -> db.runs() == all);
      assertThat(db.number("SELECT COUNT(*) FROM pages WHERE LENGTH(body) = ?", REPLY_BYTES))
          .isEqualTo(REPLIES);
      assertThat(stored("files")).isEqualTo(STALLED + 1);
      assertThat(requests).hasValue(all);
    } finally {
      service.stop(0);
    }
  }

  @Test
  void manyTriggersShareOneBudgetForLargeRowsAndPausedOnesHoldNone() {
    db.execute("CREATE TABLE docs (id INT PRIMARY KEY, body MEDIUMTEXT)");
    try (JavaProcess engine = JavaProcess.start(JVM, Readers.class, db.url())) {
      engine.awaitOutput("ready");
      int paused = 4;
      for (int i = 0; i < paused; i++) {
        Operations.connect(db.dataSource()).triggers().pause("read" + i);
      }

      db.execute("INSERT docs VALUES (1, REPEAT('x', 2500000))");

      String done = "SELECT COUNT(*) FROM afterword_run WHERE summary = '2500000'";
      awaitWhileAlive(engine, () -> db.number(done) == READERS - paused);
      Operations.connect(db.dataSource()).triggers().resume("read0");
      awaitWhileAlive(engine, () -> db.number(done) == READERS - paused + 1);
    }
  }

  @Test
  void largeResultsOfSeveralTriggersTakeTurnsAtTheDriversBuffer() {
    for (int i = 0; i < WRITERS; i++) {
      db.execute("CREATE TABLE docs" + i + " (id INT PRIMARY KEY, kind TEXT, body MEDIUMTEXT)");
      db.execute(
          "CREATE TRIGGER slow%d BEFORE UPDATE ON docs%1$d FOR EACH ROW DO SLEEP(0.05)"
              .formatted(i));
    }
    try (JavaProcess engine = JavaProcess.start(JVM, Writers.class, db.url())) {
      engine.awaitOutput("ready");

      for (int i = 0; i < WRITERS; i++) {
        db.execute("INSERT docs" + i + " SELECT seq, 'large', NULL FROM seq_1_to_10");
      }

      awaitWhileAlive(engine, () -> db.runs() == WRITERS * 10);
      assertThat(stored("docs0")).isEqualTo(10);
    }
  }

  private long stored(String table) {
    return db.number("SELECT COUNT(*) FROM " + table + " WHERE body IS NOT NULL");
  }

  private static void awaitWhileAlive(JavaProcess engine, BooleanSupplier reached) {
    await().atMost(Duration.ofMinutes(4)).until(() -> !engine.isAlive() || reached.getAsBoolean());
    assertThat(engine.isAlive()).as(engine::output).isTrue();
  }

  private void answer(HttpExchange exchange) throws IOException {
    String kind = exchange.getRequestURI().getPath().substring(1);
    byte[] body = kind.equals("small") ? document(10_000) : large;
    if (kind.equals("gzip")) {
      exchange.getResponseHeaders().set("Content-Encoding", "gzip");
    }
    requests.incrementAndGet();
    exchange.sendResponseHeaders(200, kind.equals("sized") ? body.length : 0);
    try (OutputStream plain = exchange.getResponseBody();
        OutputStream out = kind.equals("gzip") ? new GZIPOutputStream(plain) : plain) {
      // In pieces, since the JDK's server keeps a buffer as large as a connection's largest write.
      for (int at = 0; at < body.length - 2; at += 8192) {
        out.write(body, at, Math.min(8192, body.length - 2 - at));
      }
      if (kind.equals("stalled")) {
        out.flush();
        resumed.join();
      }
      out.write(body, body.length - 2, 2);
    }
    sent.incrementAndGet();
  }

  private static byte[] document(int length) {
    return ("{\"text\":\"" + "x".repeat(length) + "\"}").getBytes(UTF_8);
  }
}
