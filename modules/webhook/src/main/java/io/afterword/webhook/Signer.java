package io.afterword.webhook;

import static java.util.stream.Collectors.joining;

import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** Signs requests with one secret, by the Standard Webhooks specification. */
final class Signer {
  private static final int MIN_KEY_BYTES = 16;

  private final byte[] key;

  Signer(String setting, String secret) {
    byte[] bytes;
    try {
      bytes = Base64.getDecoder().decode(secret.strip().replaceFirst("^whsec_", ""));
    } catch (IllegalArgumentException e) {
      throw invalid(setting, "text that is not Base64");
    }
    if (bytes.length < MIN_KEY_BYTES) {
      throw invalid(setting, "a shorter key");
    }
    key = bytes;
  }

  static Map<String, String> headers(List<Signer> signers, String id, Instant now, byte[] body) {
    String timestamp = Long.toString(now.getEpochSecond());
    String signatures =
        signers.stream()
            .map(s -> "v1," + Base64.getEncoder().encodeToString(s.sign(id, timestamp, body)))
            .collect(joining(" "));
    return Map.of(
        "webhook-id", id, "webhook-timestamp", timestamp, "webhook-signature", signatures);
  }

  byte[] sign(String id, String timestamp, byte[] body) {
    return Hmac.SHA256.of(key, id + "." + timestamp + ".", body);
  }

  private static InvalidSettingException invalid(String setting, String found) {
    return new InvalidSettingException(
        setting,
        "expected whsec_ and the Base64 of at least %d bytes, found %s; make one with: openssl rand -base64 32"
            .formatted(MIN_KEY_BYTES, found));
  }
}
