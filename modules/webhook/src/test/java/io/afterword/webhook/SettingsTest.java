package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class SettingsTest {
  private static final String URL = "http://localhost";

  @Test
  void aHandlerTellsWhichColumnsItUses() {
    try (Webhook webhook =
            Webhook.to(URL + "/{{a}}?q={{old.b}}")
                .header("X", "{{A}} {{change.id}}")
                .jsonBody("[\"{{json:c}}\"]")
                .writeBack("x", "/x")
                .writeBack("y", "")
                .build();
        Webhook sql =
            Webhook.to(URL)
                .formField("f", "{{d}}")
                .sql("CALL p({{new.e}}, {{reply:/f}})")
                .build()) {
      assertThat(webhook.reads()).containsExactly("a", "b", "c");
      assertThat(webhook.writes()).containsExactly("x", "y");
      assertThat(sql.reads()).containsExactly("d", "e");
      assertThat(sql.writes()).isEmpty();
    }
    assertThat(SqlHandler.of("CALL p({{b}})", "CALL q('?', {{old.a}}) -- why?").reads())
        .containsExactly("a", "b");
  }

  @ParameterizedTest(name = "{0}: {1}")
  @MethodSource
  void aBadSettingIsNamedAndItsSecretIsNot(String setting, String cause, ThrowingCallable mistake) {
    assertThatThrownBy(mistake)
        .hasMessageStartingWith(setting + ": ")
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter2")
        .hasNoCause()
        .isInstanceOfSatisfying(
            InvalidSettingException.class, e -> assertThat(e.setting()).isEqualTo(setting));
  }

  static Stream<Arguments> aBadSettingIsNamedAndItsSecretIsNot() {
    return Stream.of(
        bad("url", "http://", () -> Webhook.to("localhost/hunter2")),
        bad("url", "host or port", () -> Webhook.to("http://{{host}}/hunter2")),
        bad("url", "host or port", () -> Webhook.to(URL + "{{path}}")),
        bad("url", "credentials", () -> Webhook.to("http://me:hunter2@localhost")),
        bad("url", "65535", () -> Webhook.to(URL + ":70000")),
        bad("url", "%23", () -> Webhook.to(URL + "/#hunter2")),
        bad("url", "no closing", () -> Webhook.to(URL + "/{{a}/hunter2")),
        bad("url", "{{row.a}}", () -> Webhook.to(URL + "/{{row.a}}")),
        bad("url", "found row", () -> Webhook.to(URL + "/{{change.row}}")),
        bad("url", "write-back statements", () -> Webhook.to(URL + "/{{reply:/a}}")),
        bad("method", "GET /", () -> hook().method("GET /")),
        bad("headers", "name", () -> hook().header("X-Key: hunter2", "a")),
        bad("headers", "host", () -> hook().header("Host", "{{a}}")),
        bad(
            "headers",
            "both",
            () -> hook().header("Authorization", "hunter2").bearer("hunter2").build()),
        bad("headers.X", "one line", () -> hook().header("X", "hunter2\r\nY: 1")),
        bad("body", "inside quotes", () -> hook().jsonBody("{\"hunter2\": {{a}}}")),
        bad("body", "name", () -> hook().jsonBody("{\"{{a}}\": 1}").build()),
        bad("body", "several", () -> hook().jsonBody("1").formField("a", "b").build()),
        bad("body", "array of one", () -> hook().jsonBody("{\"a\": \"{{a}}\"}").buildBatch("")),
        bad("body", "array of one", () -> hook().jsonBody("[1, \"{{a}}\"]").buildBatch("")),
        bad("body", "array of one", () -> hook().jsonBody("[1]").buildBatch("")),
        bad("batch", "placeholders", () -> hook().header("X", "{{a}}").buildBatch("")),
        bad("batch", "JSON body", () -> hook().method("GET").buildBatch("")),
        bad("batch.index", "slash", () -> hook().buildBatch("", "index")),
        bad("write-back.lat", "slash", () -> hook().writeBack("lat", "location.lat")),
        bad("write-back.A", "once", () -> hook().writeBack("a", "").writeBack("A", "")),
        bad("sql", "both", () -> hook().writeBack("a", "").sql("DO 1").build()),
        bad("sql", "inside quotes", () -> hook().sql("DO 'it\\'s {{a}}'")),
        bad("sql", "statement 2 has a ?", () -> SqlHandler.of("DO 1", "DO ?")),
        bad("sql", "write-back statements", () -> SqlHandler.of("DO {{reply:/a}}")),
        bad("sql", "none", SqlHandler::of),
        bad("signing-secret", "not Base64", () -> hook().signingSecret("whsec_hunter2!")),
        bad("signing-secret", "shorter", () -> hook().signingSecret("hunter2")),
        bad("bearer", "environment variable", () -> hook().bearer((String) null)),
        bad("basic", "several", () -> hook().bearer("hunter2").basic("me", "hunter2")),
        bad("basic.user", "colon", () -> hook().basic("me:hunter2", "")),
        bad(
            "oauth2.token-url",
            "no placeholders",
            () -> OAuth2.clientCredentials(URL + "/{{a}}", "a", "b")),
        bad("ca-file", "could not read", () -> hook().caFile(Path.of("absent.pem"))),
        bad("ca-file", "PEM", () -> hook().caFile(Path.of("pom.xml"))),
        bad("proxy", "http://host:port", () -> hook().proxy("https://localhost")),
        bad("max-reply-size", "found 0", () -> hook().maxReplySize(0)));
  }

  private static Arguments bad(String setting, String cause, ThrowingCallable mistake) {
    return arguments(setting, cause, mistake);
  }

  private static WebhookBuilder hook() {
    return Webhook.to(URL);
  }
}
