package io.afterword.webhook;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.JsonNode;

/** What a server answered. A body over the limit was not read, and is null. */
record Reply(int status, @Nullable String retryAfter, byte @Nullable [] body, int limit) {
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
      document = Json.MAPPER.readTree(body);
    } catch (StreamConstraintsException | NumberFormatException e) {
      throw EarlyOutcome.fail("The reply's JSON is nested too deeply or has too long a token");
    } catch (JacksonException e) {
      throw EarlyOutcome.fail(
          "The reply is not JSON (HTTP " + status + ", " + body.length + " bytes)");
    }
    if (document.isMissingNode() && status != 204) {
      throw EarlyOutcome.fail("The reply is not JSON (HTTP " + status + ", empty)");
    }
    return document;
  }

  JsonNode jsonOrMissing() {
    return body == null ? Json.MAPPER.missingNode() : Json.parseOrMissing(body);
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
