package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import java.net.URLDecoder;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * Quotes a service's explanation of a failure. Services echo what they were sent, whole or in part,
 * and any configured text may be a key, so each word that overlaps such text is masked.
 */
final class ErrorText {
  private static final int MAX_LENGTH = 300;
  private static final int OVERLAP = 6;
  private static final int SHORTEST_SECRET = 4;
  private static final Pattern BETWEEN_VALUES = Pattern.compile("[?&][^?&=]*=|[?&/\\s]");
  private static final Pattern STRAY_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");
  private static final Pattern SPACE = Pattern.compile("[\\s\\p{Cc}]+");

  private final JsonPointer pointer;
  private final Set<String> pieces = new HashSet<>();

  ErrorText(JsonPointer pointer, Stream<Template> templates, List<String> credentials) {
    this.pointer = pointer;
    templates
        .flatMap(template -> template.literals().stream())
        .flatMap(BETWEEN_VALUES::splitAsStream)
        .filter(value -> value.length() >= SHORTEST_SECRET)
        .flatMap(ErrorText::pieces)
        .forEach(pieces::add);
    credentials.stream()
        .flatMap(SPACE::splitAsStream)
        .flatMap(ErrorText::pieces)
        .forEach(pieces::add);
  }

  /** A colon and the explanation, or nothing. */
  String of(Credentials.Answer answer) {
    JsonNode node = answer.reply().jsonOrMissing().at(pointer);
    if (node.isMissingNode()) {
      return "";
    }
    String text = node.isString() ? node.stringValue() : node.toString();
    String authorization = answer.request().headers().getOrDefault(Credentials.HEADER, "");
    Set<String> sent = pieces(authorization.replaceFirst("^\\S+ ", "")).collect(toSet());
    StringBuilder quoted = new StringBuilder(":");
    for (Iterator<String> words = SPACE.splitAsStream(text).iterator(); words.hasNext(); ) {
      String word = words.next();
      if (quoted.length() + word.length() > MAX_LENGTH) {
        return quoted + " ...";
      }
      boolean secret = Stream.concat(pieces.stream(), sent.stream()).anyMatch(word::contains);
      quoted.append(' ').append(secret ? "***" : word);
    }
    return quoted.toString();
  }

  private static Stream<String> pieces(String secret) {
    return Stream.of(
            secret,
            Escaping.component(secret),
            URLDecoder.decode(STRAY_PERCENT.matcher(secret).replaceAll("%25"), UTF_8))
        .filter(form -> !form.isEmpty())
        .flatMap(
            form -> {
              int length = Math.min(OVERLAP, form.length());
              return IntStream.rangeClosed(0, form.length() - length)
                  .mapToObj(start -> form.substring(start, start + length));
            });
  }
}
