package io.afterword.server.config;

import io.afterword.webhook.Callback;
import io.afterword.webhook.CallbackSignature;
import io.afterword.webhook.Hmac;
import io.afterword.webhook.ReplyPath;
import io.afterword.webhook.Secret;
import java.util.Optional;
import java.util.stream.Stream;

/** The keys of {@link Callback} and {@link CallbackSignature}. */
final class CallbackBlock {
  private static final String PATH = "a JSON Pointer such as \"/id\"";

  private enum OnTimeout {
    FAIL,
    CONTINUE
  }

  private enum Scheme {
    STANDARD,
    STRIPE,
    SLACK,
    GITHUB,
    SHOPIFY,
    HMAC
  }

  private CallbackBlock() {}

  static Optional<Callback> read(Section callback) {
    Section listener = callback.top().section(ListenerBlock.KEY);
    callback.check(
        callback.top().has(ListenerBlock.KEY),
        "",
        "nothing would take it; add callbacks { port = 8559, public-url = \"https://...\" } to the afterword block");
    Steps<Callback> steps = new Steps<>();
    steps.add(
        listener.text("public-url"),
        (given, url) -> listener.attempt("public-url", () -> given.publicUrl(url)).orElse(given));
    steps.add(
        callback.choice("on-timeout", OnTimeout.class),
        (given, choice) -> choice == OnTimeout.CONTINUE ? given.continueOnTimeout() : given);
    callback
        .sections("ignore")
        .forEach(events -> steps.add(ReplyKeys.match(events), Callback::ignoring));
    if (Stream.of("reference", "signature").filter(callback::has).count() > 0) {
      callback.require("signature", "how events are signed, since anyone can post to a fixed URL");
      callback.check(
          callback.has("reference"),
          "signature",
          "only events that go by a reference are signed; a callback URL is itself the secret");
      Section reference = callback.section("reference");
      Optional<ReplyPath> inReply =
          ReplyKeys.path(
              callback.has("reference") ? reference.require("reply", PATH) : reference, "reply");
      Optional<ReplyPath> inEvent =
          ReplyKeys.path(
              callback.has("reference") ? reference.require("event", PATH) : reference, "event");
      Optional<CallbackSignature> signature =
          callback.has("signature") ? signature(callback.section("signature")) : Optional.empty();
      if (inReply.isEmpty() || inEvent.isEmpty() || signature.isEmpty()) {
        callback.duration("timeout");
        return Optional.empty();
      }
      steps.add(given -> given.byReference(inReply.get(), inEvent.get(), signature.get()));
    }
    return callback
        .require("timeout", "a time such as 1h")
        .duration("timeout")
        .flatMap(timeout -> callback.attempt("", () -> steps.applyTo(Callback.within(timeout))));
  }

  private static Optional<CallbackSignature> signature(Section block) {
    Secret[] secrets = SecretKeys.several(block, "secret").toArray(Secret[]::new);
    return block
        .require("scheme", "one of standard, stripe, slack, github, shopify, hmac")
        .choice("scheme", Scheme.class)
        .flatMap(scheme -> block.attempt("", () -> signature(block, scheme, secrets)));
  }

  private static CallbackSignature signature(Section block, Scheme scheme, Secret[] secrets) {
    return switch (scheme) {
      case STANDARD -> CallbackSignature.standard(secrets);
      case STRIPE ->
          CallbackSignature.timestamped(block.text("header").orElse("Stripe-Signature"), secrets);
      case SLACK -> CallbackSignature.slack(secrets);
      case GITHUB -> CallbackSignature.ofBody("X-Hub-Signature-256", Hmac.SHA256, secrets);
      case SHOPIFY -> CallbackSignature.ofBody("X-Shopify-Hmac-Sha256", Hmac.SHA256, secrets);
      case HMAC ->
          CallbackSignature.ofBody(
              block.text("header", "the header that holds the signature"),
              block.choice("algorithm", Hmac.class).orElse(Hmac.SHA256),
              secrets);
    };
  }
}
