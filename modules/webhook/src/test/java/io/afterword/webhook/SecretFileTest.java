package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecretFileTest extends WebhookFixture {
  @TempDir Path folder;

  @Test
  void eachCallUsesTheFilesLatestTextAndWaitsWhileThereIsNone() throws IOException {
    Path file = Files.writeString(folder.resolve("key"), "first%key\n");
    String url = serve(r -> r.reply(403, "{\"error\": \"bad " + r.headers().get("X-Key") + "\"}"));
    Webhook webhook =
        closing(
            Webhook.to(url + "/?key={{secret.k}}")
                .header("X-Key", "{{secret.k}}")
                .secret("k", Secret.file(file))
                .errorText("/error")
                .build());
    assertThat(call(webhook).summary()).endsWith(": bad ***");
    assertThat(last().headers().get("X-Key")).isEqualTo("first%key");
    assertThat(last().uri()).isEqualTo("/?key=first%25key");

    Files.delete(file);
    await(() -> call(webhook) instanceof Outcome.Unavailable);
    assertUnavailable(call(webhook), "secrets.k-file: could not read");

    Files.writeString(file, "second-one");
    assertThat(call(webhook).summary()).endsWith(": bad ***");
    assertThat(last().headers().get("X-Key")).isEqualTo("second-one");
  }

  @Test
  void theUrlAndEachCredentialFollowTheirFiles() throws IOException {
    String origin = serve(r -> r.reply(200, "{\"access_token\": \"t\", \"expires_in\": 0}"));
    Path url = Files.writeString(folder.resolve("url"), origin + "/one");
    Path file = Files.writeString(folder.resolve("key"), "A".repeat(32));
    Secret secret = Secret.file(file);
    Webhook bearer = closing(Webhook.to(Secret.file(url)).bearer(secret).build());
    Webhook basic =
        closing(
            Webhook.to(origin)
                .basic(Secret.of("u"), secret)
                .proxy(origin, Secret.of("p"), secret)
                .build());
    Webhook oauth =
        closing(
            Webhook.to(origin)
                .oauth2(OAuth2.clientCredentials(origin, Secret.of("id"), secret).secretInBody())
                .signingSecret(secret)
                .build());
    List.of(bearer, basic, oauth)
        .forEach(webhook -> assertThat(call(webhook)).isEqualTo(Outcome.done()));

    String next = "B".repeat(32);
    Files.writeString(url, origin + "/two");
    Files.writeString(file, next);
    await(
        () ->
            call(bearer).equals(Outcome.done())
                && last().uri().equals("/two")
                && last().headers().get("Authorization").equals("Bearer " + next));
    call(basic);
    assertThat(last().headers().get("Authorization")).isEqualTo(Credentials.basic("u", next));
    assertThat(last().headers().get("Proxy-Authorization")).isEqualTo(Credentials.basic("p", next));
    call(oauth);
    assertThat(seen.get(seen.size() - 2).body()).contains("client_secret=" + next);
    assertThat(
            CallbackSignature.standard(Secret.of(next))
                .isValid(last().headers(), last().body().getBytes(UTF_8)))
        .isTrue();
  }

  @Test
  void aFileThatHoldsNoSecretIsRefusedAtOnce() throws IOException {
    for (String text : List.of("\n", "x".repeat(70_000), "two\nlines")) {
      Path file = Files.writeString(folder.resolve("key"), text);
      assertThatThrownBy(() -> Webhook.to("http://127.0.0.1").bearer(Secret.file(file)))
          .hasMessageStartingWith("bearer-file: expected")
          .hasMessageNotContaining("two");
    }
  }
}
