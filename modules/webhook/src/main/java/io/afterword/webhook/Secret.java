package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A credential, given as text or kept in a file. A file is read again within a second of changing;
 * while it is unreadable or empty, calls wait as for a service that is unavailable.
 */
public final class Secret {
  private static final int MAX_BYTES = 64 << 10;
  private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1) / 2;

  private final @Nullable Path file;
  private @Nullable String current;
  private @Nullable String previous;
  private long readAt;

  private Secret(@Nullable String text, @Nullable Path file) {
    this.current = text;
    this.file = file;
  }

  /** Takes null, which is refused where the secret is used, with that setting's name. */
  public static Secret of(@Nullable String text) {
    return new Secret(text, null);
  }

  /** The file's text in UTF-8, without the blank space around it. */
  public static Secret file(Path file) {
    return new Secret(null, file);
  }

  /**
   * Its latest value, for a use other than a webhook's.
   *
   * @throws InvalidSettingException while its file is unreadable or empty
   */
  public String value(String setting) {
    return file == null ? requireNonNull(current) : contents(setting + "-file", file);
  }

  boolean isEmptyText() {
    return file == null && "".equals(current);
  }

  Supplier<String> text(String setting) {
    return as(setting, (name, text) -> text);
  }

  /**
   * Checks the secret now, and returns the way to its latest value.
   *
   * @param parser takes the setting's name and the text, and may refuse them
   */
  <T> Supplier<T> as(String setting, BiFunction<String, String, T> parser) {
    if (file == null) {
      T fixed = parser.apply(setting, Credentials.required(setting, current));
      return () -> fixed;
    }
    Path source = file;
    String name = setting + "-file";
    Supplier<T> latest = () -> parser.apply(name, contents(name, source));
    requireNonNull(latest.get());
    return () -> {
      try {
        return latest.get();
      } catch (InvalidSettingException e) {
        throw EarlyOutcome.unavailable(String.valueOf(e.getMessage()), Duration.ZERO);
      }
    };
  }

  /** The values that a call in flight may have sent. */
  synchronized Stream<String> recent() {
    return Stream.of(current, previous).filter(Objects::nonNull).map(String::strip);
  }

  private synchronized String contents(String setting, Path source) {
    if (current == null || System.nanoTime() - readAt > FRESH_NANOS) {
      String text = read(setting, source);
      previous = text.equals(current) ? previous : current;
      current = text;
      readAt = System.nanoTime();
    }
    return current;
  }

  private static String read(String setting, Path source) {
    try (InputStream in = Files.newInputStream(source)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      String text =
          bytes.length > MAX_BYTES
              ? ""
              : UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      if (text.isBlank()) {
        throw new InvalidSettingException(
            setting,
            "expected a secret of up to 64 KiB in %s, found %s"
                .formatted(source, bytes.length > MAX_BYTES ? "more" : "nothing"));
      }
      return text.replace("\uFEFF", "").strip();
    } catch (IOException e) {
      String cause =
          e instanceof NoSuchFileException
              ? "no such file"
              : e instanceof CharacterCodingException
                  ? "not UTF-8"
                  : "not a file that this account may read";
      throw new InvalidSettingException(setting, "could not read " + source + " (" + cause + ")");
    }
  }

  @Override
  public String toString() {
    return file == null ? "***" : file.toString();
  }
}
