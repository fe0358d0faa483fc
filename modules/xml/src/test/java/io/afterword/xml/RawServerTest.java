package io.afterword.xml;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.fixtures.TestDatabase;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each row gets its own document, decoded as declared, whatever else the server sends. */
@Timeout(30)
class RawServerTest {
  private final TestDatabase database = TestDatabase.h2();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final ServerSocket server = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
  private final String base = "http://127.0.0.1:" + server.getLocalPort() + "/";
  private final XmlHandler handler =
      XmlHandler.builder(XmlMapping.of(XmlLevel.rows("/r").into("t").column("v", ".")))
          .urlColumn("url")
          .allow(base)
          .build();

  RawServerTest() throws IOException {
    database.execute("CREATE TABLE t (v VARCHAR)");
  }

  @AfterEach
  void stop() throws IOException {
    server.close();
    threads.shutdownNow();
    database.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"100 Continue", "102 Processing", "103 Early Hints\r\nLink: </a>"})
  void interimRepliesArePassedOver(String status) throws Exception {
    serve((name, earlier) -> ("HTTP/1.1 " + status + "\r\n\r\n").repeat(2) + document(name));
    load("a", "b", "c");
    assertThat(database.strings("SELECT v FROM t")).containsExactly("a", "b", "c");
  }

  @ParameterizedTest
  @ValueSource(strings = {"\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\n<r>x</r>"})
  void bytesAfterADocumentReachNoOtherRow(String surplus) throws Exception {
    serve((name, earlier) -> document(name) + surplus);
    load("a", "b", "c");
    assertThat(database.strings("SELECT v FROM t")).containsExactly("a", "b", "c");
  }

  @ParameterizedTest
  @ValueSource(strings = {"204 No Content", "304 Not Modified"})
  void aBodyThatWasHeldBackReachesNoOtherRow(String status) throws Exception {
    String held = document("x");
    String head = "HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n".formatted(status, held.length());
    serve((name, earlier) -> name.equals("a") ? head : earlier.equals("a") ? held : document(name));
    try {
      assertThat(fetch("a")).isInstanceOf(Outcome.Fail.class);
    } catch (IOException e) {
      assertThat(e).hasMessageContaining("The download from");
    }
    load("b");
    assertThat(database.strings("SELECT v FROM t")).containsExactly("b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ISO-8859-1   | ISO-8859-1   | <r>José</r>
          windows-1250 | windows-1250 | <?xml version='1.0'?><r>José</r>
          UTF-16LE     | UTF-16LE     | <r>José</r>
          ISO-8859-1   | UTF-8        | <?xml version='1.0' encoding='UTF-8'?><r>José</r>
          UTF-8        | ISO-8859-1   | <?xml version='1.0' encoding='ISO-8859-1'?><r>José</r>
          ISO-8859-1   | UTF-8        | ~\uFEFF<r>José</r>~
          ISO-8859-1   | UTF-16       | <r>José</r>
          binary       | UTF-8        | <r>José</r>
          """)
  void theHeadersCharsetServesADocumentThatNamesNone(String header, String actual, String xml)
      throws Exception {
    String bytes = new String(xml.getBytes(Charset.forName(actual)), ISO_8859_1);
    serve((name, earlier) -> reply("text/xml; charset=" + header, bytes));
    load("a");
    assertThat(database.strings("SELECT v FROM t")).containsExactly("José");
  }

  private static String document(String name) {
    return reply("text/xml", "<r>" + name + "</r>");
  }

  private static String reply(String type, String body) {
    return "HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s"
        .formatted(type, body.length(), body);
  }

  private Outcome fetch(String name) throws Exception {
    return handler.handle(
        Change.builder(Operation.INSERT, Row.of(Map.of("url", base + name))).build());
  }

  private void load(String... names) throws Exception {
    for (String name : names) {
      Transactions.apply(database, fetch(name));
    }
  }

  /** Answers by the name in the request's path, and the one before it on that connection. */
  private void serve(BiFunction<String, String, String> replies) {
    threads.execute(
        () -> {
          try {
            while (true) {
              Socket socket = server.accept();
              threads.execute(() -> answer(socket, replies));
            }
          } catch (IOException e) {
            // The test has ended.
          }
        });
  }

  private static void answer(Socket socket, BiFunction<String, String, String> replies) {
    try (socket) {
      BufferedReader in =
          new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
      String earlier = "";
      String name = "";
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        if (line.startsWith("GET /")) {
          earlier = name;
          name = line.substring("GET /".length(), line.lastIndexOf(' '));
        } else if (line.isEmpty()) {
          socket.getOutputStream().write(replies.apply(name, earlier).getBytes(ISO_8859_1));
        }
      }
    } catch (IOException e) {
      // The client has hung up.
    }
  }
}
