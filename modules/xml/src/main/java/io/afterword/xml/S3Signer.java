package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.net.URLEncoder;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Addresses an object in path style, and signs its GET with AWS Signature Version 4. */
final class S3Signer extends Credentials {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  private final Address endpoint;
  private final String region;
  private final String accessKey;
  private final String secretKey;
  private final @Nullable String sessionToken;

  S3Signer(
      Address endpoint,
      String region,
      String accessKey,
      String secretKey,
      @Nullable String sessionToken) {
    if (!endpoint.isWeb() || !endpoint.folders().isEmpty()) {
      throw Settings.invalid("endpoint", "expected https://host or https://host:port");
    }
    this.endpoint = endpoint;
    this.region = region;
    this.accessKey = accessKey;
    this.secretKey = secretKey;
    this.sessionToken = sessionToken;
  }

  URI uri(Address object) {
    String path =
        Stream.concat(Stream.of(object.authority()), object.segments().stream())
            .map(S3Signer::encode)
            .collect(joining("/"));
    return URI.create(endpoint.scheme() + "://" + endpoint.authority() + "/" + path);
  }

  @Override
  Map<String, String> headers(URI uri, Instant now) {
    String time = TIME.format(now);
    String scope = time.substring(0, 8) + "/" + region + "/s3/aws4_request";
    SortedMap<String, String> headers = new TreeMap<>();
    headers.put("host", uri.getRawAuthority());
    headers.put("x-amz-content-sha256", sha256(""));
    headers.put("x-amz-date", time);
    if (sessionToken != null) {
      headers.put("x-amz-security-token", sessionToken);
    }
    String names = String.join(";", headers.keySet());
    String lines =
        headers.entrySet().stream()
            .map(header -> header.getKey() + ":" + header.getValue() + "\n")
            .collect(joining());
    String request = String.join("\n", "GET", uri.getRawPath(), "", lines, names, sha256(""));
    byte[] key = ("AWS4" + secretKey).getBytes(UTF_8);
    for (String part : scope.split("/", -1)) {
      key = hmac(key, part);
    }
    byte[] signature =
        hmac(key, String.join("\n", "AWS4-HMAC-SHA256", time, scope, sha256(request)));
    headers.remove("host"); // The HTTP client sets it.
    headers.put(
        "Authorization",
        "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s"
            .formatted(accessKey, scope, names, HexFormat.of().formatHex(signature)));
    return headers;
  }

  private static String encode(String segment) {
    return URLEncoder.encode(segment, UTF_8)
        .replace("+", "%20")
        .replace("*", "%2A")
        .replace("%7E", "~");
  }

  private static String sha256(String text) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static byte[] hmac(byte[] key, String text) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256"));
      return mac.doFinal(text.getBytes(UTF_8));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
