package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetSocket;
import io.vertx.core.parsetools.RecordParser;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each row gets its own answer, whatever else a service puts on the connection. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FramingTest extends WebhookFixture {
  private static final String PROCESSING = "HTTP/1.1 102 Processing\r\n\r\n";

  private final List<NetSocket> connections = new CopyOnWriteArrayList<>();
  private final AtomicInteger closed = new AtomicInteger();

  @ParameterizedTest
  @ValueSource(
      strings = {
        PROCESSING,
        "HTTP/1.1 100 Continue\r\n\r\n",
        "HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n",
        "HTTP/1.1 199 Unheard Of\r\nContent-Length: 0\r\nContent-Encoding: gzip\r\n\r\n",
        "HTTP/1.1 100 Continue\r\n\r\n" + PROCESSING + PROCESSING + "HTTP/1.1 103 Hints\r\n\r\n"
      })
  void interimRepliesArePassedOver(String interim) {
    Webhook webhook =
        webhook(
            "GET",
            (socket, row) -> {
              if (row % 2 == 0) {
                socket.write(interim + answer(row));
              } else {
                socket.write(interim);
                VERTX.setTimer(5, later -> socket.write(answer(row)));
              }
            });
    LongStream.range(0, 10).forEach(row -> assertOwnAnswer(webhook, row));
    assertThat(connections).hasSize(1);
  }

  @Test
  void manyRowsAtOnceKeepTheirAnswersWhenSomeAreSlow() {
    Webhook webhook =
        webhook(
            "GET",
            (socket, row) -> {
              if (row % 25 == 0) {
                socket.write(PROCESSING);
              }
              VERTX.setTimer(row % 25 == 0 ? 20 : 1, later -> socket.write(answer(row)));
            });
    LongStream.range(0, 1_000).parallel().forEach(row -> assertOwnAnswer(webhook, row));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n99",
        "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nX-Cut: ",
        "HTTP/1.1 2",
        "}"
      })
  void bytesAfterAReplyEndItsConnection(String surplus) {
    Webhook webhook = webhook("GET", (socket, row) -> socket.write(answer(row) + surplus));
    LongStream.range(0, 5).forEach(row -> assertOwnAnswer(webhook, row));
    assertThat(connections).hasSize(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n99", "HTTP/1.1 2", "}"})
  void bytesOnAnIdleConnectionEndIt(String surplus) {
    Webhook webhook = webhook("GET", (socket, row) -> socket.write(answer(row)));
    assertOwnAnswer(webhook, 1);
    connections.get(0).write(surplus);
    await(() -> closed.get() == 1);
    assertOwnAnswer(webhook, 2);
  }

  @Test
  void aLineEndAfterAReplyIsHarmless() {
    Webhook webhook = webhook("GET", (socket, row) -> socket.write(answer(row) + "\r\n"));
    LongStream.range(0, 5).forEach(row -> assertOwnAnswer(webhook, row));
    assertThat(connections).hasSize(1);
  }

  /** What such a reply holds back could arrive as the next row's answer. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "HTTP/1.1 204 No Content\r\nContent-Length: 40\r\n\r\n",
        "HTTP/1.1 204 No Content\r\nTransfer-Encoding: chunked\r\n\r\n",
        "HTTP/1.1 304 Not Modified\r\nContent-Length: 40\r\n\r\n",
        "HTTP/1.1 200 OK\r\nConnection: TE, close\r\nContent-Length: 1\r\n\r\n0",
        "HTTP/1.1 200 OK\r\nContent-Length: 50\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n0\r\n0\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 41\r\n\r\n0",
        "HTTP/1.1 099 Odd\r\nContent-Length: 0\r\n\r\n"
      })
  void aReplyWhoseEndIsInDoubtEndsItsConnection(String doubtful) {
    Webhook webhook =
        webhook(
            "GET",
            (socket, row) -> {
              boolean first = socket == connections.get(0);
              socket.write(row == 0 ? doubtful : answer(first ? 99 : row));
            });
    webhook.handle(insert("n", 0)).exceptionally(unreadable -> Outcome.done()).join();
    assertOwnAnswer(webhook, 1);
  }

  @Test
  void aSwitchOfProtocolUsesAnAttemptAndEndsItsConnection() {
    String switching =
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n";
    Webhook webhook =
        webhook("GET", (socket, row) -> socket.write(row == 0 ? switching : answer(row)));
    assertOwnAnswer(webhook, 1);
    assertThatThrownBy(() -> call(webhook, "n", 0))
        .rootCause()
        .isInstanceOf(IOException.class)
        .hasMessageContaining("HTTP 101");
    assertOwnAnswer(webhook, 2);
    assertThat(connections).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", PROCESSING})
  void aReplyThatComesAfterItsTimeOutReachesNoOtherRow(String early) {
    AtomicInteger asked = new AtomicInteger();
    Webhook webhook =
        webhook(
            "GET",
            (socket, row) -> {
              if (row == 2) {
                connections.get(0).write(answer(1));
              }
              socket.write(row == 1 ? early : answer(row));
              asked.incrementAndGet();
            });
    assertOwnAnswer(webhook, 0);
    CompletableFuture<Outcome> slow = webhook.handle(insert("n", 1));
    await(() -> asked.get() == 2);
    slow.cancel(true);
    assertOwnAnswer(webhook, 2);
    assertThat(connections).hasSize(2);
  }

  @Test
  void aTokenMayFollowAnInterimReply() {
    String token = "{\"access_token\": \"abc\"}";
    String reply = "HTTP/1.1 200 OK\r\nContent-Length: " + token.length() + "\r\n\r\n" + token;
    String endpoint = listen((socket, row) -> socket.write(PROCESSING + reply)) + "/0";
    OAuth2 oauth2 = OAuth2.clientCredentials(endpoint, "id", "secret");
    assertThat(call(Webhook.to(answering(200, "")).oauth2(oauth2))).isEqualTo(Outcome.done());
    assertThat(last().headers().get("Authorization")).isEqualTo("Bearer abc");
  }

  @Test
  void anInterimReplyAloneIsNoAnswer() {
    Webhook webhook =
        webhook("GET", (socket, row) -> socket.write(PROCESSING).onComplete(v -> socket.close()));
    assertThatThrownBy(() -> call(webhook, "n", 1)).hasMessageContaining("closed the connection");
  }

  @Test
  void aReplyToHeadHasALengthAndNoBody() {
    Webhook webhook =
        webhook(
            "HEAD",
            (socket, row) ->
                socket.write(PROCESSING + "HTTP/1.1 200 OK\r\nContent-Length: 40\r\n\r\n"));
    assertThat(call(webhook, "n", 1)).isEqualTo(Outcome.done());
    assertThat(call(webhook, "n", 2)).isEqualTo(Outcome.done());
  }

  private static String answer(long row) {
    return "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%d".formatted(("" + row).length(), row);
  }

  private static void assertOwnAnswer(Webhook webhook, long row) {
    assertThat(call(webhook, "n", row)).isEqualTo(Outcome.update("answer", row));
  }

  private Webhook webhook(String method, BiConsumer<NetSocket, Long> service) {
    WebhookBuilder builder = Webhook.to(listen(service) + "/{{n}}").method(method);
    return closing((method.equals("HEAD") ? builder : builder.writeBack("answer", "")).build());
  }

  /** Starts a service that writes its own bytes, given the number in the request's path. */
  private String listen(BiConsumer<NetSocket, Long> service) {
    NetServer server =
        VERTX
            .createNetServer()
            .connectHandler(
                socket -> {
                  connections.add(socket);
                  socket.closeHandler(v -> closed.incrementAndGet());
                  socket.handler(
                      RecordParser.newDelimited(
                          "\r\n\r\n",
                          head ->
                              service.accept(
                                  socket, Long.valueOf(head.toString().split("[ /]+")[1]))));
                })
            .listen(0, "127.0.0.1")
            .await();
    closing(() -> server.close().await());
    return "http://127.0.0.1:" + server.actualPort();
  }
}
