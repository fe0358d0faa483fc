package io.afterword.webhook;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * How a service gives its real answer later. The body that it posts is the call's reply. Immutable.
 *
 * <pre>{@code
 * Webhook.to(url)
 *     .formField("notify", "{{change.callback-url}}")
 *     .callback(Callback.within(Duration.ofHours(1)).publicUrl("https://hooks.example.com"))
 * }</pre>
 */
public final class Callback {
  /** Followed by the trigger, the step and, unless it goes by reference, the token. */
  static final String PATH = "/callbacks/";

  private final Duration timeout;
  private boolean continuesOnTimeout;
  private String publicUrl = "";
  private List<ReplyMatch> ignored = List.of();
  private @Nullable Reference reference;

  private record Reference(ReplyPath inReply, ReplyPath inEvent, CallbackSignature signature) {}

  private Callback(Duration timeout) {
    this.timeout = timeout;
  }

  /** When the time is up, the change becomes a dead letter. */
  public static Callback within(Duration timeout) {
    try {
      return new Callback(Outcome.awaitCallback(timeout).timeout());
    } catch (IllegalArgumentException e) {
      throw new InvalidSettingException("timeout", "expected more than 0 and at most 3650 days");
    }
  }

  /** When the time is up, the call writes nothing, and any later steps run. */
  public Callback continueOnTimeout() {
    return with(copy -> copy.continuesOnTimeout = true);
  }

  /**
   * Where the service reaches the {@link CallbackListener}, for {@code {{change.callback-url}}}.
   */
  public Callback publicUrl(String url) {
    String target = Url.fixed("public-url", url).fixedTarget();
    if (target.contains("?")) {
      throw new InvalidSettingException("public-url", "expected a URL with no query");
    }
    return with(copy -> copy.publicUrl = url.strip().replaceFirst("/+$", ""));
  }

  /** Events that match are acknowledged, and do not count as the callback. */
  public Callback ignoring(ReplyMatch events) {
    if (!events.needsBodyAlone()) {
      throw new InvalidSettingException(
          "ignore", "expected a pointer or an xpath, since an event has no status");
    }
    return with(copy -> copy.ignored = Stream.concat(ignored.stream(), Stream.of(events)).toList());
  }

  /**
   * For a provider that posts every event to one URL. An event is for the change whose reply had
   * the same reference. Since anyone can guess that URL, events must be signed.
   */
  public Callback byReference(ReplyPath inReply, ReplyPath inEvent, CallbackSignature signature) {
    return with(
        copy ->
            copy.reference =
                new Reference(inReply, inEvent, requireNonNull(signature, "signature")));
  }

  private Callback with(Consumer<Callback> edit) {
    Callback copy = new Callback(timeout);
    copy.continuesOnTimeout = continuesOnTimeout;
    copy.publicUrl = publicUrl;
    copy.ignored = ignored;
    copy.reference = reference;
    edit.accept(copy);
    return copy;
  }

  boolean continuesOnTimeout() {
    return continuesOnTimeout;
  }

  boolean hasPublicUrl() {
    return !publicUrl.isEmpty();
  }

  boolean isByReference() {
    return reference != null;
  }

  String url(Change<Row> change, String step) {
    return publicUrl
        + PATH
        + change.trigger()
        + "/"
        + step
        + (reference == null ? "/" + change.callbackToken(step) : "");
  }

  Stream<ReplyPath> pathsInReply() {
    return Stream.ofNullable(reference).map(Reference::inReply);
  }

  /**
   * The service's id for the work, if events go by one.
   *
   * @throws EarlyOutcome if the reply lacks it
   */
  Optional<String> reference(ReplyValues reply) {
    return Optional.ofNullable(reference)
        .map(Reference::inReply)
        .map(path -> text(reply, path).orElseThrow(() -> path.missing("the callback's reference")));
  }

  Outcome await(String step, ReplyValues reply) {
    Outcome.AwaitCallback await = Outcome.awaitCallback(timeout).named(step);
    return reference(reply).map(await::reference).orElse(await);
  }

  /** Empty for an event about something else. */
  Optional<String> referenceOfEvent(ReplyContent event) {
    return text(event, requireNonNull(reference).inEvent());
  }

  CallbackSignature signature() {
    return requireNonNull(reference).signature();
  }

  /**
   * @throws EarlyOutcome if the event is not in the format that the conditions read
   */
  boolean ignores(ReplyContent event) {
    return ignored.stream().anyMatch(match -> match.matchesBody(event, true));
  }

  private static Optional<String> text(ReplyValues values, ReplyPath path) {
    JsonNode node = values.at(path);
    return Optional.of(node)
        .filter(found -> found.isString() || found.isNumber())
        .map(found -> Json.text(Json.value(found, path)).strip())
        .filter(text -> !text.isEmpty());
  }
}
