package io.afterword.server.config;

import io.afterword.webhook.InvalidSettingException;
import io.afterword.webhook.Secret;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reads a secret from its key, or from the file that the key's {@code -file} form names. */
final class SecretKeys {
  static final String FILE = "-file";

  private SecretKeys() {}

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

  /**
   * The way to a secret's latest text, for a use other than a webhook's. It throws {@link
   * InvalidSettingException} while the file cannot be read. If that is so now, it is a problem.
   */
  static Optional<Supplier<String>> changing(Section section, String key) {
    return optional(section, key)
        .<Supplier<String>>map(secret -> () -> secret.value(key))
        .filter(latest -> section.attempt(key, latest).isPresent());
  }

  /** The same for one that is required. Its text is empty if there is a problem. */
  static Supplier<String> changing(Section section, String key, String form) {
    section.check(has(section, key), key, "expected " + form + ", found nothing");
    return changing(section, key).orElse(() -> "");
  }

  /** Of a secret that has two values while one replaces the other. */
  static List<Secret> several(Section section, String key) {
    return Stream.concat(
            section.texts(key).stream().map(Secret::of),
            section.files(key + FILE).stream().map(Secret::file))
        .toList();
  }
}
