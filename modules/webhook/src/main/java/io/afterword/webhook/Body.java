package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.afterword.Change;
import io.afterword.Row;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** Builds a request's content: from one change, or from all of a batch. */
interface Body {
  String JSON = "application/json";
  String FORM = "application/x-www-form-urlencoded";

  /** Null if there is no content. */
  default @Nullable String contentType() {
    return JSON;
  }

  byte[] render(List<TemplateValues> changes);

  default Stream<Template> templates() {
    return Stream.empty();
  }

  /** The fixed text in which a credential could stand. */
  default Stream<Template> fixedValues() {
    return templates();
  }

  record Empty() implements Body {
    @Override
    public @Nullable String contentType() {
      return null;
    }

    @Override
    public byte[] render(List<TemplateValues> changes) {
      return new byte[0];
    }
  }

  record Form(List<Map.Entry<String, Template>> fields, boolean omitNulls) implements Body {
    @Override
    public String contentType() {
      return FORM;
    }

    @Override
    public byte[] render(List<TemplateValues> changes) {
      return encode(
          fields.stream()
              .filter(f -> !omitNulls || !f.getValue().isNull(changes.get(0)))
              .map(f -> Map.entry(f.getKey(), f.getValue().render(changes.get(0), text -> text))));
    }

    @Override
    public Stream<Template> templates() {
      return fields.stream().map(Map.Entry::getValue);
    }

    static byte[] encode(Stream<Map.Entry<String, String>> fields) {
      return fields
          .map(f -> Escaping.component(f.getKey()) + "=" + Escaping.component(f.getValue()))
          .collect(joining("&"))
          .getBytes(UTF_8);
    }
  }

  /** The default: the whole change, or an array of them. */
  record Envelope(boolean batch, boolean omitNulls) implements Body {

    @Override
    public byte[] render(List<TemplateValues> changes) {
      return Json.bytes(
          out -> {
            if (batch) {
              out.writeStartArray();
              changes.forEach(change -> write(out, change));
              out.writeEndArray();
            } else {
              write(out, changes.get(0));
            }
          });
    }

    private void write(JsonGenerator out, TemplateValues values) {
      Change<Row> change = values.change();
      out.writeStartObject();
      out.writeStringProperty("id", values.id());
      out.writeStringProperty("trigger", change.trigger());
      out.writeStringProperty("table", change.table());
      out.writeStringProperty("operation", change.operation().name());
      write(out, "key", capturedKey(change));
      write(out, "old", Placeholder.Image.OLD.of(change));
      write(out, "new", Placeholder.Image.NEW.of(change));
      if (change.incomplete()) {
        out.writeBooleanProperty("incomplete", true);
      }
      out.writeEndObject();
    }

    /** {@link Change#key} follows a row that gets another key, and a repeat must not. */
    private static Row capturedKey(Change<Row> change) {
      Map<String, @Nullable Object> key = change.key().toMap();
      key.replaceAll((column, now) -> change.row().has(column) ? change.row().get(column) : now);
      return Row.of(key);
    }

    private void write(JsonGenerator out, String name, @Nullable Row row) {
      if (row == null && omitNulls) {
        return;
      }
      out.writeName(name);
      if (row == null) {
        out.writeNull();
        return;
      }
      out.writeStartObject();
      row.toMap()
          .forEach(
              (column, value) -> {
                if (value != null || !omitNulls) {
                  Json.write(out.writeName(column), value);
                }
              });
      out.writeEndObject();
    }
  }
}
