package io.afterword.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URLDecoder;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** The parameters of one API request, from its query string and its JSON body. */
final class Request {
  static final int MAX_BYTES = 64 * 1024;

  private final Map<String, List<String>> values = new HashMap<>();

  /** An unknown parameter is refused: a misspelt filter must not widen what is acted on. */
  Request(HttpExchange exchange, Set<String> known) throws IOException {
    String query = exchange.getRequestURI().getRawQuery();
    byte[] body = exchange.getRequestBody().readNBytes(MAX_BYTES + 1);
    if (body.length > MAX_BYTES || (query != null && query.length() > MAX_BYTES)) {
      throw new Refusal(413, "Request: expected at most " + MAX_BYTES + " bytes, found more");
    }
    if (query != null) {
      Pattern.compile("&").splitAsStream(query).filter(p -> !p.isEmpty()).forEach(this::addPair);
    }
    if (body.length > 0) {
      parse(body).forEachEntry(this::addMember);
    }
    for (String name : values.keySet()) {
      if (!known.contains(name)) {
        throw new Refusal(
            400, "Parameters: expected some of " + new TreeSet<>(known) + ", found " + name);
      }
    }
  }

  boolean has(String name) {
    return values.containsKey(name);
  }

  List<String> texts(String name) {
    return values.getOrDefault(name, List.of());
  }

  Optional<String> optional(String name) {
    if (has(name) && texts(name).size() != 1) {
      throw invalid(name, "one value", "a list");
    }
    return texts(name).stream().findFirst();
  }

  String text(String name) {
    return optional(name).orElseThrow(() -> invalid(name, "a value", "none"));
  }

  boolean flag(String name) {
    return read(name, "true or false", Map.of("true", true, "false", false)::get).orElse(false);
  }

  long number(String name, long least, long most, long otherwise) {
    String expected = "a whole number from " + least + " to " + most;
    long number = read(name, expected, Long::parseLong).orElse(otherwise);
    if (number < least || number > most) {
      throw invalid(name, expected, has(name) ? text(name) : "none");
    }
    return number;
  }

  Optional<Instant> time(String name) {
    return read(
        name,
        "a time such as 2030-01-31T08:00:00Z",
        text -> OffsetDateTime.parse(text).toInstant());
  }

  <E extends Enum<E>> Optional<E> constant(String name, Class<E> type) {
    Map<String, E> byWord = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    List<E> constants = List.of(type.getEnumConstants());
    constants.forEach(constant -> byWord.put(constant.name(), constant));
    return read(name, "one of " + constants.stream().map(Words::of).toList(), byWord::get);
  }

  /** The parser shows a bad value by throwing or by returning null. */
  private <T> Optional<T> read(String name, String expected, Function<String, T> parser) {
    try {
      return optional(name)
          .map(
              text ->
                  Optional.of(text).map(parser).orElseThrow(() -> invalid(name, expected, text)));
    } catch (NumberFormatException | DateTimeParseException e) {
      throw invalid(name, expected, text(name));
    }
  }

  private void addPair(String pair) {
    String[] parts = pair.split("=", 2);
    add(
        URLDecoder.decode(parts[0], UTF_8),
        List.of(parts.length == 1 ? "" : URLDecoder.decode(parts[1], UTF_8)));
  }

  private void addMember(String name, JsonNode value) {
    List<JsonNode> items = value.isArray() ? value.valueStream().toList() : List.of(value);
    if (items.stream().anyMatch(item -> item.isContainer() || item.isNull())) {
      throw invalid(name, "text, a number, true or false", "null or a nested value");
    }
    add(name, items.stream().map(JsonNode::asString).toList());
  }

  private void add(String name, List<String> texts) {
    if (values.put(name, texts) != null) {
      throw invalid(name, "it once", "it twice");
    }
  }

  private static JsonNode parse(byte[] body) {
    try {
      JsonNode json = Json.MAPPER.readTree(body);
      if (!json.isObject()) {
        throw invalid("Body", "a JSON object", "another value");
      }
      return json;
    } catch (JacksonException e) {
      throw invalid("Body", "a JSON object", "a fault: " + e.getOriginalMessage());
    }
  }

  static Refusal invalid(String name, String expected, String found) {
    return new Refusal(400, name + ": expected " + expected + ", found " + found);
  }
}
