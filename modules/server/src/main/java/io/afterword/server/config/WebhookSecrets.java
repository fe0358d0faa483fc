package io.afterword.server.config;

import io.afterword.webhook.Secret;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads a webhook's secret from its key, or from the file that the key's {@code -file} form names.
 */
final class WebhookSecrets {
  static final String FILE = "-file";

  private WebhookSecrets() {}

  static boolean has(Section section, String key) {
    return Stream.of(key, key + FILE).filter(section::has).count() > 0;
  }

  static Optional<Secret> optional(Section section, String key) {
    Optional<Secret> text = section.text(key).map(Secret::of);
    Optional<Secret> file = section.file(key + FILE).map(Secret::file);
    section.check(
        text.isEmpty() || file.isEmpty(),
        key,
        "expected %s or %s, found both".formatted(key, key + FILE));
    return text.or(() -> file);
  }

  static Secret required(Section section, String key) {
    section.check(
        has(section, key),
        key,
        "expected a value, or ${VARIABLE} to take it from the environment, found nothing");
    return optional(section, key).orElse(Secret.of(""));
  }

  /** Of a secret that has two values while one replaces the other. */
  static List<Secret> several(Section section, String key) {
    return Stream.concat(
            section.texts(key).stream().map(Secret::of),
            section.files(key + FILE).stream().map(Secret::file))
        .toList();
  }
}
