package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Signs requests with one secret, by the Standard Webhooks specification. */
final class Signer {
  private static final String ALGORITHM = "HmacSHA256";
  private static final int MIN_KEY_BYTES = 16;

  private final SecretKeySpec key;

  Signer(String secret) {
    byte[] bytes;
    try {
      bytes = Base64.getDecoder().decode(secret.strip().replaceFirst("^whsec_", ""));
    } catch (IllegalArgumentException e) {
      throw invalid("text that is not Base64");
    }
    if (bytes.length < MIN_KEY_BYTES) {
      throw invalid("a shorter key");
    }
    key = new SecretKeySpec(bytes, ALGORITHM);
  }

  static Map<String, String> headers(List<Signer> signers, String id, Instant now, byte[] body) {
    String timestamp = Long.toString(now.getEpochSecond());
    byte[] prefix = (id + "." + timestamp + ".").getBytes(UTF_8);
    String signatures = signers.stream().map(s -> s.sign(prefix, body)).collect(joining(" "));
    return Map.of(
        "webhook-id", id, "webhook-timestamp", timestamp, "webhook-signature", signatures);
  }

  private String sign(byte[] prefix, byte[] body) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(key);
      mac.update(prefix);
      return "v1," + Base64.getEncoder().encodeToString(mac.doFinal(body));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static InvalidSettingException invalid(String found) {
    return new InvalidSettingException(
        "signing-secret",
        "expected whsec_ and the Base64 of at least %d bytes, found %s; make one with: openssl rand -base64 32"
            .formatted(MIN_KEY_BYTES, found));
  }
}
