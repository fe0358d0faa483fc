package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The hash function of a signature. */
public enum Hmac {
  SHA1,
  SHA256,
  SHA512;

  byte[] of(byte[] key, String prefix, byte[] body) {
    try {
      Mac mac = Mac.getInstance("Hmac" + name());
      mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
      mac.update(prefix.getBytes(UTF_8));
      return mac.doFinal(body);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
