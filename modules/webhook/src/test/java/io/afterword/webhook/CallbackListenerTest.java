package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.operations.Callbacks;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The listener alone; the server's tests run it with an engine. */
class CallbackListenerTest extends WebhookFixture {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final String KEY = "whsec_" + "A".repeat(32);
  private static final String EVENT = "{\"id\": \"r1\", \"status\": \"ok\"}";
  private static final String FIXED = "/callbacks/t/callback";

  private final List<String> delivered = new CopyOnWriteArrayList<>();
  private volatile Supplier<Callbacks.Receipt> commit = () -> Callbacks.Receipt.ACCEPTED;
  private int port;

  @Test
  void itServesNothingElseAndLimitsTheBody() {
    listen(UnaryOperator.identity());
    for (String path : List.of("/", "/health", "/callbacks/", FIXED, FIXED + "/a/b")) {
      assertThat(post(path, "{}")).as(path).isEqualTo(404);
    }
    assertThat(send(request(FIXED + "/token").GET()).join()).isEqualTo(405);
    assertThat(post(FIXED + "/token", " ".repeat(1001))).isEqualTo(413);
    assertThat(
            send(request(FIXED + "/token")
                    .POST(
                        HttpRequest.BodyPublishers.ofInputStream(
                            () -> new ByteArrayInputStream(new byte[50_000]))))
                .join())
        .isEqualTo(413);
    assertThat(
            send(request(FIXED + "/token")
                    .POST(HttpRequest.BodyPublishers.ofByteArray(new byte[] {-1})))
                .join())
        .isEqualTo(400);
    assertThat(delivered).isEmpty();
  }

  @Test
  void nothingIsReadWithoutAGenuineTokenOrDeliveredWithoutARoute() {
    listen(callback -> callback.ignoring(ReplyMatch.xpath("//progress")));
    assertThat(post(FIXED + "/wrong", "<progress/>")).isEqualTo(404);
    assertThat(post(FIXED + "/wrong", "<broken")).isEqualTo(404);
    assertThat(post("/callbacks/other/callback/wrong", "<progress/>")).isEqualTo(404);
    assertThat(post("/callbacks/other/callback/token", "<progress/>")).isEqualTo(503);
    assertThat(delivered).isEmpty();
  }

  @Test
  void itAnswersOnlyWhatTheCommitSays() {
    listen(UnaryOperator.identity());
    commit = () -> Callbacks.Receipt.UNKNOWN;
    assertThat(post(FIXED + "/token", "{}")).isEqualTo(404);
    commit = () -> Callbacks.Receipt.REPEAT;
    assertThat(post(FIXED + "/token", "{}")).isEqualTo(200);
    commit =
        () -> {
          throw new IllegalStateException("down");
        };
    assertThat(post(FIXED + "/token", "{}")).isEqualTo(503);
  }

  @Test
  void anIntermediateEventDoesNotCountAndAFormBecomesJson() {
    listen(callback -> callback.ignoring(ReplyMatch.pointer("/status").equalTo("processing")));
    String form = "application/x-www-form-urlencoded";
    assertThat(post(FIXED + "/token", "{\"status\": \"processing\"}", "Content-Type", form))
        .isEqualTo(200);
    assertThat(post(FIXED + "/token", "status=processing", "Content-Type", form)).isEqualTo(200);
    assertThat(post(FIXED + "/token", "<html>")).isEqualTo(400);
    assertThat(post(FIXED + "/token", "status=a+b%26&n=1&n=2", "Content-Type", form))
        .isEqualTo(200);
    assertThat(delivered).containsExactly("token {\"status\":\"a b&\",\"n\":[\"1\",\"2\"]}");
  }

  @Test
  void clientsThatStallKeepNoCallbackOut() throws IOException {
    listen(UnaryOperator.identity());
    List<Socket> stalled = new ArrayList<>();
    for (int i = 0; i < CallbackConnections.MAX_CONNECTIONS + 20; i++) {
      Socket socket = closing(new Socket(InetAddress.getLoopbackAddress(), port));
      socket
          .getOutputStream()
          .write(
              ("POST " + FIXED + "/slow HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{")
                  .getBytes(UTF_8));
      stalled.add(socket);
    }
    assertThat(post(FIXED + "/token", "{}")).isEqualTo(200);
    assertThat(delivered).containsExactly("token {}");
    stalled.get(0).setSoTimeout(20_000);
    assertThat(stalled.get(0).getInputStream().read()).isEqualTo(-1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"standard", "stripe", "slack", "github", "shopify"})
  void onlyAnEventWithTheRightSignatureIsDelivered(String scheme) throws Exception {
    Secret[] secrets = {Secret.of("whsec_" + "B".repeat(32)), Secret.of(KEY)};
    CallbackSignature signature =
        switch (scheme) {
          case "standard" -> CallbackSignature.standard(secrets);
          case "stripe" -> CallbackSignature.timestamped("Stripe-Signature", secrets);
          case "slack" -> CallbackSignature.slack(secrets);
          default -> CallbackSignature.ofBody("X-Signature", Hmac.SHA256, secrets);
        };
    listen(
        callback ->
            callback.byReference(ReplyPath.pointer("/id"), ReplyPath.pointer("/id"), signature));
    long now = Instant.now().getEpochSecond();

    assertThat(post(FIXED, EVENT)).isEqualTo(401);
    assertThat(post(FIXED, EVENT + " ", signed(scheme, now, EVENT))).isEqualTo(401);
    if (!scheme.matches("github|shopify")) {
      assertThat(post(FIXED, EVENT, signed(scheme, now - 3600, EVENT))).isEqualTo(401);
    }
    assertThat(post(FIXED, "{}", signed(scheme, now, "{}"))).isEqualTo(200);
    assertThat(delivered).isEmpty();
    assertThat(post(FIXED, EVENT, signed(scheme, now, EVENT))).isEqualTo(200);
    assertThat(delivered).containsExactly("t/callback/r1 " + EVENT);
  }

  private static String[] signed(String scheme, long time, String body) throws Exception {
    HexFormat hex = HexFormat.of();
    return switch (scheme) {
      case "standard" ->
          new String[] {
            "webhook-id",
            "m1",
            "webhook-timestamp",
            "" + time,
            "webhook-signature",
            "v1,AAAA " + new com.standardwebhooks.Webhook(KEY).sign("m1", time, body)
          };
      case "stripe" ->
          new String[] {
            "Stripe-Signature", "t=" + time + ",v1=00,v1=" + hex.formatHex(mac(time + "." + body))
          };
      case "slack" ->
          new String[] {
            "X-Slack-Request-Timestamp",
            "" + time,
            "X-Slack-Signature",
            "v0=" + hex.formatHex(mac("v0:" + time + ":" + body))
          };
      case "github" -> new String[] {"X-Signature", "sha256=" + hex.formatHex(mac(body))};
      default -> new String[] {"X-Signature", Base64.getEncoder().encodeToString(mac(body))};
    };
  }

  private static byte[] mac(String text) throws Exception {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(KEY.getBytes(UTF_8), "HmacSHA256"));
    return mac.doFinal(text.getBytes(UTF_8));
  }

  private void listen(UnaryOperator<Callback> settings) {
    Callback callback =
        settings.apply(Callback.within(Duration.ofHours(1)).publicUrl("http://127.0.0.1"));
    Webhook webhook =
        closing(
            Webhook.to("http://127.0.0.1")
                .formField("to", "{{change.callback-url}}")
                .callback(callback)
                .build());
    port =
        closing(
                CallbackListener.builder()
                    .port(0)
                    .maxBodySize(1000)
                    .serve("t", webhook)
                    .start(new Recorder()))
            .port();
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
  }

  private int post(String path, String body, String... headers) {
    HttpRequest.Builder request = request(path).POST(HttpRequest.BodyPublishers.ofString(body));
    return send(headers.length == 0 ? request : request.headers(headers)).join();
  }

  private static CompletableFuture<Integer> send(HttpRequest.Builder request) {
    return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.discarding())
        .thenApply(HttpResponse::statusCode);
  }

  private final class Recorder implements Callbacks {
    @Override
    public boolean isGenuine(String token) {
      return token.equals("token");
    }

    @Override
    public Receipt deliver(String token, String body) {
      delivered.add(token + " " + body);
      return commit.get();
    }

    @Override
    public Receipt deliver(Connection connection, String token, String body) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Receipt deliverByReference(String trigger, String name, String reference, String body) {
      return deliver(trigger + "/" + name + "/" + reference, body);
    }
  }
}
