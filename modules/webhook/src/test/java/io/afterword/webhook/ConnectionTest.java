package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.afterword.fixtures.Ports;
import io.vertx.core.http.HttpConnection;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionTest extends WebhookFixture {
  @Test
  void aRefusedConnectionMeansUnavailable() {
    String origin = "http://127.0.0.1:" + Ports.free();
    Outcome outcome = call(Webhook.to(origin + "/hunter2?key=hunter2"));
    assertUnavailable(outcome, "Could not connect to " + origin, "refused");
    assertThat(outcome.summary()).doesNotContain("hunter2");
  }

  @Test
  void callsInTurnShareOneConnection() {
    Webhook webhook = closing(Webhook.to(answering(200, "")).build());
    IntStream.range(0, 20).forEach(i -> call(webhook));
    assertThat(seen.stream().map(r -> r.request().connection()).distinct()).hasSize(1);
  }

  @Test
  void aPooledConnectionThatTheServerGaveUpCostsNoAttempt() {
    Set<HttpConnection> used = ConcurrentHashMap.newKeySet();
    Webhook webhook =
        closing(
            Webhook.to(
                    serve(
                        r -> {
                          if (used.add(r.request().connection())) {
                            r.reply(200, "");
                          } else {
                            r.request().connection().close();
                          }
                        }))
                .build());
    call(webhook);
    assertThat(call(webhook)).isEqualTo(Outcome.done());
    assertThat(seen).hasSize(3);
    assertThat(last().body()).isEqualTo(seen.get(1).body());
  }

  @Test
  void aRequestThatBreaksANewConnectionTooUsesAnAttempt() {
    Webhook webhook =
        closing(
            Webhook.to(
                    serve(
                        r -> {
                          if (seen.size() == 1) {
                            r.reply(200, "");
                          } else {
                            r.request().connection().close();
                          }
                        }))
                .build());
    call(webhook);
    assertThatThrownBy(() -> call(webhook)).hasMessageContaining("closed the connection");
    assertThat(seen).hasSize(3);
  }

  @Test
  void aReplyThatIsCutShortIsNotWrittenBack() {
    String url =
        serve(
            r ->
                r.request()
                    .response()
                    .putHeader("Content-Length", "5")
                    .write("123")
                    .onComplete(sent -> r.request().connection().close()));
    assertThatThrownBy(() -> call(Webhook.to(url).writeBack("n", "")))
        .hasRootCauseInstanceOf(IOException.class);
    assertThat(seen).hasSize(1);
  }

  @Test
  void aReplyThatIsNotHttpIsNotQuoted() {
    var server =
        VERTX
            .createNetServer()
            .connectHandler(
                socket ->
                    socket.handler(request -> socket.write("hunter2 hunter2 hunter2\r\n\r\n")))
            .listen(0, "127.0.0.1")
            .await();
    closing(() -> server.close().await());
    assertThatThrownBy(() -> call(Webhook.to("http://127.0.0.1:" + server.actualPort())))
        .rootCause()
        .isInstanceOf(IOException.class)
        .message()
        .doesNotContainIgnoringCase("hunter2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void cancellingClosesTheConnectionAndSendsNothingMore(boolean replyBegun) {
    AtomicBoolean waiting = new AtomicBoolean();
    AtomicBoolean closed = new AtomicBoolean();
    Webhook webhook =
        closing(
            Webhook.to(
                    serve(
                            r -> {
                              if (r.uri().equals("/quick")) {
                                r.reply(200, "");
                                return;
                              }
                              r.request().connection().closeHandler(v -> closed.set(true));
                              if (replyBegun) {
                                r.request().response().setChunked(true).write("[");
                              }
                              waiting.set(true);
                            })
                        + "/{{v}}")
                .build());
    call(webhook, "v", "quick");
    CompletableFuture<Outcome> slow = webhook.handle(insert("v", "slow"));
    await(waiting::get);

    slow.cancel(true);

    await(closed::get);
    assertThat(call(webhook, "v", "quick")).isEqualTo(Outcome.done());
    assertThat(seen).hasSize(3);
  }

  @Test
  void thousandsOfCallsWaitAtOnceWithNoThreadEach() {
    int count = 3_000;
    Webhook webhook = closing(Webhook.to(serve(r -> {})).writeBack("w", "/new/v").build());
    int threads = Thread.activeCount();
    List<CompletableFuture<Outcome>> calls =
        IntStream.range(0, count).mapToObj(i -> webhook.handle(insert("v", i))).toList();

    await(() -> seen.size() == count);
    assertThat(Thread.activeCount())
        .isLessThan(threads + 30 + Runtime.getRuntime().availableProcessors());
    seen.forEach(r -> r.reply(200, r.body()));

    for (int i = 0; i < count; i++) {
      assertThat(calls.get(i).join()).isEqualTo(Outcome.update("w", (long) i));
    }
  }

  @Test
  void closingEndsItsOwnCallsAndNoOthers() {
    Webhook closed = Webhook.to(serve(r -> {})).build();
    Webhook other = closing(Webhook.to(answering(200, "")).build());
    call(other);
    CompletableFuture<Outcome> waiting = closed.handle(insert());
    await(() -> seen.size() == 2);

    closed.close();
    closed.close();

    assertUnavailable(waiting.join(), "closed");
    assertUnavailable(call(closed), "closed");
    assertThat(call(other)).isEqualTo(Outcome.done());
  }

  @Test
  void webhooksShareEventLoops() {
    String url = serve(r -> {});
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    int count = Runtime.getRuntime().availableProcessors() + 3;
    List<CompletableFuture<Void>> calls =
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    closing(Webhook.to(url).build())
                        .handle(insert())
                        .thenRun(() -> threads.add(Thread.currentThread())))
            .toList();
    await(() -> seen.size() == count);
    seen.forEach(r -> r.reply(200, ""));
    await(() -> calls.stream().allMatch(CompletableFuture::isDone));
    assertThat(threads).isNotEmpty().hasSizeLessThan(count);
  }
}
