package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.MultiMap;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * How a provider signs its events. Give two secrets while one replaces the other. Where the form
 * has a time stamp, it must be within five minutes of now.
 */
public final class CallbackSignature {
  private static final String SETTING = "secret";
  private static final long TOLERANCE_SECONDS = 300;

  private final List<Check> bySecret;

  /** The headers give empty text for one that is absent. */
  private interface Check {
    boolean passes(UnaryOperator<String> headers, byte[] body);
  }

  private CallbackSignature(Secret[] secrets, Function<Secret, Check> check) {
    if (secrets.length == 0) {
      throw new InvalidSettingException(SETTING, "expected a secret, found none");
    }
    bySecret = Stream.of(secrets).map(check).toList();
  }

  /**
   * Standard Webhooks: {@code webhook-signature} and its companions, or the same with {@code
   * svix-}.
   */
  public static CallbackSignature standard(Secret... secrets) {
    return new CallbackSignature(
        secrets,
        secret -> {
          Supplier<Signer> signer = secret.as(SETTING, Signer::new);
          return (headers, body) -> {
            String family = headers.apply("webhook-signature").isEmpty() ? "svix-" : "webhook-";
            String time = headers.apply(family + "timestamp");
            byte[] expected = signer.get().sign(headers.apply(family + "id"), time, body);
            return isRecent(time)
                && anyIs(expected, items(headers.apply(family + "signature"), " ", "v1,"));
          };
        });
  }

  /** Stripe's form, {@code t=TIME,v1=HEX} over {@code TIME.BODY}, in this header. */
  public static CallbackSignature timestamped(String header, Secret... secrets) {
    String name = Request.token("header", header);
    return withKey(
        secrets,
        key ->
            (headers, body) -> {
              String time = items(headers.apply(name), ",", "t=").findFirst().orElse("");
              return isRecent(time)
                  && anyIs(
                      Hmac.SHA256.of(key.get(), time + ".", body),
                      items(headers.apply(name), ",", "v1="));
            });
  }

  /** Slack's form: {@code v0=HEX} over {@code v0:TIME:BODY}. */
  public static CallbackSignature slack(Secret... secrets) {
    return withKey(
        secrets,
        key ->
            (headers, body) -> {
              String time = headers.apply("x-slack-request-timestamp");
              return isRecent(time)
                  && anyIs(
                      Hmac.SHA256.of(key.get(), "v0:" + time + ":", body),
                      items(headers.apply("x-slack-signature"), ",", "v0="));
            });
  }

  /**
   * The body's HMAC in this header, in hexadecimal or Base64, with or without a prefix such as
   * {@code sha256=}. GitHub and Shopify sign this way.
   */
  public static CallbackSignature ofBody(String header, Hmac algorithm, Secret... secrets) {
    String name = Request.token("header", header);
    return withKey(
        secrets,
        key ->
            (headers, body) ->
                anyIs(
                    algorithm.of(key.get(), "", body),
                    items(headers.apply(name), ",", "")
                        .map(item -> item.replaceFirst("^(?i)(sha\\d+|v\\d)=", ""))));
  }

  /**
   * @throws EarlyOutcome if a secret's file cannot be read
   */
  boolean isValid(MultiMap headers, byte[] body) {
    return bySecret.stream()
        .anyMatch(check -> check.passes(name -> requireNonNullElse(headers.get(name), ""), body));
  }

  private static CallbackSignature withKey(
      Secret[] secrets, Function<Supplier<byte[]>, Check> check) {
    return new CallbackSignature(
        secrets,
        secret -> check.apply(secret.as(SETTING, (setting, text) -> text.getBytes(UTF_8))));
  }

  /** What follows the prefix in each item of a header that has it. */
  private static Stream<String> items(String header, String separator, String prefix) {
    return Stream.of(header.split(separator))
        .map(String::strip)
        .filter(item -> item.startsWith(prefix))
        .map(item -> item.substring(prefix.length()));
  }

  private static boolean isRecent(String seconds) {
    return seconds.matches("\\d{1,12}")
        && Math.abs(Instant.now().getEpochSecond() - Long.parseLong(seconds)) <= TOLERANCE_SECONDS;
  }

  /** Compares in constant time. */
  private static boolean anyIs(byte[] expected, Stream<String> signatures) {
    byte[] hex = HexFormat.of().formatHex(expected).getBytes(UTF_8);
    byte[] base64 = Base64.getEncoder().encode(expected);
    return signatures.anyMatch(
        given ->
            MessageDigest.isEqual(hex, given.toLowerCase(Locale.ROOT).getBytes(UTF_8))
                || MessageDigest.isEqual(base64, given.getBytes(UTF_8)));
  }
}
