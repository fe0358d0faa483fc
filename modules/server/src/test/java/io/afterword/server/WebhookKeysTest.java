package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WebhookKeysTest extends ServerCase {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      webhook.replies = [{ status = 404 }]                               | replies[0].then: expected done, retry
      webhook.replies = [{ status = 99, then = done }]                   | replies[0].status: expected a status such as
      webhook.replies = [{ then = done }]                                | replies[0]: expected status, header
      webhook.replies = [{ status = 200, equals = 1, then = done }]      | replies[0].equals: expected a header, pointer
      webhook.replies = [{ pointer = ok, then = fail }]                  | replies[0].pointer: expected a JSON Pointer
      webhook.replies = [{ pointer = /a, equal = 1, then = fail }]       | did you mean equals?
      webhook.write-back.lat { xpath = "//[" }                           | lat.xpath: expected an XPath
      webhook.write-back.lat { xpath = a, pointer = /a }                 | found pointer and xpath
      webhook.body-text = hello                                          | content-type: expected the type
      webhook.form.n = "{{change.attempt}}"                              | webhook.form: {{change.attempt}} would make
      webhook.bearer-file = absent                                       | bearer-file: could not read
      webhook { bearer = a, bearer-file = b }                            | found both
      webhook.basic { user = a, password-file = absent }                 | basic.password-file: could not read
      webhook.batch.max-bytes = 0                                        | batch.max-bytes: expected at least 1
      lookups.a = "DELETE FROM addresses"                                | lookups.a: expected one SELECT
      lookups.a = "SELECT '{{id}}'"                                      | lookups.a: lookup a has a placeholder inside quotes
      webhook.form.a = "{{lookup.b.c}}", lookups.a = "SELECT 1"          | lookup b, but there are only [a]
      webhook.form.a = "{{step.a:/b}}"                                   | earlier step a, but there is none
      webhook.form.a = "{{change.callback-url}}"                         | needs a callback
      webhook.callback.timeout = 1h                                      | could not call back
      webhook { callback.timeout = 1h, form.a = "{{change.callback-url}}" } | needs the public-url
      webhook.callback { timeout = 1h, reference { reply = /a, event = /b } } | callback.signature: expected how events are signed
      webhook.callback { timeout = 1h, signature { scheme = slack, secret = a } } | only events that go by a reference
      webhook { callback { timeout = 1h, reference { reply = /a, event = /b }, signature { scheme = slack, secret = a } }, replies = [{ header = X-Error, then = fail }] } | add a status
      webhook.callback { timeout = 1h, ignore = [{ status = 200 }] }     | an event has no status
      webhook = null, steps = []                                         | steps: expected at least one step
      webhook = null, steps = [{ url = ${SERVICE} }]                     | steps[0].name: expected a name
      webhook = null, steps = [{ name = a, url = ${SERVICE} }, { name = A, url = ${SERVICE} }] | steps[1].name: expected each step
      webhook = null, steps = [{ name = a, url = ${SERVICE}"/{{step.a:/b}}" }] | steps[0].url: a placeholder names the earlier step a
      """)
  void aWrongKeyIsNamedWithItsCause(String keys, String problem) {
    configure(
        "callbacks.port = 0\ntriggers.t { table = addresses, webhook.url = ${SERVICE}\n"
            + keys
            + "\n}");
    assertThat(afterword("check").refused(2)).contains(problem).hasLineCount(1);
  }

  @Test
  void aCallbackNeedsTheListener() {
    geocoder("webhook { callback.timeout = 1h }");
    assertThat(afterword("check").refused(2)).contains("webhook.callback: nothing would take it");
  }
}
