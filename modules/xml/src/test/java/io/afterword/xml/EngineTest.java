package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.FileServer;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TcpProxy;
import io.afterword.fixtures.TestDatabase;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The handler as a trigger of the real engine. */
class EngineTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final TriggerSettings SETTINGS =
      TriggerSettings.defaults().mailboxes(1).minBackoff(Duration.ofMillis(10));
  private static final XmlMapping MAPPING =
      XmlMapping.of(
          XmlLevel.rows("/list/item").into("items").fromRow("source", "id").column("n", "."));

  private final TestDatabase db = MariaDbServer.shared().newDatabase();
  @TempDir Path downloads;

  @BeforeEach
  void createTables() {
    db.execute("CREATE TABLE imports (id INT PRIMARY KEY, source LONGTEXT, loaded INT)");
    db.execute("CREATE TABLE items (source INT, n INT)");
  }

  @AfterEach
  void close() {
    db.close();
  }

  @Test
  void aLargeColumnLoadsWhollyAndAFaultyOneNotAtAll() {
    String items = "<list>" + "<item>1</item>\n".repeat(30_000);
    try (Afterword engine =
        start(db, XmlHandler.builder(MAPPING).documentColumn("source"), SETTINGS)) {
      db.execute(
          "INSERT INTO imports VALUES (1, ?, NULL), (2, ?, NULL)",
          items + "</list>",
          items + "<item>x</item></list>");
      engine.awaitIdle(PATIENCE);
    }

    assertThat(db.strings("SELECT loaded FROM imports ORDER BY id")).containsExactly("30000", null);
    assertThat(db.strings("SELECT CONCAT(source, ' ', COUNT(*)) FROM items GROUP BY source"))
        .containsExactly("1 30000");
    assertThat(db.strings("SELECT CONCAT(attempts, ' ', reason) FROM afterword_waiting"))
        .singleElement()
        .asString()
        .startsWith("1 ")
        .contains("XML line 30001, column");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aConnectionLostAtTheCommitLoadsTheFileOnce(boolean commitArrives, @TempDir Path folder)
      throws Exception {
    Path file =
        Files.writeString(folder.resolve("list.xml"), "<list><item>1</item><item>2</item></list>");
    int port = MariaDbServer.shared().port();
    try (FileServer server = FileServer.of(file);
        TcpProxy proxy = new TcpProxy(port);
        TestDatabase proxied =
            new TestDatabase("proxied", db.url().replace(":" + port, ":" + proxy.port()));
        Afterword engine = start(proxied, downloading(server.url()), SETTINGS)) {
      CompletableFuture<Boolean> cut = proxy.cutAt("XA COMMIT", commitArrives);
      db.execute("INSERT INTO imports VALUES (1, ?, NULL)", server.url());
      awaitRun();
      engine.awaitIdle(PATIENCE);
      assertThat(cut).isCompleted();
    }

    assertThat(db.strings("SELECT n FROM items")).containsExactly("1", "2");
    assertThat(db.number("SELECT loaded FROM imports")).isEqualTo(2);
    assertThat(downloads).isEmptyDirectory();
  }

  /**
   * The first reply stalls, and every later one outlasts the time-out. If the machine stalls too,
   * that only costs another attempt.
   */
  @Test
  void theTimeOutEndsAStalledDownloadButNotALongOne() throws Exception {
    Duration timeout = Duration.ofSeconds(1);
    AtomicInteger requests = new AtomicInteger();
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          OutputStream body = exchange.getResponseBody();
          body.write("<list>".getBytes(UTF_8));
          body.flush();
          if (requests.incrementAndGet() > 1) {
            for (long end = System.nanoTime() + timeout.toNanos() * 2;
                System.nanoTime() - end < 0; ) {
              LockSupport.parkNanos(20_000_000);
              body.write(' ');
              body.flush();
            }
            body.write("<item>1</item><item>2</item></list>".getBytes(UTF_8));
            body.close();
          }
        });
    server.start();
    String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/list.xml";
    TriggerSettings settings = SETTINGS.timeout(timeout).attempts(100).maxBackoff(timeout);
    try (Afterword engine = start(db, downloading(url), settings)) {
      db.execute("INSERT INTO imports VALUES (1, ?, NULL)", url);
      awaitRun();
      engine.awaitIdle(PATIENCE);
    } finally {
      server.stop(0);
    }

    assertThat(db.strings("SELECT error FROM afterword_attempt"))
        .isNotEmpty()
        .allMatch(error -> error.contains("timed out"));
    assertThat(db.number("SELECT loaded FROM imports")).isEqualTo(2);
    assertThat(downloads).isEmptyDirectory();
  }

  private void awaitRun() {
    await().atMost(PATIENCE).until(() -> db.runs() == 1);
  }

  private XmlHandler.Builder downloading(String url) {
    return XmlHandler.builder(MAPPING).urlColumn("source").allow(url).temporaryDirectory(downloads);
  }

  private static Afterword start(
      TestDatabase database, XmlHandler.Builder handler, TriggerSettings settings) {
    return Afterword.builder(database.dataSource())
        .trigger(
            Trigger.named("load")
                .table("imports")
                .columns("source")
                .handle(handler.count("loaded", "items").build()))
        .settings(settings)
        .start();
  }
}
