package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EchoedSecretsTest extends WebhookFixture {
  private static final List<UnaryOperator<String>> ESCAPES =
      List.of(
          text -> text,
          Escaping::xml,
          Escaping::json,
          Escaping::component,
          text ->
              Escaping.json(text)
                  .replace("&", "\\u0026")
                  .replace("<", "\\u003c")
                  .replace("/", "\\/"),
          text -> Escaping.xml(text).replace("&#34;", "&quot;"));

  @ParameterizedTest
  @ValueSource(strings = {"ab\"c\\d<e>&f12", "é/+%41😀&lt;z"})
  void aSecretIsMaskedHoweverItIsEscaped(String secret) {
    Webhook webhook =
        closing(
            Webhook.to(serve(r -> r.reply(400, r.body())))
                .secret("o", Secret.of(secret))
                .textBody("text/plain", "{{v}}")
                .errorText(ReplyPath.text())
                .build());
    TrialMask mask = new TrialMask(webhook.endpoints, List.of());
    for (UnaryOperator<String> first : ESCAPES) {
      for (UnaryOperator<String> second : ESCAPES) {
        String echo = "Bad " + second.apply(first.apply(secret)) + " here";
        assertThat(call(webhook, "v", echo).summary()).endsWith(": Bad *** here");
        assertThat(mask.hide(echo)).isEqualTo("Bad *** here");
      }
    }
  }

  @Test
  void aSecretThatItsHeaderCannotHoldIsRefusedAtOnce() {
    assertThatThrownBy(
            () ->
                Webhook.to(answering(200, ""))
                    .secret("k", Secret.of("clé-1234"))
                    .header("X-Key", "{{secret.k}}")
                    .build())
        .hasMessageContainingAll("secrets.k", "ASCII")
        .hasMessageNotContaining("1234");
  }
}
