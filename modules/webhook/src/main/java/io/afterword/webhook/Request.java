package io.afterword.webhook;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** A request that is ready to send. Header names are in lower case. */
record Request(String method, Url url, String target, Map<String, String> headers, byte[] body) {
  static final Set<String> METHODS_WITH_BODY = Set.of("POST", "PUT", "PATCH");

  private static final Pattern TOKEN = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");
  private static final Set<String> RESERVED =
      Set.of("host", "connection", "content-length", "transfer-encoding", "upgrade", "expect");

  Request withHeader(String name, String value) {
    Map<String, String> more = new LinkedHashMap<>(headers);
    more.put(name, value);
    return new Request(method, url, target, more, body);
  }

  /** What its {@code Authorization} header holds after the scheme. */
  Optional<String> credential() {
    return Optional.ofNullable(headers.get(Credentials.HEADER))
        .map(value -> value.replaceFirst("^\\S+ ", ""));
  }

  /** The name in lower case, if a user may set that header. */
  static String headerName(String setting, String name) {
    String lower = token(setting, name);
    if (RESERVED.contains(lower)) {
      throw new InvalidSettingException(setting, "the client sets " + lower + " itself");
    }
    return lower;
  }

  /** Any header's name, in lower case. */
  static String token(String setting, String name) {
    if (!TOKEN.matcher(name).matches()) {
      throw new InvalidSettingException(
          setting, "expected a header's name of letters, digits and hyphens");
    }
    return name.toLowerCase(Locale.ROOT);
  }

  /** The value without the line end that a secret's file tends to add, if a header can hold it. */
  static String headerValue(String setting, String value) {
    String stripped = value.strip();
    if (!stripped.chars().allMatch(Escaping::printable)) {
      throw new InvalidSettingException(setting, "expected one line of printable ASCII");
    }
    return stripped;
  }

  @Override
  public String toString() {
    return method + " " + url;
  }
}
