package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.internal.ContentType;
import java.io.UnsupportedEncodingException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.JsonNode;

/** What a server answered. A body over the limit was not read, and is null. */
record Reply(
    int status,
    @Nullable String retryAfter,
    @Nullable String contentType,
    byte @Nullable [] body,
    int limit) {
  private static final Duration LONGEST_PAUSE = Duration.ofDays(1);

  boolean succeeded() {
    return status / 100 == 2;
  }

  /** The document. "204 No Content" is one in which every pointer is missing. */
  JsonNode json() {
    if (body == null) {
      throw EarlyOutcome.fail("The reply is larger than max-reply-size, " + limit + " bytes");
    }
    JsonNode document;
    try {
      document = parse(body);
    } catch (UnsupportedEncodingException e) {
      throw EarlyOutcome.fail("The reply's " + e.getMessage());
    } catch (StreamConstraintsException | NumberFormatException e) {
      throw EarlyOutcome.fail("The reply's JSON is nested too deeply or has too long a token");
    } catch (JacksonException e) {
      throw String.valueOf(e.getOriginalMessage()).startsWith("Invalid UTF-8")
          ? undecodable(UTF_8)
          : EarlyOutcome.fail(
              "The reply is not JSON (HTTP %d, %d bytes)%s"
                  .formatted(status, body.length, place(e.getLocation())));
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

  /** With no declared charset, JSON is UTF-8 or what its byte-order mark says. */
  private JsonNode parse(byte[] bytes) throws UnsupportedEncodingException {
    Charset declared = bytes.length == 0 ? null : ContentType.charset(contentType).orElse(null);
    if (declared == null) {
      return Json.MAPPER.readTree(bytes);
    }
    try {
      String text = declared.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return Json.MAPPER.readTree(text.startsWith("\uFEFF") ? text.substring(1) : text);
    } catch (CharacterCodingException e) {
      throw undecodable(declared);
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
    if (retryAfter == null) {
      return Duration.ZERO;
    }
    double seconds;
    if (retryAfter.matches("\\d+(\\.\\d+)?")) {
      seconds = Double.parseDouble(retryAfter);
    } else {
      try {
        Instant until = DateTimeFormatter.RFC_1123_DATE_TIME.parse(retryAfter, Instant::from);
        seconds = Duration.between(Instant.now(), until).toMillis() / 1000.0;
      } catch (DateTimeException unreadable) {
        return Duration.ZERO;
      }
    }
    return Duration.ofMillis(
        Math.max(0, Math.min((long) (seconds * 1000), LONGEST_PAUSE.toMillis())));
  }
}
