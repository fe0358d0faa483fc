package io.afterword.webhook;

import io.afterword.Outcome;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * One stored call of a webhook.
 *
 * @param laterUses the placeholders of later steps that read its reply
 * @param assignments the values of its reply that any step's statements store
 * @param alone whether it is a whole webhook, whose idempotency key is the change's own
 */
record WebhookStep(
    String name,
    Endpoint endpoint,
    List<Placeholder.FromReply> laterUses,
    List<ReplyAssignment> assignments,
    boolean alone) {
  static WebhookStep alone(Endpoint endpoint) {
    return new WebhookStep(
        Outcome.AwaitCallback.DEFAULT_NAME,
        endpoint,
        List.of(),
        endpoint.writeBack().assignmentsOf(TemplateValues.OWN_REPLY).toList(),
        true);
  }

  static WebhookStep among(Collection<Endpoint> all, String name, Endpoint endpoint) {
    List<Placeholder.FromReply> uses =
        Placeholder.among(all.stream().flatMap(Endpoint::templates), Placeholder.FromReply.class)
            .filter(use -> use.step().equals(name))
            .toList();
    List<ReplyAssignment> assignments =
        Stream.concat(
                endpoint.writeBack().assignmentsOf(TemplateValues.OWN_REPLY),
                all.stream().flatMap(each -> each.writeBack().assignmentsOf(name)))
            .toList();
    return new WebhookStep(name, endpoint, uses, assignments, false);
  }

  /** What is read of its reply. */
  Stream<ReplyPath> paths() {
    return Stream.concat(
        endpoint.writeBack().paths(), laterUses.stream().map(Placeholder.FromReply::path));
  }

  /**
   * Its write-back.
   *
   * @throws EarlyOutcome if the reply lacks what that or a later step needs
   */
  Outcome outcome(TemplateValues values, ReplyValues reply) {
    laterUses.forEach(use -> use.in(reply));
    return endpoint.writeBack().outcome(values.withReply(reply));
  }

  /** Throws if a later step needs its reply, which it lacks for this reason. */
  void checkUnneeded(String reason) {
    for (Placeholder.FromReply use : laterUses) {
      if (!use.optional()) {
        throw EarlyOutcome.fail(
            "%s, but a later step needs {{step.%s:%s}}; write ?: for : if that may be NULL"
                .formatted(reason, name, use.path()));
      }
    }
  }
}
