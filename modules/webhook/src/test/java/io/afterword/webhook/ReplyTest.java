package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.EncodedValue;
import io.afterword.Outcome;
import io.vertx.core.http.HttpServerOptions;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplyTest extends WebhookFixture {
  @Test
  void anEchoedRowComesBackExactly() {
    Object[][] sentAndReturned = {
      {Long.MIN_VALUE, Long.MIN_VALUE},
      {new BigInteger("18446744073709551615"), new BigDecimal("18446744073709551615")},
      {
        new BigDecimal("12345678901234567890.12345678900"),
        new BigDecimal("12345678901234567890.12345678900")
      },
      {new BigDecimal("1E-30"), new BigDecimal("1E-30")},
      {0.1f, new BigDecimal("0.1")},
      {Double.MAX_VALUE, new BigDecimal("1.7976931348623157E308")},
      {Double.MIN_VALUE, new BigDecimal("4.9E-324")},
      {true, true},
      {null, null},
      {"😀 \"\0", new EncodedValue("😀 \"\0")},
      {new byte[] {0, -1, -2}, new EncodedValue("AP/+")},
      {LocalDate.of(2024, 2, 29), new EncodedValue("2024-02-29")},
      {LocalTime.NOON, new EncodedValue("12:00:00")},
      {LocalDateTime.of(2024, 2, 29, 0, 0), new EncodedValue("2024-02-29T00:00:00")},
      {
        Instant.parse("2024-02-29T01:02:03.000004Z"),
        new EncodedValue("2024-02-29T01:02:03.000004Z")
      },
    };
    Webhook echo =
        closing(Webhook.to(serve(r -> r.reply(200, r.body()))).writeBack("v", "/new/v").build());
    for (Object[] pair : sentAndReturned) {
      assertThat(call(echo, "v", pair[0])).isEqualTo(Outcome.update("v", pair[1]));
    }
  }

  @Test
  void containersAreWrittenAsTheirText() {
    String url = answering(200, "\uFEFF{\"a/b\": [{\"n\": 0.10000000000000000001}, 1.50]}");
    assertThat(call(Webhook.to(url).writeBack("doc", "/a~1b")))
        .isEqualTo(Outcome.update("doc", "[{\"n\":0.10000000000000000001},1.50]"));
  }

  @Test
  void aMissingValueFailsKeepsOrClearsButANullIsAValue() {
    String url = answering(200, "{\"a\": null}");
    assertFails(
        call(Webhook.to(url).writeBack("a", "/a").writeBack("lat", "/a/lat")),
        "\"/a/lat\"",
        "column lat");
    assertThat(
            call(
                Webhook.to(url)
                    .writeBack("a", "/a", WhenMissing.KEEP)
                    .writeBack("b", "/b", WhenMissing.KEEP)
                    .writeBack("c", "/c", WhenMissing.CLEAR)))
        .isEqualTo(Outcome.update("a", null).and("c", null));
    assertThat(call(Webhook.to(answering(204, "")).writeBack("b", "/b", WhenMissing.KEEP)))
        .isEqualTo(Outcome.done());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "<html>", "{\"a\": 1", "{\"a\": 1} x", "{\"a\": NaN}"})
  void aReplyThatIsNotJsonClearsNothing(String body) {
    assertFails(
        call(Webhook.to(answering(200, body)).writeBack("a", "/a", WhenMissing.CLEAR)), "not JSON");
  }

  @Test
  void valuesThatNoColumnCouldHoldAreRefused() {
    assertFails(call(Webhook.to(answering(200, "1e999999999")).writeBack("a", "")), "range");
    assertFails(call(Webhook.to(answering(200, "\"\\ud800\"")).writeBack("a", "")), "Unicode");
    assertFails(
        call(Webhook.to(answering(200, "[".repeat(5000))).writeBack("a", "")), "nested too deeply");
  }

  @Test
  void theSizeLimitCountsDecompressedBytes() {
    String text = "x".repeat(99_998);
    String url =
        serve(
            new HttpServerOptions().setCompressionSupported(true),
            r -> r.reply(200, '"' + text + '"'));
    assertThat(call(Webhook.to(url).writeBack("a", "").maxReplySize(100_000)))
        .isEqualTo(Outcome.update("a", new EncodedValue(text)));
    assertThat(last().headers().get("Accept-Encoding")).isEqualTo("gzip");
    assertFails(
        call(Webhook.to(url).writeBack("a", "").maxReplySize(99_999)),
        "max-reply-size, 99999 bytes");
  }

  @Test
  void anEndlessReplyIsCutOffAndMattersOnlyToWriteBack() {
    AtomicBoolean closed = new AtomicBoolean();
    String url =
        serve(
            r ->
                r.request()
                    .response()
                    .closeHandler(v -> closed.set(true))
                    .setChunked(true)
                    .write("x".repeat(200)));
    assertThat(call(Webhook.to(url).maxReplySize(100))).isEqualTo(Outcome.done());
    await(closed::get);
  }

  @Test
  void eachStatusHasItsMeaning() {
    String url = serve(r -> r.reply(Integer.parseInt(r.uri().substring(1)), ""));
    Webhook webhook = closing(Webhook.to(url + "/{{s}}").build());
    for (int status : new int[] {200, 201, 202, 204}) {
      assertThat(call(webhook, "s", status)).isEqualTo(Outcome.done());
    }
    for (int status : new int[] {401, 429, 503}) {
      assertThat(call(webhook, "s", status))
          .isEqualTo(Outcome.unavailable("HTTP " + status + " from " + url));
    }
    for (int status : new int[] {408, 409, 425, 500, 502, 504}) {
      assertThat(call(webhook, "s", status))
          .isEqualTo(Outcome.retry("HTTP " + status + " from " + url, Duration.ZERO));
    }
    for (int status : new int[] {400, 403, 404, 407, 413, 422}) {
      assertThat(call(webhook, "s", status))
          .isEqualTo(Outcome.fail("HTTP " + status + " from " + url));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {301, 302, 303, 307, 308})
  void redirectsAreNotFollowed(int status) {
    String url =
        serve(
            r -> r.request().response().setStatusCode(status).putHeader("Location", "/next").end());
    assertFails(
        call(Webhook.to(url).method("GET")), "HTTP " + status, "redirects are not followed");
    assertThat(seen).hasSize(1);
  }

  @Test
  void retryAfterIsSecondsOrADate() {
    assertThat(pauseFor("120")).isEqualTo(Duration.ofMinutes(2));
    assertThat(pauseFor("0.5")).isEqualTo(Duration.ofMillis(500));
    assertThat(pauseFor("9".repeat(30))).isEqualTo(Duration.ofDays(1));
    assertThat(pauseFor("soon")).isZero();
    assertThat(pauseFor("Sun, 06 Nov 1994 08:49:37 GMT")).isZero();
    assertThat(
            pauseFor(
                DateTimeFormatter.RFC_1123_DATE_TIME.format(
                    OffsetDateTime.now(ZoneOffset.UTC).plusHours(1))))
        .isBetween(Duration.ofMinutes(55), Duration.ofHours(1));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "EEE, dd MMM yyyy HH:mm:ss 'GMT'",
        "EEEE, dd-MMM-yy HH:mm:ss 'GMT'",
        "EEE MMM ppd HH:mm:ss yyyy"
      })
  void retryAfterHoldsForARetriedStatusInEachDateForm(String form) {
    String date =
        DateTimeFormatter.ofPattern(form, Locale.US)
            .format(OffsetDateTime.now(ZoneOffset.UTC).plusHours(2));
    String url =
        serve(r -> r.request().response().setStatusCode(409).putHeader("Retry-After", date).end());
    assertThat(((Outcome.Retry) call(Webhook.to(url))).pause())
        .isBetween(Duration.ofMinutes(110), Duration.ofHours(2));
  }

  private Duration pauseFor(String header) {
    String url =
        serve(
            r -> r.request().response().setStatusCode(429).putHeader("Retry-After", header).end());
    return ((Outcome.Unavailable) call(Webhook.to(url))).pause();
  }
}
