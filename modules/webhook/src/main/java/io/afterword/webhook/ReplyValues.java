package io.afterword.webhook;

import tools.jackson.databind.JsonNode;

/** A reply, one item of it, or the parts of it that were stored. */
@FunctionalInterface
interface ReplyValues {
  /** Of a step that has no reply to read. */
  ReplyValues NONE = path -> Json.MAPPER.missingNode();

  /** A missing node if there is nothing. */
  JsonNode at(ReplyPath path);
}
