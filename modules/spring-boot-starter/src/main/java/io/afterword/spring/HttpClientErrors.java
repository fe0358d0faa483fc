package io.afterword.spring;

import io.afterword.Outcome;
import io.afterword.core.Trigger;
import io.afterword.internal.HttpReplies;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.ClassUtils;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/**
 * Judges the exceptions of Spring's HTTP clients as a webhook judges replies. Each client has a
 * class of its own here, which is loaded only if the client is present.
 */
final class HttpClientErrors {
  private HttpClientErrors() {}

  /** The trigger's own rules come first. */
  static <T> Trigger<T> judgedFor(Trigger<T> trigger) {
    Trigger<T> judged = trigger;
    if (isPresent("org.springframework.web.client.RestClientResponseException")) {
      judged = judged.onException(OfRestClient::judge);
    }
    if (isPresent("org.springframework.web.reactive.function.client.WebClientResponseException")) {
      judged = judged.onException(OfWebClient::judge);
    }
    return judged;
  }

  private static boolean isPresent(String type) {
    return ClassUtils.isPresent(type, HttpClientErrors.class.getClassLoader());
  }

  private static final class OfRestClient {
    static Optional<Outcome> judge(Throwable error) {
      if (!(error instanceof RestClientResponseException reply)) {
        return Optional.empty();
      }
      HttpHeaders headers = reply.getResponseHeaders();
      return outcome(
          "RestClient",
          reply.getStatusCode().value(),
          headers == null ? null : headers.getFirst(HttpHeaders.RETRY_AFTER));
    }
  }

  private static final class OfWebClient {
    static Optional<Outcome> judge(Throwable error) {
      return error instanceof WebClientResponseException reply
          ? outcome(
              "WebClient",
              reply.getStatusCode().value(),
              reply.getHeaders().getFirst(HttpHeaders.RETRY_AFTER))
          : Optional.empty();
    }
  }

  /**
   * The exception's message stays out of the reason, since it quotes the URL or the body. A success
   * whose body could not be read is an exception like any other.
   */
  private static Optional<Outcome> outcome(String client, int status, @Nullable String retryAfter) {
    String reason = "HTTP %d from a service that %s called".formatted(status, client);
    return status / 100 == 2
        ? Optional.empty()
        : Optional.of(HttpReplies.outcome(status, reason, HttpReplies.pause(retryAfter)));
  }
}
