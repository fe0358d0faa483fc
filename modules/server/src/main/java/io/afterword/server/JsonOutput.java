package io.afterword.server;

import io.afterword.Row;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** Results for scripts: the operations' own records, with durations in seconds. */
final class JsonOutput {
  private static final JsonMapper MAPPER =
      JsonMapper.builder()
          .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
          .enable(DateTimeFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .addModule(new SimpleModule().addSerializer(Row.class, new RowAsObject()))
          .build();

  private JsonOutput() {}

  static String of(Object result) {
    return MAPPER.writeValueAsString(result);
  }

  private static final class RowAsObject extends ValueSerializer<Row> {
    @Override
    public void serialize(Row row, JsonGenerator json, SerializationContext context) {
      context.writeValue(json, row.toMap());
    }
  }
}
