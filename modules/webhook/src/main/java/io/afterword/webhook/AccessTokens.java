package io.afterword.webhook;

import io.afterword.internal.ReplyMemory;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Keeps one OAuth2 access token fresh. However many calls wait for it, it is fetched once. */
final class AccessTokens implements Credentials {
  private static final int FETCH_TIMEOUT_SECONDS = 10;
  private static final long LONGEST_LIFE_SECONDS = 86_400;
  private static final Set<String> STANDARD_ERRORS =
      Set.of(
          "invalid_request",
          "invalid_client",
          "invalid_grant",
          "unauthorized_client",
          "unsupported_grant_type",
          "invalid_scope");

  private final OAuth2 settings;
  private @Nullable CompletableFuture<Token> current;

  private record Token(Credentials credentials, long renewAtNanos) {}

  AccessTokens(OAuth2 settings) {
    this.settings = settings;
  }

  @Override
  public CompletableFuture<Answer> send(Transport transport, Request request, Caller caller) {
    if (!caller.context().sends()) {
      return Credentials.of(() -> "Bearer ***").send(transport, request, caller);
    }
    Function<Token, CompletableFuture<Answer>> sendWith =
        token -> token.credentials().send(transport, request, caller);
    CompletableFuture<Token> token = token(transport, null);
    // A token from earlier may have been revoked since. A new one that is refused is just wrong.
    boolean fromEarlier = token.isDone();
    return token
        .thenCompose(sendWith)
        .thenCompose(
            answer ->
                fromEarlier && answer.reply().status() == 401
                    ? token(transport, token).thenCompose(sendWith)
                    : CompletableFuture.completedFuture(answer));
  }

  private synchronized CompletableFuture<Token> token(
      Transport transport, @Nullable CompletableFuture<Token> refused) {
    if (current == null || current == refused || spent(current)) {
      current = fetch(transport);
    }
    return current;
  }

  private static boolean spent(CompletableFuture<Token> token) {
    return token.isDone()
        && (token.isCompletedExceptionally()
            || System.nanoTime() - token.join().renewAtNanos() >= 0);
  }

  private CompletableFuture<Token> fetch(Transport transport) {
    Request tokenRequest = settings.tokenRequest();
    long askedAt = System.nanoTime();
    CompletableFuture<Boolean> deadline =
        new CompletableFuture<Boolean>()
            .completeOnTimeout(false, FETCH_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    return transport
        .send(tokenRequest, new Caller(deadline, ReplyMemory.UNLIMITED, CallContext.ENGINE))
        .handle(
            (reply, failure) -> {
              boolean inTime = deadline.complete(true);
              if (failure != null) {
                throw noToken(inTime ? "" + failure.getMessage() : "it timed out", Duration.ZERO);
              }
              return read(reply, askedAt);
            });
  }

  private Token read(Reply reply, long askedAt) {
    JsonNode json;
    try {
      json = reply.succeeded() ? reply.json() : reply.jsonOrMissing();
    } catch (EarlyOutcome unreadable) {
      throw noToken(String.valueOf(unreadable.getMessage()), Duration.ZERO);
    }
    if (!reply.succeeded()) {
      String error = json.path("error").stringValue("");
      throw noToken(
          "HTTP " + reply.status() + (STANDARD_ERRORS.contains(error) ? " " + error : ""),
          reply.pause());
    }
    String token = json.path("access_token").stringValue("");
    if (token.isBlank() || !token.chars().allMatch(Escaping::printable)) {
      throw noToken("its reply has no usable access_token", Duration.ZERO);
    }
    long seconds =
        Math.min(json.path("expires_in").asLong(LONGEST_LIFE_SECONDS), LONGEST_LIFE_SECONDS);
    return new Token(
        Credentials.of(() -> "Bearer " + token),
        askedAt + TimeUnit.SECONDS.toNanos(seconds) / 10 * 9);
  }

  private EarlyOutcome noToken(String reason, Duration pause) {
    return EarlyOutcome.unavailable(
        "Could not get an OAuth2 token from " + settings.tokenUrl() + ": " + reason, pause);
  }
}
