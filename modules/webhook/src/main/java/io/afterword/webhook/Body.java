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

  byte[] render(List<Change<Row>> changes);

  default Stream<Template> templates() {
    return Stream.empty();
  }

  record Empty() implements Body {
    @Override
    public @Nullable String contentType() {
      return null;
    }

    @Override
    public byte[] render(List<Change<Row>> changes) {
      return new byte[0];
    }
  }

  record Form(List<Map.Entry<String, Template>> fields) implements Body {
    @Override
    public String contentType() {
      return FORM;
    }

    @Override
    public byte[] render(List<Change<Row>> changes) {
      return encode(
          fields.stream()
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
  record Envelope(boolean batch) implements Body {

    @Override
    public byte[] render(List<Change<Row>> changes) {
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

    private static void write(JsonGenerator out, Change<Row> change) {
      out.writeStartObject();
      out.writeStringProperty("id", change.id());
      out.writeStringProperty("trigger", change.trigger());
      out.writeStringProperty("table", change.table());
      out.writeStringProperty("operation", change.operation().name());
      out.writeNumberProperty("attempt", change.attempt());
      write(out, "key", change.key());
      write(out, "old", Placeholder.Image.OLD.of(change));
      write(out, "new", Placeholder.Image.NEW.of(change));
      if (change.incomplete()) {
        out.writeBooleanProperty("incomplete", true);
      }
      out.writeEndObject();
    }

    private static void write(JsonGenerator out, String name, @Nullable Row row) {
      out.writeName(name);
      if (row == null) {
        out.writeNull();
        return;
      }
      out.writeStartObject();
      row.toMap().forEach((column, value) -> Json.write(out.writeName(column), value));
      out.writeEndObject();
    }
  }
}
