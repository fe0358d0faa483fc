package io.afterword.webhook;

import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Finds the JSON in a language model's answer: all of it, or its one code fence. */
final class EmbeddedJson {
  private static final String FENCE = "```";
  private static final Pattern LANGUAGE = Pattern.compile("(?i)^json[5c]?");

  private EmbeddedJson() {}

  /** A missing node if there is none, or if there are several fences to choose from. */
  static JsonNode parse(String answer) {
    JsonNode whole = Json.parseOrMissing(answer);
    int open = answer.indexOf(FENCE) + FENCE.length();
    int close = answer.lastIndexOf(FENCE);
    if (!whole.isMissingNode() || close < open) {
      return whole;
    }
    return Json.parseOrMissing(
        LANGUAGE.matcher(answer.substring(open, close).strip()).replaceFirst(""));
  }
}
