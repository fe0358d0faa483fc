package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.afterword.Change;
import io.afterword.Row;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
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
    Url url,
    Map<String, Template> headers,
    Supplier<Map<String, String>> callHeaders,
    Body body,
    List<Signer> signers,
    boolean gzip) {
  Request render(List<Change<Row>> changes) {
    Change<Row> first = changes.get(0);
    String id = changes.size() == 1 ? first.id() : batchId(changes);
    byte[] content = body.render(changes);
    Map<String, String> sent = new LinkedHashMap<>();
    for (Map.Entry<String, String> header : callHeaders.get().entrySet()) {
      String name = Request.headerName("call-headers", header.getKey());
      sent.put(name, Request.headerValue("call-headers", header.getValue()));
    }
    sent.put("idempotency-key", id);
    String contentType = body.contentType();
    if (contentType != null) {
      sent.put("content-type", contentType);
    }
    headers.forEach(
        (name, value) -> sent.put(name, value.render(first, Escaping::headerValue).strip()));
    if (!signers.isEmpty()) {
      sent.putAll(Signer.headers(signers, id, Instant.now(), content));
    }
    if (gzip && content.length > 0) {
      sent.put("content-encoding", "gzip");
      content = compress(content);
    }
    return new Request(method, url, url.target(first), sent, content);
  }

  Stream<Template> templates() {
    return Stream.of(url.templates(), headers.values().stream(), body.templates())
        .flatMap(templates -> templates);
  }

  /** The same for the same changes in the same order, so a stored reply lines up with them. */
  private static String batchId(List<Change<Row>> changes) {
    String ids = changes.stream().map(Change::id).collect(joining(","));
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
