package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.afterword.internal.ContentType;
import io.afterword.internal.HttpReplies;
import io.vertx.core.MultiMap;
import java.io.UnsupportedEncodingException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.JsonNode;

/** What a server answered. A body over the limit was not read, and is null. */
record Reply(int status, MultiMap headers, byte @Nullable [] body, int limit) {
  boolean succeeded() {
    return status / 100 == 2;
  }

  boolean isEmpty() {
    return body != null && body.length == 0;
  }

  String type() {
    return requireNonNullElse(headers.get("content-type"), "");
  }

  byte[] bytes() {
    if (body == null) {
      throw EarlyOutcome.fail("The reply is larger than max-reply-size, " + limit + " bytes");
    }
    return body;
  }

  /** The one that {@code Content-Type} declares. */
  @Nullable Charset charset() {
    try {
      return isEmpty() ? null : ContentType.charset(headers.get("content-type")).orElse(null);
    } catch (UnsupportedEncodingException e) {
      throw EarlyOutcome.fail("The reply's " + e.getMessage());
    }
  }

  String text() {
    Charset charset = requireNonNullElse(charset(), UTF_8);
    try {
      String text = charset.newDecoder().decode(ByteBuffer.wrap(bytes())).toString();
      return text.startsWith("\uFEFF") ? text.substring(1) : text;
    } catch (CharacterCodingException e) {
      throw undecodable(charset);
    }
  }

  /** The document. With no declared charset, it is UTF-8 or what its byte-order mark says. */
  JsonNode json() {
    byte[] bytes = bytes();
    JsonNode document;
    try {
      document = charset() == null ? Json.MAPPER.readTree(bytes) : Json.MAPPER.readTree(text());
    } catch (StreamConstraintsException | NumberFormatException e) {
      throw EarlyOutcome.fail("The reply's JSON is nested too deeply or has too long a token");
    } catch (JacksonException e) {
      throw String.valueOf(e.getOriginalMessage()).startsWith("Invalid UTF-8")
          ? undecodable(UTF_8)
          : EarlyOutcome.fail(
              "The reply is not JSON (HTTP %d, %d bytes)%s"
                  .formatted(status, bytes.length, place(e.getLocation())));
    }
    if (document.isMissingNode() && status != 204) {
      throw EarlyOutcome.fail("The reply is not JSON (HTTP " + status + ", empty)");
    }
    return document;
  }

  JsonNode jsonOrMissing() {
    try {
      return json();
    } catch (EarlyOutcome unreadable) {
      return Json.MAPPER.missingNode();
    }
  }

  /** The parser's own message would quote the reply. */
  private static String place(@Nullable TokenStreamLocation at) {
    return at == null ? "" : " at line %d, column %d".formatted(at.getLineNr(), at.getColumnNr());
  }

  private static EarlyOutcome undecodable(Charset charset) {
    return EarlyOutcome.fail(
        "The reply is not valid %s; the service must name its charset in Content-Type"
            .formatted(charset));
  }

  /** How long {@code Retry-After} asks us to wait; zero if it does not say. */
  Duration pause() {
    return HttpReplies.pause(headers.get("retry-after"));
  }
}
