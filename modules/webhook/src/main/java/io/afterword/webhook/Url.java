package io.afterword.webhook;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A fixed server, and templates for what to ask of it. Prints as its origin, which is no secret.
 */
record Url(boolean tls, String host, int port, Template path, Template query) {
  // Not java.net.URI, which refuses placeholders, and the underscores in containers' names.
  private static final Pattern SHAPE =
      Pattern.compile(
          "(?is)http(s)?://([\\w.-]+|\\[[\\da-f:.]+])(?::(\\d{1,5}))?(/[^?#]*)?(\\?[^#]*)?");

  static Url parse(String setting, String text) {
    Matcher url = SHAPE.matcher(text.strip());
    if (!url.matches()) {
      throw new InvalidSettingException(setting, problem(text.strip()));
    }
    boolean tls = url.group(1) != null;
    int port = Integer.parseInt(requireNonNullElse(url.group(3), tls ? "443" : "80"));
    if (port < 1 || port > 65_535) {
      throw new InvalidSettingException(setting, "expected a port from 1 to 65535, found " + port);
    }
    return new Url(
        tls,
        url.group(2),
        port,
        Template.of(setting, requireNonNullElse(url.group(4), "/")).mapLiterals(Escaping::typedUrl),
        Template.of(setting, requireNonNullElse(url.group(5), "")).mapLiterals(Escaping::typedUrl));
  }

  /** A URL that is the same for every row. */
  static Url fixed(String setting, String text) {
    Url url = parse(setting, text);
    if (url.templates().anyMatch(template -> !template.placeholders().isEmpty())) {
      throw new InvalidSettingException(setting, "expected a URL with no placeholders");
    }
    return url;
  }

  Stream<Template> templates() {
    return Stream.of(path, query);
  }

  String target(TemplateValues values, boolean omitNulls) {
    return path.render(values, Url::segment)
        + (omitNulls ? queryWithoutNulls(values) : query.render(values, Escaping::component));
  }

  /** A NUL marks each NULL; in a value or a literal it would have been percent-encoded. */
  private String queryWithoutNulls(TemplateValues values) {
    String marked =
        query.join(
            i -> {
              Object value = query.placeholders().get(i).value(values);
              return value == null ? "\0" : Escaping.component(Json.text(value));
            });
    String kept =
        Stream.of(marked.replaceFirst("^\\?", "").split("&", -1))
            .filter(parameter -> !parameter.matches("[^=]*=\0"))
            .collect(joining("&"))
            .replace("\0", "");
    return kept.isEmpty() ? "" : "?" + kept;
  }

  String fixedTarget() {
    return path.literals().get(0) + query.literals().get(0);
  }

  @Override
  public String toString() {
    return (tls ? "https://" : "http://") + host + (port == (tls ? 443 : 80) ? "" : ":" + port);
  }

  /** Servers resolve these values, encoded or not, to another resource than the one meant. */
  private static String segment(String value) {
    if (value.isEmpty() || value.equals(".") || value.equals("..")) {
      throw EarlyOutcome.fail("A value for the URL's path is NULL, empty, \".\" or \"..\"");
    }
    return Escaping.component(value);
  }

  private static String problem(String url) {
    String authority = url.replaceFirst("(?is)^https?://([^/?#]*).*", "$1");
    if (authority.equals(url)) {
      return "expected a URL that starts with http:// or https://";
    } else if (authority.contains("{{")) {
      return "a placeholder cannot be part of the host or port; put it in the path or query";
    } else if (authority.contains("@")) {
      return "found credentials in the URL; give them in their own setting";
    } else if (url.contains("#")) {
      return "found a # in the URL, which would not be sent; write it as %23";
    }
    return "expected a host name or address, and an optional port, after the scheme";
  }
}
