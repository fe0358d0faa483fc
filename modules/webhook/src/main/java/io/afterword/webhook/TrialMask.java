package io.afterword.webhook;

import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Hides a webhook's secrets in the text of a trial. Besides the declared ones, it takes for secrets
 * the fixed text of headers, fixed values whose names suggest one, and long fixed codes.
 */
final class TrialMask {
  private static final String MASK = "***";
  private static final int SHORTEST = 4;
  private static final Pattern OPEN_HEADER =
      Pattern.compile("accept.*|content-.*|user-agent|soapaction|prefer|.*version");
  private static final Pattern NAMED =
      Pattern.compile(
          "(?i)(?:key|token|secret|passw(?:or)?d|pwd|auth|signature|credentials?|sig|app[_-]?(?:id|code)|licen[cs]e|pass(?:phrase|code|\\b)|(?<=[?&])code\\b)\\w{0,30}(?:\"\\s{0,9}:\\s{0,9}\"|=[\"']?|(?:\\s[^<>]{0,500})?>)([^\"'&<\\s]+)");
  private static final Pattern CODE =
      Pattern.compile("[\\w-]*?(?=[A-Za-z]*\\d)[A-Za-z\\d]{16,}[\\w-]*");

  private final List<Endpoint> endpoints;
  private final List<String> fixedTexts;
  private final Set<String> secrets = new HashSet<>();

  TrialMask(List<Endpoint> endpoints, Collection<String> more) {
    this.endpoints = endpoints;
    List<RequestTemplate> requests =
        endpoints.stream().map(endpoint -> endpoint.service().template()).toList();
    fixedTexts =
        requests.stream()
            .flatMap(RequestTemplate::templates)
            .flatMap(template -> template.literals().stream())
            .toList();
    fixedTexts.forEach(
        text -> CODE.matcher(text).results().forEach(code -> secrets.add(code.group())));
    for (RequestTemplate request : requests) {
      request
          .headers()
          .forEach(
              (name, value) -> {
                if (!OPEN_HEADER.matcher(name).matches()) {
                  value
                      .literals()
                      .forEach(
                          text ->
                              secrets.add(
                                  text.strip().replaceFirst("^(?i)(bearer|basic|token)( |$)", "")));
                }
              });
    }
    more.forEach(text -> secrets.add(withoutOrigin(text)));
    secrets.removeIf(text -> text.length() < SHORTEST);
  }

  /** Notes the secrets that only the finished request shows. */
  void learn(Request request, String text) {
    request.credential().ifPresent(secrets::add);
    NAMED
        .matcher(text)
        .results()
        .map(found -> found.group(1))
        .filter(
            value ->
                value.length() >= SHORTEST
                    && fixedTexts.stream()
                        .anyMatch(
                            fixed ->
                                new Unescaped(fixed).text().contains(new Unescaped(value).text())))
        .forEach(secrets::add);
  }

  String hide(String text) {
    Unescaped plain = new Unescaped(text);
    List<String> all =
        Stream.concat(
                secrets.stream(),
                endpoints.stream().flatMap(endpoint -> endpoint.credentials().get()))
            .map(TrialMask::withoutOrigin)
            .filter(secret -> !secret.isEmpty())
            .toList();
    BitSet places = new BitSet();
    for (String secret : all) {
      plain.find(secret, places);
      // What stands before a secret can make its start look like part of an escape.
      for (int at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + 1)) {
        places.set(at, at + secret.length());
      }
    }
    StringBuilder hidden = new StringBuilder();
    int shown = 0;
    for (int at = places.nextSetBit(0); at >= 0; at = places.nextSetBit(shown)) {
      hidden.append(text, shown, at).append(MASK);
      shown = places.nextClearBit(at);
    }
    return hidden.append(text, shown, text.length()).toString();
  }

  /** Of a URL, the origin is no secret. */
  private static String withoutOrigin(String text) {
    return text.replaceFirst("^(?i)https?://[^/?]*/?", "");
  }
}
