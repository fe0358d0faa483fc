package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.net.URI;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A secret for the locations under a prefix. It appears in no message. */
public abstract sealed class Credentials
    permits Credentials.Header, Credentials.Changing, S3Signer {
  Credentials() {}

  public static Credentials basic(String user, String password) {
    if (Settings.text("user", user).contains(":")) {
      throw Settings.invalid("user", "it cannot hold a colon");
    }
    String pair = user + ":" + requireNonNull(password, "password");
    return new Header("Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8)));
  }

  public static Credentials bearer(String token) {
    return new Header("Bearer " + token("token", token));
  }

  /** Keys for an S3-compatible store, such as {@code https://s3.eu-west-2.amazonaws.com}. */
  public static Credentials s3(String endpoint, String region, String accessKey, String secretKey) {
    return s3(endpoint, region, accessKey, secretKey, null);
  }

  /** The same, for temporary keys. */
  public static Credentials s3(
      String endpoint,
      String region,
      String accessKey,
      String secretKey,
      @Nullable String sessionToken) {
    return new S3Signer(
        Address.setting("endpoint", endpoint),
        token("region", region),
        token("accessKey", accessKey),
        token("secretKey", secretKey),
        sessionToken == null ? null : token("sessionToken", sessionToken));
  }

  /**
   * Credentials that change, such as temporary keys. They are asked for at each request. While that
   * throws {@link IllegalArgumentException}, changes wait.
   */
  public static Credentials from(Supplier<Credentials> current) {
    return new Changing(requireNonNull(current, "current"));
  }

  /** Those to use for one request. */
  Credentials current() {
    return this;
  }

  /** The headers that authorize a GET. */
  abstract Map<String, String> headers(URI uri, Instant now);

  /** Checked here because the HTTP client would quote a bad header in its error. */
  private static String token(String setting, String value) {
    String token = Settings.text(setting, value).strip();
    if (!token.matches("\\p{Graph}+")) {
      throw Settings.invalid(setting, "expected ASCII with no spaces or line breaks");
    }
    return token;
  }

  static final class Changing extends Credentials {
    private final Supplier<Credentials> source;

    private Changing(Supplier<Credentials> source) {
      this.source = source;
    }

    @Override
    Credentials current() {
      return source.get().current();
    }

    @Override
    Map<String, String> headers(URI uri, Instant now) {
      return current().headers(uri, now);
    }
  }

  static final class Header extends Credentials {
    private final String authorization;

    private Header(String authorization) {
      this.authorization = authorization;
    }

    @Override
    Map<String, String> headers(URI uri, Instant now) {
      return Map.of("Authorization", authorization);
    }
  }
}
