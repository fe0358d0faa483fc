package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sends requests with proof of who is calling. */
interface Credentials {
  String HEADER = "authorization";

  /** A reply, and the request as it was sent. */
  record Answer(Request request, Reply reply) {}

  CompletableFuture<Answer> send(Transport transport, Request request, Caller caller);

  static Credentials none() {
    return (transport, request, caller) ->
        caller
            .context()
            .send(transport, request, caller)
            .thenApply(reply -> new Answer(request, reply));
  }

  static Credentials of(Supplier<String> authorization) {
    return (transport, request, caller) ->
        none().send(transport, request.withHeader(HEADER, authorization.get()), caller);
  }

  static String basic(String user, String password) {
    return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
  }

  /** Takes null, which is what {@link System#getenv} gives for a variable that is not set. */
  static String required(String setting, @Nullable String value) {
    if (value == null || value.isBlank()) {
      throw new InvalidSettingException(
          setting, "expected a value, found none; is its environment variable set?");
    }
    return value.strip();
  }
}
