package io.afterword.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.http.HttpRequest;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Signs events as Stripe does. */
final class StripeEvents {
  private StripeEvents() {}

  static HttpRequest.Builder signed(HttpRequest.Builder request, String secret, String body)
      throws GeneralSecurityException {
    long now = Instant.now().getEpochSecond();
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256"));
    String hex = HexFormat.of().formatHex(mac.doFinal((now + "." + body).getBytes(UTF_8)));
    return request.header("Stripe-Signature", "t=" + now + ",v1=" + hex);
  }
}
