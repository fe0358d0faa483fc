package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Outcome;
import io.afterword.core.operations.Callbacks;
import io.afterword.core.spi.shared.Texts;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.vertx.core.MultiMap;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Decides what a request to the listener is, and delivers it if it is a callback. It blocks. */
final class CallbackRouter {
  private static final Logger LOG = LoggerFactory.getLogger(CallbackListener.class);
  private static final Pattern PATH =
      Pattern.compile(Callback.PATH + "([\\w-]{1,64}/[\\w-]{1,64})(?:/([\\w.~-]{1,512}))?");
  private static final long WARN_EVERY_NANOS = TimeUnit.MINUTES.toNanos(1);

  static final Answer UNKNOWN = new Answer(404, "unknown");
  static final Answer TOO_LARGE = new Answer(413, "the body is too large");
  static final Answer UNAVAILABLE = new Answer(503, "try again later");
  private static final Answer IGNORED = new Answer(200, "ignored");

  private final Callbacks callbacks;

  /** By the trigger's and the step's name, with a slash between them. */
  private final Map<String, Route> routes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  private final Map<String, Long> warnedAt = new HashMap<>();

  record Answer(int status, String text) {}

  record Route(String trigger, String step, Callback callback) {}

  /** A request's path. The route is null for a token whose trigger or step this node lacks. */
  record Target(@Nullable Route route, @Nullable String token) {}

  /**
   * @param formerNames by trigger; URLs that were given out under them still lead to it
   */
  CallbackRouter(
      Callbacks callbacks, Map<String, Webhook> byTrigger, Map<String, String> formerNames) {
    this.callbacks = callbacks;
    formerNames.forEach(
        (trigger, former) -> addRoutes(former, trigger, requireNonNull(byTrigger.get(trigger))));
    byTrigger.forEach((trigger, webhook) -> addRoutes(trigger, trigger, webhook));
  }

  private void addRoutes(String nameInPath, String trigger, Webhook webhook) {
    for (WebhookStep step : webhook.steps) {
      Callback callback = step.endpoint().callback();
      if (callback != null) {
        routes.put(nameInPath + "/" + step.name(), new Route(trigger, step.name(), callback));
      }
    }
  }

  /** Empty if no callback can come by this path. It does not block. */
  Optional<Target> target(String path) {
    Matcher parts = PATH.matcher(path);
    if (!parts.matches()) {
      return Optional.empty();
    }
    Route route = routes.get(parts.group(1));
    boolean usable = parts.group(2) != null || (route != null && route.callback().isByReference());
    return usable ? Optional.of(new Target(route, parts.group(2))) : Optional.empty();
  }

  Answer deliver(Target target, MultiMap headers, byte[] bytes) {
    Route route = target.route();
    String subject = route == null ? "an unknown trigger" : "trigger " + route.trigger();
    try {
      if (target.token() != null && !callbacks.isGenuine(target.token())) {
        return UNKNOWN;
      } else if (route == null) {
        // Only the route says which events count. Another node, or a later file, may have it.
        warn(subject, "this node has no trigger and step of the names in its URL", "");
        return UNAVAILABLE;
      } else if (target.token() == null && !route.callback().signature().isValid(headers, bytes)) {
        warn(subject, "its signature is wrong or too old", "");
        return new Answer(401, "the signature is wrong or too old");
      }
      String body = text(headers, bytes);
      if (body.getBytes(UTF_8).length > Callbacks.MAX_BYTES) {
        return refuseSize(target);
      }
      return deliver(route, target.token(), body);
    } catch (EarlyOutcome early) {
      boolean ours = early.outcome() instanceof Outcome.Unavailable;
      String reason = String.valueOf(early.getMessage());
      warn(subject, ours ? "its secret cannot be read" : "it cannot be read", ": " + reason);
      return ours ? UNAVAILABLE : new Answer(400, reason);
    } catch (IllegalArgumentException e) {
      warn(subject, "it cannot be stored", ": " + e.getMessage());
      return new Answer(400, "it cannot be stored");
    } catch (RuntimeException e) {
      warn(subject, "the database did not store it", ": " + Texts.describe(e));
      return UNAVAILABLE;
    }
  }

  Answer refuseSize(Target target) {
    if (target.route() != null) {
      warn("trigger " + target.route().trigger(), "its body is too large", "");
    }
    return TOO_LARGE;
  }

  private Answer deliver(Route route, @Nullable String token, String body) {
    ReplyContent event = ReplyContent.ofCallback(body);
    if (route.callback().ignores(event)) {
      return IGNORED;
    } else if (token != null) {
      return answer(callbacks.deliver(token, body));
    }
    return route
        .callback()
        .referenceOfEvent(event)
        .map(
            reference ->
                answer(
                    callbacks.deliverByReference(route.trigger(), route.step(), reference, body)))
        .orElse(IGNORED);
  }

  private static Answer answer(Callbacks.Receipt receipt) {
    return receipt == Callbacks.Receipt.UNKNOWN
        ? UNKNOWN
        : new Answer(200, receipt.name().toLowerCase(Locale.ROOT));
  }

  /** A form becomes a JSON object, so that pointers can read it. Many clients call JSON a form. */
  private static String text(MultiMap headers, byte[] bytes) {
    String text = new Reply(200, headers, bytes, bytes.length).text();
    String type = requireNonNullElse(headers.get("content-type"), "").toLowerCase(Locale.ROOT);
    if (!type.startsWith(Body.FORM) || !text.matches("(?s)[^\\s{\\[<\"=]+=.*")) {
      return text;
    }
    ObjectNode fields = Json.MAPPER.createObjectNode();
    try {
      new QueryStringDecoder(text, UTF_8, false, text.length(), true)
          .parameters()
          .forEach(
              (name, values) ->
                  fields.set(
                      name, Json.MAPPER.valueToTree(values.size() == 1 ? values.get(0) : values)));
    } catch (IllegalArgumentException e) {
      throw EarlyOutcome.fail("The callback's form has a wrong percent sign");
    }
    return fields.toString();
  }

  /** Once a minute for each cause, since anyone can send requests. */
  private synchronized void warn(String subject, String cause, String detail) {
    Long last = warnedAt.get(subject + cause);
    if (last == null || System.nanoTime() - last > WARN_EVERY_NANOS) {
      warnedAt.put(subject + cause, System.nanoTime());
      LOG.warn("A callback for {} was refused, since {}{}", subject, cause, detail);
    }
  }
}
