package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.ChangeBuilder;
import io.afterword.EncodedValue;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import java.io.ByteArrayInputStream;
import java.math.BigDecimal;
import java.net.URLDecoder;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Element;

class TextFormatsTest extends WebhookFixture {
  private static final String SOAP_11 =
      """
      <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><s:Fault>
      <faultcode>s:%s</faultcode><faultstring>Bad intA for hunter2-word</faultstring></s:Fault></s:Body></s:Envelope>""";
  private static final String SOAP_12 =
      """
      <Envelope xmlns="http://www.w3.org/2003/05/soap-envelope"><Body><Fault><Code><Value>%s</Value></Code>
      <Reason><Text xml:lang="en">Bad intA for hunter2-word</Text><Text xml:lang="de">Falsch</Text></Reason></Fault></Body></Envelope>""";

  @Test
  void anyTextArrivesIntactInEachFormat() throws Exception {
    String url = answering(204, "");
    Webhook xml =
        closing(
            Webhook.to(url)
                .textBody("text/xml", "\n<?xml version='1.0'?><r a='{{v}}' b=\"{{v}}\">{{v}}</r>")
                .build());
    Webhook json =
        closing(
            Webhook.to(url)
                .textBody("application/json", "{\"a\": \"\\\"{{v}}\", \"b\": {{v}}, \"n\": {{n}}}")
                .build());
    Webhook form =
        closing(
            Webhook.to(url).textBody("application/x-www-form-urlencoded", "a={{v}}&b=1").build());
    Webhook plain = closing(Webhook.to(url).textBody("text/plain", "{{v}}").build());
    Random random = new Random(19);
    for (int i = 0; i < 100; i++) {
      String text = awkwardText(random).replace("\0", "]]></r><!--\t");
      call(xml, "v", text);
      Element root =
          DocumentBuilderFactory.newDefaultInstance()
              .newDocumentBuilder()
              .parse(new ByteArrayInputStream(last().body().getBytes(UTF_8)))
              .getDocumentElement();
      assertThat(List.of(root.getAttribute("a"), root.getAttribute("b"), root.getTextContent()))
          .containsOnly(text);
      assertThat(last().headers().get("Content-Type")).isEqualTo("text/xml; charset=utf-8");

      call(json, "v", text, "n", null);
      assertThat(Json.MAPPER.readTree(last().body()))
          .isEqualTo(
              Json.MAPPER.createObjectNode().put("a", '"' + text).put("b", text).putNull("n"));

      call(form, "v", text);
      assertThat(Stream.of(last().body().split("&")).map(field -> URLDecoder.decode(field, UTF_8)))
          .containsExactly("a=" + text, "b=1");

      call(plain, "v", text);
      assertThat(last().body()).isEqualTo(text);
    }
    assertFails(call(xml, "v", "a\0"), "U+0000");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      text/xml                     | <a><![CDATA[{{v}}]]></a>                        | CDATA
      text/xml                     | <a><!-- {{v}} --></a>                           | comment
      text/xml                     | <{{v}}/>                                        | line 1
      text/xml                     | <a b={{v}}/>                                    | line 1
      text/xml                     | <?xml version="1.0" encoding="ISO-8859-1"?><a/> | UTF-8
      text/plain; charset=latin1   | {{v}}                                           | UTF-8
      application/json             | {"a": "\\{{v}}"}                                | expected JSON
      application/json             | {"a": {{v}}                                     | expected JSON
      text/csv                     | {{v}},1                                         | not for text/csv
      text/plain                   | {{change.attempt}}                              | Afterword-Attempt
      text/plain                   | {{lookup.x}}                                    | lookup x, but there is none
      text/plain                   | {{secret.x}}                                    | secret x, but there is none
      """)
  void aBodyThatCannotBeSafeIsRefused(String type, String text, String cause) {
    assertThatThrownBy(() -> Webhook.to("http://127.0.0.1").textBody(type, text).build())
        .isInstanceOf(InvalidSettingException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void xmlAndTextRepliesAreWrittenBack() {
    String document =
        "<r xmlns='urn:x' xmlns:i='http://www.w3.org/2001/XMLSchema-instance' id='é'><n>1</n><n>2</n><z i:nil='true'/></r>";
    String url =
        serve(
            r ->
                r.request()
                    .response()
                    .putHeader("Content-Type", "text/xml; charset=ISO-8859-1")
                    .end(document, "ISO-8859-1"));
    assertThat(
            call(
                Webhook.to(url)
                    .writeBack("id", ReplyPath.xpath("/r/@id"))
                    .writeBack("sum", ReplyPath.xpath("sum(//*:n) * 10"))
                    .writeBack("z", ReplyPath.xpath("//z"))
                    .writeBack("all", ReplyPath.text())))
        .isEqualTo(
            Outcome.update("id", new EncodedValue("é"))
                .and("sum", new BigDecimal("30"))
                .and("z", null)
                .and("all", new EncodedValue(document)));
    assertThat(last().headers().get("Accept")).startsWith("application/xml");
    assertFails(call(Webhook.to(url).writeBack("n", ReplyPath.xpath("//n"))), "2 values");
    assertFails(call(Webhook.to(url).writeBack("n", ReplyPath.xpath("//Q{urn:y}n"))), "no value");
    assertFails(
        call(Webhook.to(url).writeBack("n", ReplyPath.xpath("xs:int(/r/@id)"))), "FORG0001");
    assertFails(
        call(Webhook.to(url).writeBack("n", ReplyPath.xpath("number(/r/@id)"))), "number(/r/@id)");
  }

  @Test
  void aReplyThatIsNotXmlOrIsPastTheParsersLimitsClearsNothing() {
    String entities =
        IntStream.range(1, 12)
            .mapToObj(i -> "<!ENTITY e%d '%s'>".formatted(i, ("&e" + (i - 1) + ";").repeat(10)))
            .collect(joining());
    for (String body :
        List.of(
            "",
            "{}",
            "<a>",
            "<a/><b/>",
            "<a>".repeat(300) + "</a>".repeat(300),
            "<!DOCTYPE a [<!ENTITY e0 'x'>" + entities + "]><a>&e11;</a>")) {
      assertFails(
          call(
              Webhook.to(answering(200, body))
                  .writeBack("v", ReplyPath.xpath("/v"), WhenMissing.CLEAR, null)),
          "not valid XML");
    }
  }

  @Test
  void aReplyCannotMakeUsFetchAnything() {
    String url =
        serve(
            r ->
                r.reply(
                    200,
                    "<!DOCTYPE a [<!ENTITY e SYSTEM 'http://%s/entity'>]><a>&e;</a>"
                        .formatted(r.headers().get("Host"))));
    assertFails(call(Webhook.to(url).writeBack("v", ReplyPath.xpath("/a"))), "not valid XML");
    assertThat(seen).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "1, 500, Client.Authentication, Fail",
    "1, 500, Server, Retry",
    "1, 200, Client, Fail",
    "2, 400, Sender, Fail",
    "2, 500, Receiver, Retry",
    "2, 503, Receiver, Unavailable"
  })
  void aSoapFaultsTextIsTheError(int version, int status, String code, String kind) {
    String url =
        serve(
            r ->
                r.request()
                    .response()
                    .setStatusCode(status)
                    .putHeader("Content-Type", version == 1 ? "text/xml" : "application/soap+xml")
                    .end((version == 1 ? SOAP_11 : SOAP_12).replace("%s", code)));
    Outcome outcome =
        call(
            Webhook.to(url)
                .textBody("text/xml", "<Add><intA>1</intA><pin>hunter2-word</pin></Add>"));
    assertThat(outcome.getClass().getSimpleName()).isEqualTo(kind);
    assertThat(outcome.summary()).endsWith(": Bad intA for ***");
  }

  @Test
  void onlyADoneRuleWithAPathAcceptsAFault() {
    String url = answering(200, SOAP_11.replace("%s", "Client"));
    assertFails(call(Webhook.to(url).reply(ReplyMatch.status(200), ReplyAction.DONE)), "Bad intA");
    assertThat(call(Webhook.to(url).reply(ReplyMatch.xpath("//faultcode"), ReplyAction.DONE)))
        .isInstanceOf(Outcome.Done.class);
  }

  @Test
  void aFaultIsOneUnderAnyLabel() {
    String fault = SOAP_11.replace("%s", "Client");
    for (String type : List.of("text/plain", "text/html")) {
      assertFails(call(clearing(type, fault, "//v")), "Bad intA");
    }
    String root =
        "--b+1\r\nContent-Type: application/xop+xml; charset=UTF-8\r\nContent-ID: <root>\r\n\r\n"
            + fault
            + "\r\n";
    String type = "multipart/related; type=\"application/xop+xml\"; boundary=\"b+1\"";
    assertFails(call(Webhook.to(labelled(type, root + "--b+1--"))), "Bad intA");
    assertFails(
        call(
            Webhook.to(
                labelled(
                    type + "; start=\"<root>\"", "--b+1\r\n\r\nother\r\n" + root + "--b+1--"))),
        "Bad intA");
  }

  @Test
  void aWebPageClearsNothing() {
    String page = "<html><body><h1>Back soon</h1></body></html>";
    assertFails(call(clearing("text/xml", page, "//v")), "HTML page");
    assertFails(call(clearing("text/html", "<h1>Back soon</h1>", "string(//v)")), "HTML page");
    assertThat(call(clearing("text/html", page, "/html//v"))).isEqualTo(Outcome.update("v", null));
    assertThat(call(clearing("text/html", "<r/>", "//v"))).isEqualTo(Outcome.update("v", null));
  }

  private WebhookBuilder clearing(String type, String body, String xpath) {
    return Webhook.to(labelled(type, body))
        .writeBack("v", ReplyPath.xpath(xpath), WhenMissing.CLEAR, null);
  }

  private String labelled(String type, String body) {
    return serve(r -> r.request().response().putHeader("Content-Type", type).end(body));
  }

  @Test
  void anErrorWithNoSpacesIsCutAndNotDropped() {
    assertFails(
        call(Webhook.to(answering(400, "错".repeat(400))).errorText(ReplyPath.text())),
        "错".repeat(290) + "…");
  }

  @Test
  void nullsAreLeftOutOnlyWhereTheyAreAWholeValue() {
    String url = answering(204, "");
    call(
        Webhook.to(url + "/?a={{z}}&b={{e}}&c=x{{z}}&d={{z}}")
            .omitNulls(true)
            .header("X-Z", "{{z}}")
            .jsonBody(
                "{\"a\": \"{{z}}\", \"b\": {\"c\": \"{{text:z}}\", \"d\": \"{{e}}\"}, \"e\": [\"{{z}}\"], \"f\": null}"),
        "z",
        null,
        "e",
        "");
    assertThat(last().uri()).isEqualTo("/?b=&c=x");
    assertThat(last().headers().contains("X-Z")).isFalse();
    assertThat(last().body()).isEqualTo("{\"b\":{\"d\":\"\"},\"e\":[null],\"f\":null}");

    call(
        Webhook.to(url).omitNulls(true).formField("a", "{{z}}").formField("b", "{{e}}"),
        "z",
        null,
        "e",
        "");
    assertThat(last().body()).isEqualTo("b=");
    call(Webhook.to(url).omitNulls(true), "z", null, "e", "");
    assertThat(last().body()).endsWith("\"new\":{\"e\":\"\"}}").doesNotContain("null");
  }

  @Test
  void aRepeatIsTheSameThoughTheRowHasGotAnotherKey() {
    Webhook webhook = closing(Webhook.to(answering(204, "")).build());
    ChangeBuilder<Row> change = Change.builder(Operation.INSERT, row("id", 7));
    webhook.handle(change.key(row("id", 7)).build()).join();
    webhook.handle(change.key(row("id", 8)).attempt(2).build()).join();
    assertThat(seen.get(1).body()).isEqualTo(seen.get(0).body());
  }
}
