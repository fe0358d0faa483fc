package io.afterword.core.internal.mapping;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.schema.Vectors;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.YearMonth;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;

/** The simple values that can be stored as text and read back exactly. */
final class ScalarText {
  private static final Map<Class<?>, Function<String, ?>> READERS =
      Map.ofEntries(
          reader(String.class, text -> text),
          reader(Character.class, text -> text.charAt(0)),
          reader(Boolean.class, ScalarText::truth),
          reader(Byte.class, Byte::valueOf),
          reader(Short.class, Short::valueOf),
          reader(Integer.class, Integer::valueOf),
          reader(Long.class, Long::valueOf),
          reader(Float.class, Float::valueOf),
          reader(Double.class, Double::valueOf),
          reader(BigInteger.class, BigInteger::new),
          reader(BigDecimal.class, BigDecimal::new),
          reader(UUID.class, UUID::fromString),
          reader(URI.class, URI::create),
          reader(Instant.class, Instant::parse),
          reader(Duration.class, Duration::parse),
          reader(Period.class, Period::parse),
          reader(YearMonth.class, YearMonth::parse),
          reader(LocalDate.class, LocalDate::parse),
          reader(LocalTime.class, LocalTime::parse),
          reader(LocalDateTime.class, LocalDateTime::parse),
          reader(OffsetTime.class, OffsetTime::parse),
          reader(OffsetDateTime.class, OffsetDateTime::parse),
          reader(ZonedDateTime.class, ZonedDateTime::parse),
          reader(byte[].class, text -> Base64.getDecoder().decode(text)),
          reader(float[].class, text -> Vectors.floats(Base64.getDecoder().decode(text))));

  private ScalarText() {}

  static boolean supports(Class<?> type) {
    return type.isEnum() || READERS.containsKey(type);
  }

  /** The supported type of this simple name. */
  static Class<?> named(String name) {
    return READERS.keySet().stream()
        .filter(type -> type.getSimpleName().equals(name))
        .findAny()
        .orElseThrow();
  }

  static String write(Object value) {
    if (value instanceof float[] vector) {
      return write(Vectors.bytes(vector));
    } else if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    }
    return value instanceof Enum<?> constant ? constant.name() : value.toString();
  }

  /** Throws a {@link RuntimeException} if the text is no such value. */
  static Object read(Class<?> type, String text) {
    if (type.isEnum()) {
      return Arrays.stream(type.getEnumConstants())
          .filter(constant -> write(constant).equals(text))
          .findAny()
          .orElseThrow();
    }
    return requireNonNull(READERS.get(type)).apply(text);
  }

  private static Boolean truth(String text) {
    return requireNonNull(Map.of("true", true, "false", false).get(text));
  }

  private static <T> Map.Entry<Class<?>, Function<String, ?>> reader(
      Class<T> type, Function<String, T> reader) {
    return Map.entry(type, reader);
  }
}
