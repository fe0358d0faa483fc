package io.afterword.webhook;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks that each placeholder of one call names something that the call has. */
final class PlaceholderCheck {
  private final Set<String> lookups;
  private final Set<String> secrets;
  private final Set<String> earlierSteps;
  private final @Nullable Callback callback;
  private final Set<String> usedLookups = new HashSet<>();

  PlaceholderCheck(
      Set<String> lookups,
      Set<String> secrets,
      Set<String> earlierSteps,
      @Nullable Callback callback) {
    this.lookups = lookups;
    this.secrets = secrets;
    this.earlierSteps = earlierSteps;
    this.callback = callback;
  }

  /** Refuses what only an alert knows. */
  static void outsideAlert(String setting, Stream<Template> templates) {
    if (Placeholder.among(templates, Placeholder.Fact.class)
        .anyMatch(Placeholder.Fact::needsAlert)) {
      throw new InvalidSettingException(
          setting, "error, key, count and failed-at follow \"change.\" only in on-dead-letter");
    }
  }

  /** An alert stands for many changes, and has none of their rows. */
  static void inAlert(Stream<Template> templates) {
    if (!Placeholder.among(templates, Placeholder.class)
        .allMatch(
            each ->
                each instanceof Placeholder.FromSecret
                    || (each instanceof Placeholder.Fact fact && fact.fitsAlert()))) {
      throw new InvalidSettingException(
          "body",
          "an alert has no row; its placeholders are secrets, and id, trigger, table, operation, error, key, count and failed-at after \"change.\"");
    }
  }

  static void inCredential(String setting, Template template) {
    if (Placeholder.among(Stream.of(template), Placeholder.FromReply.class).findAny().isPresent()) {
      throw new InvalidSettingException(
          setting,
          "a step's value is stored, shown to operators and never renewed, so it cannot be a credential; use oauth2 to fetch a token");
    }
  }

  void request(RequestTemplate request) {
    Body body = request.body();
    repeated("url", request.url().get().templates().toList());
    repeated(
        body instanceof Body.Form ? "form" : body instanceof TextBody ? "body-text" : "body",
        body.templates().toList());
    place("headers", request.headers().values().stream());
    boolean sendsUrl =
        Placeholder.among(request.templates(), Placeholder.Fact.class)
            .anyMatch(Placeholder.Fact.CALLBACK_URL::equals);
    if (callback != null && !callback.isByReference() && !sendsUrl) {
      throw new InvalidSettingException(
          "callback",
          "the service could not call back; send it {{change.callback-url}}, or give the callback a reference");
    }
  }

  void place(String setting, Stream<Template> templates) {
    for (Placeholder placeholder : Placeholder.among(templates, Placeholder.class).toList()) {
      if (placeholder instanceof Placeholder.FromLookup from) {
        require(setting, "lookup", from.lookup(), lookups);
        usedLookups.add(from.lookup());
      } else if (placeholder instanceof Placeholder.FromSecret from) {
        require(setting, "secret", from.name(), secrets);
      } else if (placeholder instanceof Placeholder.FromReply from && !from.isOwn()) {
        require(setting, "earlier step", from.step(), earlierSteps);
      } else if (placeholder == Placeholder.Fact.CALLBACK_URL
          && (callback == null || !callback.hasPublicUrl())) {
        throw new InvalidSettingException(
            setting,
            "{{change.callback-url}} needs "
                + (callback == null ? "a callback" : "the public-url of the callbacks"));
      }
    }
  }

  boolean usesLookup(String name) {
    return usedLookups.contains(name);
  }

  /** A service that checks idempotency keys refuses a repeat whose URL or body differs. */
  private void repeated(String setting, List<Template> templates) {
    if (Placeholder.among(templates.stream(), Placeholder.Fact.class)
        .anyMatch(Placeholder.Fact.ATTEMPT::equals)) {
      throw new InvalidSettingException(
          setting,
          "{{change.attempt}} would make a repeated request differ; use a header, or the Afterword-Attempt header that is always sent");
    }
    place(setting, templates.stream());
  }

  private static void require(String setting, String kind, String name, Set<String> known) {
    if (!known.contains(name)) {
      throw new InvalidSettingException(
          setting,
          "a placeholder names the %s %s, but there %s"
              .formatted(
                  kind, name, known.isEmpty() ? "is none" : "are only " + new TreeSet<>(known)));
    }
  }
}
