package io.afterword.webhook;

import io.afterword.core.spi.shared.Inputs;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** What is kept of a step's call: its idempotency key, and the values that will be read again. */
record StoredReply(JsonNode stored) implements ReplyValues {

  /** Each path has an array, which is empty if the reply had nothing there. */
  static String of(String key, ReplyValues reply, Stream<ReplyPath> paths) {
    ObjectNode stored = Json.MAPPER.createObjectNode().put("key", key);
    ObjectNode values = stored.putObject("values");
    paths.forEach(
        path -> {
          JsonNode value = reply.at(path);
          ArrayNode found = values.putArray(path.toString());
          if (!value.isMissingNode()) {
            found.add(value);
          }
        });
    String text = Json.MAPPER.writeValueAsString(stored);
    // The engine stores this text as a JSON string.
    if (Json.bytes(out -> out.writeString(text)).length > Inputs.MAX_BYTES) {
      throw EarlyOutcome.fail(
          "The values that are needed of the reply are more than the %d KiB that a step can store"
              .formatted(Inputs.MAX_BYTES >> 10));
    }
    return text;
  }

  /** Of a call that a reply rule has ended as done. */
  static String ofNothing(String key, String reason) {
    return Json.MAPPER.createObjectNode().put("key", key).put("done", reason).toString();
  }

  String key() {
    return stored.path("key").asString();
  }

  /** Why the step has no reply to read, if that is so. */
  Optional<String> doneReason() {
    return stored.path("done").stringValueOpt();
  }

  @Override
  public JsonNode at(ReplyPath path) {
    JsonNode found = stored.path("values").path(path.toString());
    if (found.isMissingNode()) {
      throw EarlyOutcome.fail(
          "The call was made before \"%s\" was configured, so that value was not kept; restore the old definition and retry"
              .formatted(path));
    }
    return found.path(0);
  }
}
