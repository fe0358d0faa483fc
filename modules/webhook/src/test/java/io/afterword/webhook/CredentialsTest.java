package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CredentialsTest extends WebhookFixture {
  private final AtomicInteger issued = new AtomicInteger();

  @Test
  void bearerAndBasicAreSent() {
    String url = answering(200, "");
    call(Webhook.to(url).bearer("token\r\n"));
    assertThat(last().headers().get("Authorization")).isEqualTo("Bearer token");
    call(Webhook.to(url).basic("Aladdin", "open sesame"));
    assertThat(last().headers().get("Authorization"))
        .isEqualTo("Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==");
    call(Webhook.to(url).basic("key", ""));
    assertThat(last().headers().get("Authorization")).isEqualTo("Basic a2V5Og==");
  }

  @Test
  void manyCallsShareOneTokenAndCancellingOneSparesTheRest() {
    OAuth2 client = OAuth2.clientCredentials(serve(r -> {}), "id", "s:s").parameter("scope", "a b");
    Webhook webhook = closing(Webhook.to(answering(200, "")).oauth2(client).build());
    List<CompletableFuture<Outcome>> calls =
        IntStream.range(0, 20).mapToObj(i -> webhook.handle(insert())).toList();
    await(() -> seen.size() == 1);
    assertThat(last().body()).isEqualTo("grant_type=client_credentials&scope=a%20b");
    assertThat(last().headers().get("Authorization")).isEqualTo("Basic aWQ6cyUzQXM=");

    calls.get(0).cancel(true);
    last().reply(200, "{\"access_token\": \"t\", \"expires_in\": 3600}");

    assertThat(calls.stream().skip(1).map(CompletableFuture::join)).containsOnly(Outcome.done());
    assertThat(seen.stream().skip(1).map(r -> r.headers().get("Authorization")))
        .hasSize(19)
        .containsOnly("Bearer t");
  }

  @ParameterizedTest
  @CsvSource({"0, 2", "'\"0\"', 2", "3600, 1", "'\"3600\"', 1", "null, 1"})
  void aTokenIsRenewedOnlyWhenItExpires(String life, int tokens) {
    Webhook webhook =
        closing(Webhook.to(answering(200, "")).oauth2(issuer(life).secretInBody()).build());
    call(webhook);
    call(webhook);
    assertThat(last().headers().get("Authorization")).isEqualTo("Bearer secret-token-" + tokens);
    assertThat(seen.get(0).body()).endsWith("&client_id=id&client_secret=hunter2");
    assertThat(seen.get(0).headers().get("Authorization")).isNull();
  }

  @Test
  void aRevokedTokenIsReplacedOnce() {
    AtomicReference<String> valid = new AtomicReference<>("Bearer secret-token-1");
    String url =
        serve(r -> r.reply(valid.get().equals(r.headers().get("Authorization")) ? 200 : 401, ""));
    Webhook webhook = closing(Webhook.to(url).oauth2(issuer("3600")).build());
    call(webhook);

    valid.set("Bearer secret-token-2");
    assertThat(call(webhook)).isEqualTo(Outcome.done());

    valid.set("none");
    assertUnavailable(call(webhook), "HTTP 401");
    assertThat(issued).hasValue(3);
  }

  @Test
  void workWaitsWhileThereIsNoToken() {
    String tokens =
        serve(
            r -> {
              switch (issued.incrementAndGet()) {
                case 1 ->
                    r.reply(
                        400, "{\"error\": \"invalid_client\", \"error_description\": \"hunter2\"}");
                case 2 -> r.reply(200, "hunter2");
                default -> r.reply(200, "{\"access_token\": \"t\"}");
              }
            });
    Webhook webhook =
        closing(
            Webhook.to(answering(200, ""))
                .oauth2(OAuth2.clientCredentials(tokens, "id", "hunter2"))
                .build());
    String prefix = "Could not get an OAuth2 token from " + tokens;
    assertThat(call(webhook)).isEqualTo(Outcome.unavailable(prefix + ": HTTP 400 invalid_client"));
    assertThat(call(webhook))
        .isEqualTo(
            Outcome.unavailable(
                prefix + ": The reply is not JSON (HTTP 200, 7 bytes) at line 1, column 1"));
    assertThat(call(webhook)).isEqualTo(Outcome.done());
  }

  @Test
  void failuresNameTheOriginAlone() {
    String url =
        serve(
            r ->
                r.request()
                    .response()
                    .setStatusCode(400)
                    .setStatusMessage("hunter2")
                    .end(r.uri() + r.headers()));
    Webhook webhook = closing(Webhook.to(url + "/hunter2?key=hunter2").bearer("hunter2").build());
    assertThat(call(webhook)).isEqualTo(Outcome.fail("HTTP 400 from " + url));
    assertThat(webhook).hasToString("POST " + url);
  }

  @Test
  void aQuotedExplanationMasksWhatWasSent() {
    String url =
        answering(
            422,
            """
        {"error": "No street.\\nKeys: in-path-1 key=q%2Bq1 q+q1 sk-abcdef*** in-body-1 secret-token-1"}""");
    Outcome outcome =
        call(
            Webhook.to(url + "/in-path-1?street={{v}}&key=q%2Bq1")
                .header("X-Key", "sk-abcdefghijk")
                .jsonBody("{\"key\": \"in-body-1\"}")
                .oauth2(issuer("60"))
                .errorText("/error"),
            "v",
            "");
    assertThat(outcome)
        .isEqualTo(
            Outcome.fail("HTTP 422 from " + url + ": No street. Keys: *** *** *** *** *** ***"));
  }

  private OAuth2 issuer(String life) {
    String url =
        serve(
            r ->
                r.reply(
                    200,
                    "{\"access_token\": \"secret-token-%d\", \"expires_in\": %s}"
                        .formatted(issued.incrementAndGet(), life)));
    return OAuth2.clientCredentials(url, "id", "hunter2");
  }
}
