package io.afterword.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.MessageDigest;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides who may ask. The Host check stops a foreign site that points its own name at this
 * address, and the Origin check stops one that has a visitor's browser send the request.
 *
 * @param hosts lower-case names, some with a port, besides loopback's and the address that a
 *     request arrived at
 */
record Guard(Set<String> hosts, @Nullable Supplier<String> token) {
  private static final Logger LOG = LoggerFactory.getLogger(Guard.class);
  private static final Pattern AUTHORITY =
      Pattern.compile("([a-z0-9._-]+|\\[[0-9a-f.]*:[0-9a-f:.]+])(?::\\d{1,5})?");
  private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "[::1]");
  private static final String BEARER = "Bearer ";

  static boolean isHost(String name) {
    return name.equals(hostOf(name));
  }

  static boolean isAuthority(String name) {
    return AUTHORITY.matcher(name).matches();
  }

  void checkSite(HttpExchange exchange) {
    List<String> named = exchange.getRequestHeaders().getOrDefault("Host", List.of());
    String authority = named.size() == 1 ? named.get(0).toLowerCase(Locale.ROOT) : "";
    if (!isOurs(hostOf(authority), exchange.getLocalAddress().getAddress())) {
      throw new Refusal(
          403,
          "Host: expected this server's address, found another name; if it is yours, add it to the dashboard's allowed hosts");
    }
    for (String origin : exchange.getRequestHeaders().getOrDefault("Origin", List.of())) {
      String site = origin.toLowerCase(Locale.ROOT).replaceFirst("^https?://", "");
      // A proxy may rewrite Host, and leaves Origin as the browser sent it.
      if (!site.equals(authority) && !(hosts.contains(site) && !LOOPBACK.contains(site))) {
        throw new Refusal(403, "Origin: expected the dashboard's own page, found another site");
      }
    }
  }

  boolean isTrusted(HttpExchange exchange) {
    String given = exchange.getRequestHeaders().getFirst("Authorization");
    if (token == null || given == null) {
      return token == null;
    }
    byte[] expected = currentToken(token).getBytes(UTF_8);
    return expected.length > 0
        && given.regionMatches(true, 0, BEARER, 0, BEARER.length())
        && MessageDigest.isEqual(
            given.substring(BEARER.length()).strip().getBytes(UTF_8), expected);
  }

  /** While there is none, nobody is trusted, and the health checks still answer. */
  private static String currentToken(Supplier<String> token) {
    try {
      return token.get().strip();
    } catch (RuntimeException e) {
      LOG.warn("A request is refused, since there is no token to compare with: {}", e.getMessage());
      return "";
    }
  }

  private boolean isOurs(String host, InetAddress local) {
    try {
      // Brackets mark an IPv6 literal, which is parsed and never looked up.
      return LOOPBACK.contains(host)
          || hosts.stream().map(Guard::hostOf).anyMatch(host::equals)
          || host.equals(local.getHostAddress())
          || (host.startsWith("[") && InetAddress.getByName(host).equals(local));
    } catch (UnknownHostException e) {
      return false;
    }
  }

  private static String hostOf(String authority) {
    Matcher matcher = AUTHORITY.matcher(authority);
    return matcher.matches() ? matcher.group(1) : "?";
  }
}
