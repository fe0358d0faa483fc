package io.afterword.webhook;

import java.util.Collection;
import java.util.Comparator;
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
          "(?i)(?:key|token|secret|passw(?:or)?d|pwd|auth|signature|credentials?|sig)\\w{0,30}(?:\"\\s{0,9}:\\s{0,9}\"|=[\"']?|(?:\\s[^<>]{0,500})?>)([^\"'&<\\s]+)");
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
                        .anyMatch(fixed -> forms(fixed).anyMatch(form -> form.contains(value))))
        .forEach(secrets::add);
  }

  String hide(String text) {
    List<String> longestFirst =
        Stream.concat(
                secrets.stream(),
                endpoints.stream().flatMap(endpoint -> endpoint.credentials().get()))
            .map(TrialMask::withoutOrigin)
            .flatMap(TrialMask::forms)
            .filter(form -> !form.isEmpty())
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList();
    String hidden = text;
    for (String secret : longestFirst) {
      hidden = hidden.replace(secret, MASK);
    }
    return hidden;
  }

  /** Of a URL, the origin is no secret. */
  private static String withoutOrigin(String text) {
    return text.replaceFirst("^(?i)https?://[^/?]*/?", "");
  }

  private static Stream<String> forms(String text) {
    return Stream.of(
        text,
        Escaping.component(text),
        Escaping.typedUrl(text),
        Escaping.json(text),
        Escaping.xml(text.replaceAll("[\\p{Cc}&&[^\t\n\r]]", "")));
  }
}
