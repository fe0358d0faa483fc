package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.core.DeadLetterAlert;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Everything that placeholders can name, for one change and one call.
 *
 * @param id the call's idempotency key
 * @param replies by step; the call's own is under {@link #OWN_REPLY}
 * @param alert what the call announces, if it is an {@link AlertWebhook}'s
 */
record TemplateValues(
    Change<Row> change,
    String id,
    Map<String, Supplier<String>> secrets,
    Map<String, LookupRows> lookups,
    Map<String, ReplyValues> replies,
    String callbackUrl,
    @Nullable DeadLetterAlert alert) {
  static final String OWN_REPLY = "";

  static TemplateValues of(Change<Row> change) {
    return new TemplateValues(change, change.id(), Map.of(), Map.of(), Map.of(), "", null);
  }

  TemplateValues withSettings(
      Map<String, Supplier<String>> secrets, Map<String, LookupRows> lookups) {
    return new TemplateValues(change, id, secrets, lookups, replies, callbackUrl, alert);
  }

  TemplateValues forStep(String id, Map<String, ReplyValues> earlier, String callbackUrl) {
    return new TemplateValues(change, id, secrets, lookups, earlier, callbackUrl, alert);
  }

  TemplateValues withReply(ReplyValues reply) {
    Map<String, ReplyValues> more = new HashMap<>(replies);
    more.put(OWN_REPLY, reply);
    return new TemplateValues(change, id, secrets, lookups, more, callbackUrl, alert);
  }

  ReplyValues reply(String step) {
    return replies.getOrDefault(step, ReplyValues.NONE);
  }
}
