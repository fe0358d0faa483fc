package io.afterword.webhook;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.spi.shared.Texts;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Quotes a service's explanation of a failure. Services echo what they were sent, whole or in part,
 * and any configured text may be a key, so each word that overlaps such text is masked.
 */
final class ErrorText {
  private static final int MAX_LENGTH = 300;
  private static final int OVERLAP = 6;
  private static final int SHORTEST_SECRET = 4;
  private static final Pattern BETWEEN_VALUES = Pattern.compile("[?&][^?&=]*=|[?&/\\s]");

  private static final Pattern CALLBACK_URL = Pattern.compile("(?i)(/|%2F)callbacks(\\\\?/|%2F)");
  private static final Pattern SPACE = Pattern.compile("[\\s\\p{Cc}]+");

  private final @Nullable ReplyPath path;
  private final Supplier<Stream<String>> credentials;
  private final Set<String> pieces = new HashSet<>();

  ErrorText(
      @Nullable ReplyPath path, Stream<Template> templates, Supplier<Stream<String>> credentials) {
    this.path = path;
    this.credentials = credentials;
    templates
        .flatMap(template -> template.literals().stream())
        .flatMap(BETWEEN_VALUES::splitAsStream)
        .filter(value -> value.length() >= SHORTEST_SECRET)
        .flatMap(ErrorText::pieces)
        .forEach(pieces::add);
  }

  /** A colon and the explanation, or nothing. */
  String of(ReplyContent content, @Nullable SoapFault fault) {
    Optional<String> text =
        explanation(content).or(() -> Optional.ofNullable(fault).map(SoapFault::text));
    return text.map(found -> quote(content.credential(), found)).orElse("");
  }

  private Optional<String> explanation(ReplyContent content) {
    try {
      return Optional.ofNullable(path)
          .map(given -> given.in(content))
          .filter(node -> !node.isMissingNode())
          .map(node -> node.isString() ? node.stringValue() : node.toString());
    } catch (EarlyOutcome unreadable) {
      return Optional.empty();
    }
  }

  private String quote(Stream<String> token, String text) {
    Set<String> sent =
        Stream.concat(credentials.get(), token)
            .flatMap(SPACE::splitAsStream)
            .flatMap(ErrorText::pieces)
            .collect(toSet());
    StringBuilder quoted = new StringBuilder(":");
    Iterator<String> words = SPACE.splitAsStream(text.strip()).iterator();
    while (words.hasNext() && quoted.length() <= MAX_LENGTH) {
      // Some languages have no spaces. A secret that starts in the part shown must still be found.
      String word = Texts.cut(words.next(), 2 * MAX_LENGTH);
      String plain = new Unescaped(word).text();
      boolean secret =
          CALLBACK_URL.matcher(word).find()
              || Stream.concat(pieces.stream(), sent.stream())
                  .anyMatch(piece -> word.contains(piece) || plain.contains(piece));
      quoted.append(' ').append(secret ? "***" : word);
    }
    return Texts.cut(quoted.toString(), MAX_LENGTH);
  }

  private static Stream<String> pieces(String secret) {
    return Stream.of(secret, Escaping.component(secret), new Unescaped(secret).text())
        .filter(form -> !form.isEmpty())
        .flatMap(
            form -> {
              int length = Math.min(OVERLAP, form.length());
              return IntStream.rangeClosed(0, form.length() - length)
                  .mapToObj(start -> form.substring(start, start + length));
            });
  }
}
