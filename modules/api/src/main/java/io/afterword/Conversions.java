package io.afterword;

import java.lang.invoke.MethodType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Year;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns a row's values into the types that fields have. Whole numbers never lose digits. */
final class Conversions {
  private static final Map<Class<?>, Map<Class<?>, Function<Object, Object>>> BY_TARGET =
      new HashMap<>();
  private static final ClassValue<Class<?>> BOXED =
      new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> type) {
          return MethodType.methodType(type).wrap().returnType();
        }
      };

  static {
    for (Class<? extends Number> number :
        List.of(Long.class, Integer.class, BigInteger.class, BigDecimal.class)) {
      add(number, Long.class, n -> decimal(n).longValueExact());
      add(number, Integer.class, n -> decimal(n).intValueExact());
      add(number, Short.class, n -> decimal(n).shortValueExact());
      add(number, Byte.class, n -> decimal(n).byteValueExact());
      add(number, BigInteger.class, n -> decimal(n).toBigIntegerExact());
      add(number, BigDecimal.class, Conversions::decimal);
      add(number, Boolean.class, n -> decimal(n).signum() != 0);
      add(number, Double.class, Number::doubleValue);
      add(number, Float.class, Number::floatValue);
      add(number, String.class, n -> decimal(n).toPlainString());
    }
    add(Long.class, Year.class, n -> Year.of(Math.toIntExact(n)));
    add(Float.class, Double.class, Float::doubleValue);
    add(Float.class, BigDecimal.class, n -> new BigDecimal(n.toString()));
    add(Double.class, Float.class, Double::floatValue);
    add(Double.class, BigDecimal.class, BigDecimal::valueOf);
    add(String.class, UUID.class, UUID::fromString);
    add(String.class, Character.class, Conversions::character);
    add(String.class, Duration.class, Conversions::duration);
    add(byte[].class, UUID.class, Conversions::uuid);
    add(float[].class, double[].class, Conversions::doubles);
    add(float[].class, byte[].class, Conversions::bytes);
    add(byte[].class, float[].class, Conversions::floats);
    add(LocalTime.class, Duration.class, time -> Duration.ofNanos(time.toNanoOfDay()));
    add(Instant.class, OffsetDateTime.class, time -> time.atOffset(ZoneOffset.UTC));
    add(Instant.class, ZonedDateTime.class, time -> time.atZone(ZoneOffset.UTC));
    add(Instant.class, String.class, Instant::toString);
    add(LocalDate.class, String.class, LocalDate::toString);
    add(LocalTime.class, String.class, DateTimeFormatter.ISO_LOCAL_TIME::format);
    add(LocalDateTime.class, String.class, DateTimeFormatter.ISO_LOCAL_DATE_TIME::format);
  }

  private Conversions() {}

  static boolean exists(Class<?> from, Class<?> to) {
    return BOXED.get(to).isAssignableFrom(from) || find(from, to) != null;
  }

  static Object convert(Object value, Class<?> to) {
    if (BOXED.get(to).isInstance(value)) {
      return value;
    }
    Function<Object, Object> conversion = find(value.getClass(), to);
    if (conversion == null) {
      throw new IllegalArgumentException("no conversion");
    }
    return conversion.apply(value);
  }

  private static @Nullable Function<Object, Object> find(Class<?> from, Class<?> to) {
    if (to.isEnum() && from == String.class) {
      return name -> constant(to, (String) name);
    }
    return BY_TARGET.getOrDefault(BOXED.get(to), Map.of()).get(from);
  }

  private static <F, T> void add(Class<F> from, Class<T> to, Function<F, T> conversion) {
    BY_TARGET
        .computeIfAbsent(to, type -> new HashMap<>())
        .put(from, value -> conversion.apply(from.cast(value)));
  }

  /** Prefers the exact name; ENUM columns are commonly in lower case and constants in upper. */
  private static Object constant(Class<?> type, String name) {
    return Arrays.stream(type.getEnumConstants())
        .filter(constant -> ((Enum<?>) constant).name().equalsIgnoreCase(name))
        .max(Comparator.comparing(constant -> ((Enum<?>) constant).name().equals(name)))
        .orElseThrow(() -> new IllegalArgumentException("no such constant"));
  }

  private static BigDecimal decimal(Number number) {
    if (number instanceof BigDecimal decimal) {
      return decimal;
    }
    return number instanceof BigInteger big
        ? new BigDecimal(big)
        : BigDecimal.valueOf(number.longValue());
  }

  private static Character character(String text) {
    if (text.length() != 1) {
      throw new IllegalArgumentException("not one character");
    }
    return text.charAt(0);
  }

  private static Duration duration(String time) {
    return Duration.parse(time.replaceFirst("^(-?)(\\d+):(\\d+):([\\d.]+)$", "$1PT$2H$3M$4S"));
  }

  private static double[] doubles(float[] vector) {
    return IntStream.range(0, vector.length).mapToDouble(i -> vector[i]).toArray();
  }

  /** A vector as MariaDB stores it. */
  private static byte[] bytes(float[] vector) {
    ByteBuffer bytes = ByteBuffer.allocate(vector.length * Float.BYTES);
    bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(vector);
    return bytes.array();
  }

  private static float[] floats(byte[] bytes) {
    if (bytes.length % Float.BYTES != 0) {
      throw new IllegalArgumentException("not a whole number of floats");
    }
    float[] vector = new float[bytes.length / Float.BYTES];
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(vector);
    return vector;
  }

  private static UUID uuid(byte[] bytes) {
    if (bytes.length != 16) {
      throw new IllegalArgumentException("not 16 bytes");
    }
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    return new UUID(buffer.getLong(), buffer.getLong());
  }
}
