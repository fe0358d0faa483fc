package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** How values look in JSON and in text, on the way out and back. */
final class Json {
  static final JsonMapper MAPPER =
      JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  /** Past any column's range; {@code 1e999999999} must not be spelled out for the database. */
  private static final int MAX_SCALE = 1_000;

  private static final int MAX_DECIMAL_SCALE = 38;

  private Json() {}

  static byte[] bytes(Consumer<JsonGenerator> content) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    try (JsonGenerator out = MAPPER.createGenerator(bytes)) {
      content.accept(out);
    }
    return bytes.toByteArray();
  }

  /** Writes one of the values that a {@link Row} holds. */
  static void write(JsonGenerator out, @Nullable Object value) {
    if (value == null) {
      out.writeNull();
    } else if (value instanceof Boolean flag) {
      out.writeBoolean(flag);
    } else if (value instanceof JsonNode node) {
      writeTree(out, node);
    } else if (value instanceof float[]) {
      out.writePOJO(value);
    } else if (value instanceof BigDecimal
        || (value instanceof Number number && Double.isFinite(number.doubleValue()))) {
      out.writeNumber(text(value));
    } else {
      out.writeString(text(value));
    }
  }

  /** Jackson would give a small decimal an exponent, as in 1.00E-8. */
  private static void writeTree(JsonGenerator out, JsonNode node) {
    if (node.isObject()) {
      out.writeStartObject();
      node.forEachEntry((name, member) -> writeTree(out.writeName(name), member));
      out.writeEndObject();
    } else if (node.isArray()) {
      out.writeStartArray();
      node.forEach(element -> writeTree(out, element));
      out.writeEndArray();
    } else if (node.isBigDecimal()) {
      BigDecimal number = node.decimalValue();
      boolean plain = number.scale() >= 0 && number.scale() <= MAX_DECIMAL_SCALE;
      out.writeNumber(plain ? number.toPlainString() : number.toString());
    } else {
      out.writePOJO(node);
    }
  }

  /** A row's value as text; NULL is empty. */
  static String text(@Nullable Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    } else if (value instanceof Number number && hasNeedlessExponent(number)) {
      return new BigDecimal(number.toString()).stripTrailingZeros().toPlainString();
    } else if (value instanceof JsonNode node) {
      return new String(bytes(out -> writeTree(out, node)), UTF_8);
    } else if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    } else if (value instanceof float[] vector) {
      return MAPPER.writeValueAsString(vector);
    } else if (value instanceof LocalTime time) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    } else if (value instanceof LocalDateTime time) {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
    }
    return Objects.toString(value, "");
  }

  /** Java prints 0.0001 as 1.0E-4, which many services cannot read from a URL. */
  private static boolean hasNeedlessExponent(Number number) {
    double size = Math.abs(number.doubleValue());
    return (size >= 1e-20 && size < 1e-3) || (size >= 1e7 && size < 1e21);
  }

  /** The value at a pointer: null, String, Boolean, Long or BigDecimal. Containers are text. */
  static @Nullable Object value(JsonNode node, Object at) {
    if (node.isNull()) {
      return null;
    } else if (node.isBoolean()) {
      return node.booleanValue();
    } else if (node.isIntegralNumber() && node.canConvertToLong()) {
      return node.longValue();
    } else if (node.isNumber()) {
      BigDecimal number = node.decimalValue();
      if (number.scale() > MAX_SCALE || number.scale() < -MAX_SCALE) {
        throw EarlyOutcome.fail(
            "The reply's number at \"" + at + "\" is out of any column's range");
      }
      return number;
    }
    String text = node.isString() ? node.stringValue() : MAPPER.writeValueAsString(node);
    if (text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw EarlyOutcome.fail("The reply's text at \"" + at + "\" is not valid Unicode");
    }
    return text;
  }

  /** The document, or a missing node if this text is not one. */
  static JsonNode parseOrMissing(String text) {
    try {
      return MAPPER.readTree(text.getBytes(UTF_8));
    } catch (JacksonException | NumberFormatException notJson) {
      return MAPPER.missingNode();
    }
  }

  static JsonPointer pointer(String setting, String text) {
    if (!text.isEmpty() && !text.startsWith("/")) {
      throw new InvalidSettingException(
          setting,
          "expected a JSON Pointer, which starts with a slash (/location/lat), found \"%s\""
              .formatted(text));
    }
    return JsonPointer.compile(text);
  }
}
