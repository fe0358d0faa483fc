package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PfxOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsAndProxyTest extends WebhookFixture {
  @TempDir static Path directory;
  private static Path ca;
  private static Path keys;

  private final List<String> proxied = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void makeCertificate() throws Exception {
    keys = directory.resolve("keys.p12");
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-keystore",
                keys.toString()));
    command.addAll(
        List.of(
            "-genkeypair -alias a -keyalg EC -dname CN=localhost -ext san=dns:localhost -storepass changeit"
                .split(" ")));
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    byte[] certificate =
        KeyStore.getInstance(keys.toFile(), "changeit".toCharArray())
            .getCertificate("a")
            .getEncoded();
    // As a Windows editor saves it.
    ca =
        Files.writeString(
            directory.resolve("ca.pem"),
            "\uFEFF-----BEGIN CERTIFICATE-----\r\n%s\r\n-----END CERTIFICATE-----\r\n\r\n"
                .formatted(Base64.getMimeEncoder().encodeToString(certificate)));
  }

  @Test
  void aCertificateMustBeTrustedAndNameTheHost() {
    String url = secureService();
    assertUnavailable(call(Webhook.to(url)), "TLS failed", "certification path");
    assertUnavailable(
        call(Webhook.to(url.replace("localhost", "127.0.0.1")).caFile(ca)),
        "TLS failed",
        "127.0.0.1");
    assertThat(seen).isEmpty();
    assertThat(call(Webhook.to(url).caFile(ca))).isEqualTo(Outcome.done());
  }

  @Test
  void plainRequestsGoToTheProxy() {
    String url = answering(500, "") + "/a?b=c";
    assertThat(call(Webhook.to(url).proxy(proxy(), "me", "hunter2"))).isEqualTo(Outcome.done());
    assertThat(proxied).containsExactly("POST " + url);
  }

  @Test
  void tlsIsTunnelledAndStillVerified() {
    String url = secureService();
    assertUnavailable(call(Webhook.to(url).proxy(proxy(), "me", "hunter2")), "TLS failed");
    assertThat(call(Webhook.to(url).caFile(ca).proxy(proxy(), "me", "hunter2")))
        .isEqualTo(Outcome.done());
    assertThat(proxied).containsOnly("CONNECT " + url.replace("https://", ""));
    assertThat(last().headers().get("Proxy-Authorization")).isNull();
  }

  @Test
  void aProxyThatRefusesUsMakesNoDeadLetters() {
    assertUnavailable(call(Webhook.to(answering(200, "")).proxy(proxy())), "407");
    Outcome tunnelled = call(Webhook.to(secureService()).proxy(proxy(), "me", "hunter3"));
    assertUnavailable(tunnelled, "407");
    assertThat(tunnelled.summary()).doesNotContain("hunter3");
  }

  private String secureService() {
    PfxOptions identity = new PfxOptions().setPath(keys.toString()).setPassword("changeit");
    return serve(
        new HttpServerOptions().setSsl(true).setKeyCertOptions(identity), r -> r.reply(200, ""));
  }

  /** Tunnels to loopback ports, and answers plain requests itself. */
  private String proxy() {
    var client = VERTX.createNetClient();
    var server =
        VERTX
            .createHttpServer()
            .requestHandler(
                request -> {
                  proxied.add(request.method() + " " + request.uri());
                  if (!"Basic bWU6aHVudGVyMg==".equals(request.getHeader("Proxy-Authorization"))) {
                    request.response().setStatusCode(407).end();
                  } else if (request.method().equals(HttpMethod.CONNECT)) {
                    request.pause();
                    client
                        .connect(Integer.parseInt(request.uri().split(":")[1]), "127.0.0.1")
                        .onSuccess(
                            far ->
                                request
                                    .toNetSocket()
                                    .onSuccess(
                                        near -> {
                                          near.pipeTo(far);
                                          far.pipeTo(near);
                                        }));
                  } else {
                    request.response().end();
                  }
                })
            .listen(0, "127.0.0.1")
            .await();
    closing(() -> client.close().await());
    closing(() -> server.close().await());
    return "http://127.0.0.1:" + server.actualPort();
  }
}
