package io.afterword.dashboard;

import io.afterword.Row;
import io.afterword.core.spi.shared.Texts;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/**
 * The API's encoding. Durations are milliseconds. A row's values are text, since JavaScript would
 * round a BIGINT or a DECIMAL.
 */
final class Json {
  private static final int MAX_VALUE = 2000;

  static final JsonMapper MAPPER =
      JsonMapper.builder()
          .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .addModule(
              new SimpleModule()
                  .addSerializer(Row.class, as(Json::texts))
                  .addSerializer(Duration.class, as(Duration::toMillis)))
          .build();

  private Json() {}

  private static Map<String, @Nullable String> texts(Row row) {
    Map<String, @Nullable String> texts = new LinkedHashMap<>();
    row.toMap().forEach((column, value) -> texts.put(column, value == null ? null : text(value)));
    return texts;
  }

  private static String text(Object value) {
    if (value instanceof float[] vector) {
      return text(Arrays.toString(vector));
    }
    String text =
        value instanceof byte[] bytes
            ? "0x" + HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, MAX_VALUE))
            : value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
    return text.length() <= MAX_VALUE ? text : Texts.cut(text, MAX_VALUE) + "…";
  }

  private static <T> ValueSerializer<T> as(Function<T, Object> conversion) {
    return new ValueSerializer<>() {
      @Override
      public void serialize(T value, JsonGenerator json, SerializationContext context) {
        context.writeValue(json, conversion.apply(value));
      }
    };
  }
}
