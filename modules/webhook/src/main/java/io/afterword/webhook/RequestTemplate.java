package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/** Turns a change, or a batch of them, into a request. */
record RequestTemplate(
    String method,
    Supplier<Url> url,
    Map<String, Template> headers,
    Supplier<Map<String, String>> callHeaders,
    Body body,
    List<Supplier<Signer>> signers,
    boolean gzip,
    boolean omitNulls) {

  /** Asks for the call's own headers, which only the thread that calls the handler knows. */
  Map<String, String> askCallHeaders() {
    Map<String, String> asked = new LinkedHashMap<>();
    callHeaders
        .get()
        .forEach(
            (name, value) ->
                asked.put(
                    Request.headerName("call-headers", name),
                    Request.headerValue("call-headers", value)));
    return asked;
  }

  Request render(List<TemplateValues> changes, Map<String, String> callHeaders) {
    TemplateValues first = changes.get(0);
    String id = changes.size() == 1 ? first.id() : batchId(changes);
    byte[] content = body.render(changes);
    Map<String, String> sent = new LinkedHashMap<>(callHeaders);
    sent.put("idempotency-key", id);
    int attempt =
        changes.stream().mapToInt(values -> values.change().attempt()).max().orElseThrow();
    sent.put("afterword-attempt", Integer.toString(attempt));
    String contentType = body.contentType();
    if (contentType != null) {
      sent.put("content-type", contentType);
    }
    headers.forEach(
        (name, value) -> {
          if (!omitNulls || !value.isNull(first)) {
            sent.put(
                name,
                value.join(i -> headerPart(name, value.placeholders().get(i), first)).strip());
          }
        });
    if (!signers.isEmpty()) {
      sent.putAll(
          Signer.headers(signers.stream().map(Supplier::get).toList(), id, Instant.now(), content));
    }
    if (gzip && content.length > 0) {
      sent.put("content-encoding", "gzip");
      content = compress(content);
    }
    Url target = url.get();
    return new Request(method, target, target.target(first, omitNulls), sent, content);
  }

  Stream<Template> templates() {
    return Stream.of(url.get().templates(), headers.values().stream(), body.templates())
        .flatMap(templates -> templates);
  }

  /** A secret that was percent-encoded would be another secret. */
  private static String headerPart(String header, Placeholder placeholder, TemplateValues values) {
    String text = Json.text(placeholder.value(values));
    if (!(placeholder instanceof Placeholder.FromSecret)) {
      return Escaping.headerValue(text);
    } else if (!text.chars().allMatch(Escaping::printable)) {
      throw EarlyOutcome.unavailable(
          "The secret for header " + header + " is not one line of printable ASCII", Duration.ZERO);
    }
    return text;
  }

  /** The same for the same changes in the same order, so a stored reply lines up with them. */
  private static String batchId(List<TemplateValues> changes) {
    String ids = changes.stream().map(TemplateValues::id).collect(joining(","));
    return UUID.nameUUIDFromBytes(ids.getBytes(UTF_8)).toString();
  }

  private static byte[] compress(byte[] content) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
