package io.afterword.webhook;

import static io.afterword.webhook.ReplyAction.DONE;
import static io.afterword.webhook.ReplyAction.FAIL;
import static io.afterword.webhook.ReplyAction.RETRY;
import static io.afterword.webhook.ReplyAction.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.EncodedValue;
import io.afterword.Outcome;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReplyRulesTest extends WebhookFixture {
  private static final ReplyPath CATEGORY = ReplyPath.pointer("/content").json("/category");

  @Test
  void theFirstRuleThatMatchesCountsAndThenTheDefaults() {
    String url =
        serve(
            r ->
                r.request()
                    .response()
                    .setStatusCode(Integer.parseInt(r.uri().substring(1)))
                    .putHeader("X-Left", r.body().contains("spent") ? "0" : "5")
                    .putHeader("Retry-After", "7")
                    .end(r.body()));
    Webhook webhook =
        closing(
            Webhook.to(url + "/{{s}}")
                .textBody("text/plain", "{{b}}")
                .reply(ReplyMatch.status(404, 410), DONE)
                .reply(ReplyMatch.header("x-left").equalTo(0).withStatus(403), UNAVAILABLE)
                .reply(ReplyMatch.pointer("/code").equalTo(17, "busy"), RETRY)
                .reply(ReplyMatch.pointer("/ok").notEqualTo(true), FAIL)
                .reply(ReplyMatch.pointer("/error"), FAIL)
                .writeBack("v", "/v")
                .build());

    assertThat(call(webhook, "s", 404, "b", "{\"ok\": false}")).isInstanceOf(Outcome.Done.class);
    assertThat(((Outcome.Unavailable) call(webhook, "s", 403, "b", "spent")).pause()).hasSeconds(7);
    assertFails(call(webhook, "s", 403, "b", "no"), "HTTP 403");
    assertThat(
            ((Outcome.Retry) call(webhook, "s", 200, "b", "{\"ok\": false, \"code\": 17.0}"))
                .pause())
        .hasSeconds(7);
    assertFails(
        call(webhook, "s", 200, "b", "{\"ok\": false, \"v\": 1}"),
        "reply rule 4 (/ok is not true)");
    assertFails(
        call(webhook, "s", 200, "b", "{\"ok\": true, \"error\": {}, \"v\": 1}"), "reply rule 5");
    assertThat(call(webhook, "s", 200, "b", "{\"ok\": true, \"error\": false, \"v\": 1}"))
        .isEqualTo(Outcome.update("v", 1L));
    assertUnavailable(call(webhook, "s", 503, "b", "<html>"), "HTTP 503");
  }

  @Test
  void aRuleWithNoStatusEndsNothingThatShouldBeCalledAgain() {
    ReplyMatch notOk = ReplyMatch.pointer("/ok").equalTo(false);
    String body = "{\"ok\": false}";
    for (ReplyAction action : new ReplyAction[] {FAIL, DONE}) {
      assertUnavailable(call(Webhook.to(answering(429, body)).reply(notOk, action)), "429");
      assertThat(call(Webhook.to(answering(500, body)).reply(notOk, action)))
          .isInstanceOf(Outcome.Retry.class);
    }
    assertFails(
        call(Webhook.to(answering(429, body)).reply(notOk.withStatus(429), FAIL)), "rule 1");
    assertThat(call(Webhook.to(answering(400, body)).reply(notOk, DONE)))
        .isInstanceOf(Outcome.Done.class);
  }

  @Test
  void aMissingValueIsNotEqualInASuccessOrANamedStatus() {
    ReplyMatch notOk = ReplyMatch.pointer("/status").notEqualTo("ok");
    for (String url : new String[] {answering(200, "{}"), answering(200, ""), answering(204, "")}) {
      assertFails(call(Webhook.to(url).reply(notOk, FAIL)), "rule 1");
      assertFails(
          call(Webhook.to(url).reply(ReplyMatch.header("X-Status").notEqualTo("ok"), FAIL)),
          "rule 1");
    }
    assertFails(call(Webhook.to(answering(404, "{}")).reply(notOk, DONE)), "404");
    assertUnavailable(call(Webhook.to(answering(503, "{}")).reply(notOk, RETRY)), "503");
    assertThat(call(Webhook.to(answering(404, "{}")).reply(notOk.withStatus(404), RETRY)))
        .isInstanceOf(Outcome.Retry.class);
    assertThat(
            Callback.within(Duration.ofHours(1))
                .ignoring(notOk)
                .ignores(ReplyContent.ofCallback("{}")))
        .isTrue();
  }

  @Test
  void xmlAndHeadersHoldFalseAndNumbersAsText() {
    String url =
        serve(
            r ->
                r.request()
                    .response()
                    .putHeader("X-Error", "false")
                    .putHeader("X-Left", "0.0")
                    .end("<r><error>false</error><left>0.0</left><code>00</code></r>"));
    for (ReplyMatch misses :
        new ReplyMatch[] {
          ReplyMatch.xpath("//error"),
          ReplyMatch.header("X-Error"),
          ReplyMatch.xpath("//code").equalTo(0)
        }) {
      assertThat(call(Webhook.to(url).reply(misses, FAIL))).isEqualTo(Outcome.done());
    }
    assertFails(call(Webhook.to(url).reply(ReplyMatch.xpath("//left").equalTo(0), FAIL)), "rule 1");
    assertFails(
        call(Webhook.to(url).reply(ReplyMatch.header("X-Left").equalTo(0), FAIL)), "rule 1");
  }

  @Test
  void aSuccessThatNoRuleCanReadIsNotDone() {
    ReplyMatch lie = ReplyMatch.pointer("/ok").equalTo(false);
    assertFails(call(Webhook.to(answering(200, "<html>")).reply(lie, FAIL)), "not JSON");
    assertFails(
        call(Webhook.to(answering(200, "{\"ok\": false}")).maxReplySize(5).reply(lie, RETRY)),
        "max-reply-size");
    assertThat(call(Webhook.to(answering(202, "")).reply(lie, FAIL))).isEqualTo(Outcome.done());
  }

  @Test
  void anXPathRuleMatchesAnyOfItsValuesInAnyNamespace() {
    String url = answering(200, "<r xmlns='urn:x'><code>A</code><code> B </code></r>");
    assertFails(
        call(Webhook.to(url).reply(ReplyMatch.xpath("//code").equalTo("B"), FAIL)), "rule 1");
    assertThat(call(Webhook.to(url).reply(ReplyMatch.xpath("count(//code) = 3"), FAIL)))
        .isEqualTo(Outcome.done());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%s",
        " %s\n",
        "```json\n%s\n```",
        "```\r\n%s\r\n```\n",
        "```JSON %s```",
        "Sure:\n```json\n%s\n```\nAnything else?"
      })
  void jsonInsideAStringIsFoundWithOrWithoutAFence(String form) {
    assertThat(
            call(
                Webhook.to(saying(form.formatted("{\"category\": \"a ``` b\"}")))
                    .writeBack("c", CATEGORY)))
        .isEqualTo(Outcome.update("c", new EncodedValue("a ``` b")));
  }

  @ParameterizedTest
  @NullSource
  @ValueSource(
      strings = {
        "",
        "It is a bug.",
        "null",
        "42",
        "```",
        "```json\n{\"category\": \"bu",
        "{} {}",
        "```{}``` or ```{}```"
      })
  void anAnswerThatDoesNotParseUsesAnAttemptAndClearsNothing(String answer) {
    assertThat(call(Webhook.to(saying(answer)).writeBack("c", CATEGORY, WhenMissing.CLEAR, null)))
        .isInstanceOf(Outcome.Retry.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{}", "{\"category\": null}"})
  void anAnswerWithNoValueUsesAnAttemptUnlessThatIsAllowed(String answer) {
    assertThat(call(Webhook.to(saying(answer)).writeBack("c", CATEGORY)))
        .isInstanceOf(Outcome.Retry.class);
    assertThat(call(Webhook.to(saying(answer)).writeBack("c", CATEGORY, WhenMissing.CLEAR, null)))
        .isEqualTo(Outcome.update("c", null));
  }

  private String saying(String answer) {
    return answering(200, Json.MAPPER.createObjectNode().put("content", answer).toString());
  }
}
