package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A URL in a form that can be compared with a prefix. Whatever a server might read as a way up the
 * tree is refused, not tidied.
 *
 * @param authority the host in lower case with any port but the default, or the bucket
 * @param segments the path, decoded
 * @param text the URL to request
 */
record Address(String scheme, String authority, List<String> segments, String text) {
  private static final Pattern S3 = Pattern.compile("(?is)s3://([a-z0-9][\\w.-]*)(/.*)?");
  private static final Pattern DOTS = Pattern.compile("(?s)\\.[. ]*(;.*)?");
  private static final Pattern SEPARATOR =
      Pattern.compile("(?i)[/\\\\\\p{Cntrl}\\uFFFD]|%(25)*(2e|2f|5c)");

  static Address parse(String url) throws Refusal {
    Matcher s3 = S3.matcher(url.strip());
    if (s3.matches()) {
      // As in S3's own tools, a key is taken literally.
      return new Address(
          "s3", s3.group(1), segments(s3.group(2), UnaryOperator.identity()), s3.group());
    }
    URI uri;
    try {
      uri = new URI(url.strip().replace(" ", "%20"));
    } catch (URISyntaxException e) {
      throw Refusal.permanent("expected a URL, found other text (" + e.getReason() + ")");
    }
    String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
    String authority =
        switch (scheme) {
          case "https" -> host(uri, 443);
          case "http" -> host(uri, 80);
          case "file" -> noHost(uri);
          default ->
              throw Refusal.permanent(
                  "expected a URL that starts with https://, http://, s3:// or file:/");
        };
    UnaryOperator<String> decode = segment -> URLDecoder.decode(segment.replace("+", "%2B"), UTF_8);
    return new Address(scheme, authority, segments(uri.getRawPath(), decode), uri.toString());
  }

  /** Parses a prefix or an endpoint that a builder was given. */
  static Address setting(String setting, String url) {
    try {
      Address address = parse(Settings.text(setting, url));
      if (address.isWeb() && (url.contains("?") || url.contains("#"))) {
        throw Settings.invalid(setting, "expected a URL with no query or fragment");
      }
      return address;
    } catch (Refusal e) {
      throw Settings.invalid(setting, String.valueOf(e.getMessage()));
    }
  }

  boolean isWeb() {
    return scheme.startsWith("http");
  }

  /** Whether a password sent here would cross a network unencrypted. */
  boolean isExposed() {
    return scheme.equals("http")
        && !authority.matches("(localhost|127(\\.\\d+){3}|\\[::1])(:\\d+)?");
  }

  /** The segments, without the empty one after a closing slash. */
  List<String> folders() {
    int size = segments.size();
    return size > 0 && segments.get(size - 1).isEmpty() ? segments.subList(0, size - 1) : segments;
  }

  /** Compares whole segments, so {@code /in} does not cover {@code /internal}. */
  boolean covers(Address other) {
    List<String> folders = folders();
    return scheme.equals(other.scheme)
        && authority.equals(other.authority)
        && other.segments.size() >= folders.size()
        && other.segments.subList(0, folders.size()).equals(folders);
  }

  Path file() {
    return new File(URI.create(text)).toPath();
  }

  private static String host(URI uri, int defaultPort) throws Refusal {
    if (uri.getHost() == null || uri.getRawUserInfo() != null) {
      throw Refusal.permanent("expected a host name, with no user or password before it");
    }
    boolean usual = uri.getPort() < 0 || uri.getPort() == defaultPort;
    return uri.getHost().toLowerCase(Locale.ROOT) + (usual ? "" : ":" + uri.getPort());
  }

  private static String noHost(URI uri) throws Refusal {
    if (uri.isOpaque()
        || uri.getRawAuthority() != null
        || uri.getRawQuery() != null
        || uri.getRawFragment() != null) {
      throw Refusal.permanent(
          "expected file:/absolute/path, with no host, and with ? and # percent-encoded");
    }
    return "";
  }

  private static List<String> segments(@Nullable String path, UnaryOperator<String> decode)
      throws Refusal {
    if (path == null || path.isEmpty()) {
      return List.of();
    }
    List<String> segments = Stream.of(path.substring(1).split("/", -1)).map(decode).toList();
    for (String segment : segments) {
      if (DOTS.matcher(segment).matches() || SEPARATOR.matcher(segment).find()) {
        throw Refusal.permanent(
            "expected a plain path, found a dot segment or a disguised separator");
      }
    }
    return segments;
  }
}
