package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** A store's side of Signature Version 4: works from the request as it arrived. */
final class S3Signature {
  private static final Pattern AUTHORIZATION =
      Pattern.compile(
          "AWS4-HMAC-SHA256 Credential=(\\w+)/(\\d{8}/[\\w-]+/s3/aws4_request), ?SignedHeaders=(host;\\S+), ?Signature=(\\w+)");

  private S3Signature() {}

  static boolean isValid(HttpExchange request, String accessKey, String secretKey)
      throws IOException {
    UnaryOperator<String> header = request.getRequestHeaders()::getFirst;
    Matcher parts = AUTHORIZATION.matcher(String.valueOf(header.apply("Authorization")));
    if (!parts.matches() || !parts.group(1).equals(accessKey)) {
      return false;
    }
    StringBuilder canonical =
        new StringBuilder(
            request.getRequestMethod() + "\n" + request.getRequestURI().getRawPath() + "\n\n");
    for (String name : parts.group(3).split(";")) {
      canonical.append(name).append(':').append(header.apply(name)).append('\n');
    }
    canonical
        .append('\n')
        .append(parts.group(3))
        .append('\n')
        .append(header.apply("x-amz-content-sha256"));
    try {
      String digest =
          HexFormat.of()
              .formatHex(
                  MessageDigest.getInstance("SHA-256")
                      .digest(canonical.toString().getBytes(UTF_8)));
      List<String> chain = new ArrayList<>(List.of(parts.group(2).split("/")));
      chain.add(
          "AWS4-HMAC-SHA256\n"
              + header.apply("x-amz-date")
              + "\n"
              + parts.group(2)
              + "\n"
              + digest);
      byte[] key = ("AWS4" + secretKey).getBytes(UTF_8);
      Mac mac = Mac.getInstance("HmacSHA256");
      for (String link : chain) {
        mac.init(new SecretKeySpec(key, "HmacSHA256"));
        key = mac.doFinal(link.getBytes(UTF_8));
      }
      return HexFormat.of().formatHex(key).equals(parts.group(4));
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
  }
}
