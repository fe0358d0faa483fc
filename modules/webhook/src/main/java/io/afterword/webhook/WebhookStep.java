package io.afterword.webhook;

import io.afterword.Outcome;
import java.util.List;
import java.util.stream.Stream;

/**
 * One stored call of a webhook.
 *
 * @param laterUses the placeholders of later steps that read its reply
 * @param alone whether it is a whole webhook, whose idempotency key is the change's own
 */
record WebhookStep(
    String name, Endpoint endpoint, List<Placeholder.FromReply> laterUses, boolean alone) {

  static WebhookStep alone(Endpoint endpoint) {
    return new WebhookStep(Outcome.AwaitCallback.DEFAULT_NAME, endpoint, List.of(), true);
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
}
