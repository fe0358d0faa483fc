package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.SqlWork;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DownloadTest {
  private static final XmlLevel LEVEL = XmlLevel.rows("/r/v").into("t").column("v", ".");
  private static final byte[] XML = "<r><v>1</v><v>2</v></r>".getBytes(UTF_8);

  private final TestDatabase database = TestDatabase.h2();
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final XmlHandler.Builder builder =
      XmlHandler.builder(XmlMapping.of(LEVEL)).urlColumn("url");
  private HttpServer server;
  private String base;
  @TempDir private Path folder;

  @BeforeEach
  void start() throws IOException {
    database.execute("CREATE TABLE t (v INT)");
    server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.start();
    base = "http://127.0.0.1:" + server.getAddress().getPort();
    serve("/", exchange -> send(exchange, 200, XML));
  }

  @AfterEach
  void stop() {
    server.stop(0);
    database.close();
  }

  @Test
  void workCanRunAgainWithoutAnotherDownloadUntilItIsClosed() throws Exception {
    serve("/z", exchange -> send(exchange, 200, ParsingTest.gzip(XML)));
    Outcome outcome =
        builder
            .allow(base)
            .temporaryDirectory(folder)
            .build()
            .handle(change(" " + base + "/z a.gz\r\n"));
    SqlWork work = ((Outcome.Transaction) outcome).work();
    assertThatThrownBy(
            () ->
                Transactions.run(
                    database,
                    connection -> {
                      work.run(connection);
                      throw new SQLException("lost");
                    }))
        .hasMessage("lost");
    Transactions.apply(database, outcome);

    assertThat(database.strings("SELECT v FROM t")).containsExactly("1", "2");
    assertThat(requests).containsExactly("/z%20a.gz null");
    assertThat(folder).isEmptyDirectory();
    assertThatThrownBy(() -> Transactions.run(database, work))
        .isInstanceOf(ClosedChannelException.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/internal/a",
        "/in/../a",
        "/in/%2e%2E/a",
        "/in/.%2e/a",
        "/in/..%2fa",
        "/in/%252e%252e/a",
        "/in/..;/a",
        "/in/..%5ca",
        "/in/..\\a",
        "/in/a%00",
        "/in/%c0%ae%c0%ae/a",
        "?/in/a",
        "#/in/a"
      })
  void locationOutsideThePrefixIsNeverRequested(String path) throws Exception {
    assertThat(builder.allow(base + "/in").build().handle(change(base + path)))
        .isInstanceOf(Outcome.Fail.class);
    assertThat(requests).isEmpty();
  }

  @Test
  void redirectsStayUnderThePrefixesAndLeaveCredentialsBehind() throws Exception {
    Path file = Files.write(folder.resolve("a.xml"), XML);
    serve(
        "/in/go",
        exchange -> {
          exchange
              .getResponseHeaders()
              .add("Location", requireNonNullElse(exchange.getRequestURI().getQuery(), "/in/go"));
          send(exchange, 302, XML);
        });
    XmlHandler handler =
        builder
            .credentials("k", Credentials.bearer("secret"))
            .allow(base + "/in/", "k")
            .allow(base + "/open/")
            .allow(folder.toUri().toString())
            .build();

    Transactions.apply(database, handler.handle(change(base + "/in/go?../open/a")));
    assertThat(requests).containsExactly("/in/go Bearer secret", "/open/a null");
    assertThat(database.number("SELECT COUNT(*) FROM t")).isEqualTo(2);

    requests.clear();
    for (String target :
        List.of(
            "",
            "?/other",
            "?../other",
            "?" + file.toUri(),
            "?" + base.replace("//", "//me:secret@") + "/in/a")) {
      Outcome outcome = handler.handle(change(base + "/in/go" + target));
      assertThat(outcome).isInstanceOf(Outcome.Fail.class);
      assertThat(outcome.summary()).doesNotContain("secret");
    }
    assertThat(requests).containsOnly("/in/go Bearer secret");
  }

  @Test
  void filesStayUnderThePrefixThroughLinks() throws Exception {
    Path in = Files.createDirectory(folder.resolve("in"));
    Files.write(in.resolve("a +.xml"), XML);
    Files.createSymbolicLink(in.resolve("inner"), in.resolve("a +.xml").getFileName());
    Files.createSymbolicLink(in.resolve("link"), Files.write(folder.resolve("private"), XML));
    Files.createSymbolicLink(in.resolve("up"), folder);
    XmlHandler handler = builder.allow("file:" + in).build();

    for (String name :
        List.of("link", "up/private", "../private", "%2e%2e/private", "missing", "")) {
      assertThat(handler.handle(change("file://" + in + "/" + name)))
          .as(name)
          .isInstanceOf(Outcome.Fail.class);
    }
    Transactions.apply(database, handler.handle(change("file://" + in + "/inner")));
    Transactions.apply(database, handler.handle(change("file://" + in + "/a +.xml")));
    assertThat(database.number("SELECT COUNT(*) FROM t")).isEqualTo(4);
  }

  @Test
  void failuresSayWhetherAnotherTryCanHelp() throws Exception {
    serve(
        "/status",
        exchange -> send(exchange, Integer.parseInt(exchange.getRequestURI().getQuery()), XML));
    serve(
        "/cut",
        exchange -> {
          exchange.sendResponseHeaders(200, 1_000);
          exchange.getResponseBody().write(XML);
          exchange.getResponseBody().flush();
          throw new IOException("cut short");
        });
    XmlHandler handler = builder.allow(base).build();
    assertThat(handler.handle(change(base + "/status?404"))).isInstanceOf(Outcome.Fail.class);
    assertThat(handler.handle(change(base + "/status?503")))
        .isInstanceOf(Outcome.Unavailable.class);
    assertThatThrownBy(() -> handler.handle(change(base + "/status?500")))
        .isInstanceOf(IOException.class);
    assertThatThrownBy(() -> handler.handle(change(base + "/cut?secret")))
        .isInstanceOf(IOException.class)
        .hasMessageNotContaining("secret");

    XmlMapping small = XmlMapping.builder().level(LEVEL).maxDocumentBytes(5).build();
    assertThat(
            XmlHandler.builder(small)
                .urlColumn("url")
                .allow(base)
                .build()
                .handle(change(base + "/a"))
                .summary())
        .contains("maxDocumentBytes");
  }

  @Test
  @SuppressWarnings("unchecked")
  void arrivingBytesKeepTheCallAliveAndAnInterruptEndsAStall() throws Exception {
    Semaphore signs = new Semaphore(0);
    CompletableFuture<Void> stalled = new CompletableFuture<>();
    serve(
        "/slow",
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          for (byte unit : XML) {
            exchange.getResponseBody().write(unit);
            exchange.getResponseBody().flush();
            signs.acquireUninterruptibly();
          }
          stalled.complete(null);
        });
    Change<Row> plain = change(base + "/slow");
    Change<Row> watched =
        (Change<Row>)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Change.class},
                (proxy, method, arguments) -> {
                  signs.release(method.getName().equals("keepAlive") ? 1 : 0);
                  return method.invoke(plain, arguments);
                });
    FutureTask<Outcome> call = new FutureTask<>(() -> builder.allow(base).build().handle(watched));
    Thread thread = new Thread(call);
    thread.start();
    try {
      await().atMost(Duration.ofMinutes(1)).until(stalled::isDone);
    } finally {
      signs.release(XML.length);
      thread.interrupt();
    }
    assertThatThrownBy(call::get).hasCauseInstanceOf(InterruptedException.class);
  }

  @Test
  void s3RequestsAreSigned() throws Exception {
    serve(
        "/bucket",
        exchange ->
            send(exchange, S3Signature.isValid(exchange, "AKID", "right") ? 200 : 403, XML));
    XmlHandler handler =
        builder
            .credentials("good", Credentials.s3(base, "eu-west-2", "AKID", "right", "session"))
            .credentials("bad", Credentials.s3(base, "eu-west-2", "AKID", "wrong"))
            .allow("s3://bucket/in/", "good")
            .allow("s3://bucket/in/old/", "bad")
            .build();
    Transactions.apply(database, handler.handle(change("s3://bucket/in/é a+b~*%?.xml")));
    assertThat(requests.get(0)).startsWith("/bucket/in/%C3%A9%20a%2Bb~%2A%25%3F.xml ");
    assertThat(database.number("SELECT COUNT(*) FROM t")).isEqualTo(2);
    assertThat(handler.handle(change("s3://bucket/in/old/a")).summary())
        .contains("403")
        .doesNotContain("wrong", "AKID");
    assertThat(handler.handle(change("s3://bucket2/in/a"))).isInstanceOf(Outcome.Fail.class);
    assertThat(handler.handle(change("s3://bucket/in/../a"))).isInstanceOf(Outcome.Fail.class);
    assertThat(requests).hasSize(2);
  }

  @Test
  void signatureEqualsTheOneThatBotocoreComputes() {
    Credentials keys =
        Credentials.s3("https://store.invalid:9000", "eu-west-2", "AKID", "right", "session");
    URI object = URI.create("https://store.invalid:9000/bucket/in/%C3%A9%20a%2Bb.xml");
    assertThat(keys.headers(object, Instant.parse("2027-01-02T08:57:29Z")).get("Authorization"))
        .endsWith("Signature=8c936b4087066664413892e0be63830a9c277eb836e5ba6a3a877406c3b25c76");
  }

  @Test
  void httpsNeedsATrustedCertificate() throws Exception {
    SSLContext tls = selfSigned();
    server.stop(0);
    HttpsServer secure = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    secure.setHttpsConfigurator(new HttpsConfigurator(tls));
    secure.start();
    server = secure;
    serve("/", exchange -> send(exchange, 200, XML));
    String url = "https://127.0.0.1:" + secure.getAddress().getPort() + "/a";
    builder.credentials("k", Credentials.basic("me", "pw")).allow(url, "k");

    assertThatThrownBy(() -> builder.build().handle(change(url))).isInstanceOf(IOException.class);
    Transactions.apply(database, builder.sslContext(tls).build().handle(change(url)));
    assertThat(requests).containsExactly("/a Basic bWU6cHc=");
  }

  private SSLContext selfSigned() throws Exception {
    String options =
        "-genkeypair -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -storepass password -keystore keys.p12";
    List<String> command = new ArrayList<>(List.of(options.split(" ")));
    command.add(0, Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    assertThat(new ProcessBuilder(command).directory(folder.toFile()).start().waitFor()).isZero();
    char[] password = "password".toCharArray();
    KeyStore store = KeyStore.getInstance(folder.resolve("keys.p12").toFile(), password);
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, password);
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    return context;
  }

  private void serve(String path, HttpHandler handler) {
    server.createContext(
        path,
        exchange -> {
          requests.add(
              exchange.getRequestURI().getRawPath()
                  + " "
                  + exchange.getRequestHeaders().getFirst("Authorization"));
          handler.handle(exchange);
        });
  }

  private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  private static Change<Row> change(String url) {
    return Change.builder(Operation.INSERT, Row.of(Map.of("url", url))).build();
  }
}
