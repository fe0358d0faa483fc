package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.EncodedValue;
import io.afterword.Outcome;
import io.vertx.core.buffer.Buffer;
import java.nio.charset.Charset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CharsetTest extends WebhookFixture {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          application/json; charset=ISO-8859-1                   | ISO-8859-1     | José
          application/json;CHARSET="latin1"; v=2                 | ISO-8859-1     | Ã©
          application/json; note="a;charset=utf-8"; charset=l1   | ISO-8859-1     | José
          text/plain; charset = windows-1252                     | windows-1252   | 5 €
          application/json; charset=windows-1251                 | windows-1251   | Рё
          application/json; charset=Shift_JIS                    | Shift_JIS      | 表示
          application/json; charset=ISO-2022-JP                  | ISO-2022-JP    | 亜
          application/json; charset=utf-16                       | x-UTF-16LE-BOM | José 😀
          application/json; charset=utf-16le                     | x-UTF-16LE-BOM | José
          application/json; charset=utf8                         | UTF-8          | José 😀
          application/json; charset=                             | UTF-8          | José
          application/json                                       | UTF-8          | José
          application/json                                       | x-UTF-16LE-BOM | José 😀
          application/json                                       | UTF-16         | José
          """)
  void aReplyIsDecodedAsDeclared(String type, String charset, String name) {
    String url = answering(200, type, "{\"name\": \"" + name + "\"}", charset);
    assertThat(call(Webhook.to(url).writeBack("name", "/name")))
        .isEqualTo(Outcome.update("name", new EncodedValue(name)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          application/json                       | José      | not valid UTF-8
          application/json; charset=utf-8        | \u00c1\u0081 | not valid UTF-8
          application/json; charset=us-ascii     | JosÃ©     | not valid US-ASCII
          application/json; charset=windows-1252 | a\u0081   | not valid windows-1252
          application/json; charset=klingon      | Jose      | unknown charset "klingon"
          application/json; charset="a b"        | Jose      | unknown charset
          """)
  void bytesThatCannotBeDecodedAreNeverStored(String type, String bytes, String reason) {
    String url = answering(200, type, '"' + bytes + '"', "ISO-8859-1");
    assertFails(call(Webhook.to(url).writeBack("name", "")), reason);
    assertThat(call(Webhook.to(url))).isEqualTo(Outcome.done());
  }

  @ParameterizedTest
  @ValueSource(strings = {"application/json", "application/json; charset=UTF-8"})
  void aByteOrderMarkIsPassedOver(String type) {
    String url = answering(200, type, "\uFEFF\"José\"", "UTF-8");
    assertThat(call(Webhook.to(url).writeBack("name", "")))
        .isEqualTo(Outcome.update("name", new EncodedValue("José")));
  }

  @Test
  void anErrorTextIsDecodedAsDeclared() {
    String body = "{\"error\": \"Adresse non trouvée\"}";
    String declared = answering(422, "application/json; charset=ISO-8859-1", body, "ISO-8859-1");
    assertFails(call(Webhook.to(declared).errorText("/error")), "422", ": Adresse non trouvée");
    String undeclared = answering(503, "application/json", body, "ISO-8859-1");
    assertUnavailable(call(Webhook.to(undeclared).errorText("/error")), "503");
  }

  @Test
  void aTokenReplyIsDecodedAsDeclared() {
    String body = "{\"access_token\": \"abc\", \"owner\": \"José\"}";
    String service = answering(200, "");
    String declared = answering(200, "application/json; charset=ISO-8859-1", body, "ISO-8859-1");
    assertThat(call(Webhook.to(service).oauth2(OAuth2.clientCredentials(declared, "id", "secret"))))
        .isEqualTo(Outcome.done());
    assertThat(last().headers().get("Authorization")).isEqualTo("Bearer abc");

    String undeclared = answering(200, "application/json", body, "ISO-8859-1");
    assertUnavailable(
        call(Webhook.to(service).oauth2(OAuth2.clientCredentials(undeclared, "id", "secret"))),
        "OAuth2 token",
        "not valid UTF-8");
  }

  private String answering(int status, String type, String body, String charset) {
    return serve(
        r ->
            r.request()
                .response()
                .setStatusCode(status)
                .putHeader("Content-Type", type)
                .end(Buffer.buffer(body.getBytes(Charset.forName(charset)))));
  }
}
