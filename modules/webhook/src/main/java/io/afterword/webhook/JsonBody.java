package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.JsonNode;

/**
 * A JSON document whose strings may hold placeholders. It is parsed before any value is put in, so
 * no value can change its structure.
 */
final class JsonBody implements Body {
  private static final String SETTING = "body";
  private static final Pattern WHOLE = Pattern.compile("\\{\\{\\s*(text:|json:)?([^{}]*)}}");

  private final List<Template> templates = new ArrayList<>();
  private final boolean omitNulls;
  private final Part root;

  /** Writes part of the document. Inside a batch's array, the list is that element's change. */
  private interface Part {
    void write(JsonGenerator out, List<TemplateValues> changes);

    /** Whether it is a placeholder alone, whose value is NULL. */
    default boolean isNull(TemplateValues values) {
      return false;
    }
  }

  JsonBody(JsonNode document, boolean batch, boolean omitNulls) {
    this.omitNulls = omitNulls;
    root = compile(document, batch);
    if (batch && varyingStrings() == 0) {
      throw notRepeatable();
    }
  }

  static JsonNode parse(String text) {
    try {
      JsonNode document = Json.MAPPER.readTree(text.getBytes(UTF_8));
      if (document.isMissingNode()) {
        throw new InvalidSettingException(SETTING, "expected JSON, found nothing");
      }
      return document;
    } catch (JacksonException e) {
      String where = e.getLocation() == null ? "" : " at " + e.getLocation().offsetDescription();
      throw new InvalidSettingException(
          SETTING,
          "expected JSON, with placeholders inside quotes (\"{{column}}\"), found an error"
              + where);
    }
  }

  @Override
  public byte[] render(List<TemplateValues> changes) {
    return Json.bytes(out -> root.write(out, changes));
  }

  @Override
  public Stream<Template> templates() {
    return templates.stream();
  }

  /** {@code shared} marks the parts of a batch's document that belong to no single change. */
  private Part compile(JsonNode node, boolean shared) {
    if (node.isObject()) {
      return object(node, shared);
    } else if (node.isArray()) {
      return array(node, shared);
    } else if (node.isString()) {
      long before = varyingStrings();
      Part string = string(node.stringValue());
      if (shared && varyingStrings() > before) {
        throw notRepeatable();
      }
      return string;
    }
    String constant = node.toString();
    return (out, changes) -> out.writeRawValue(constant);
  }

  private Part object(JsonNode node, boolean shared) {
    Map<String, Part> members = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> member : node.properties()) {
      if (member.getKey().contains("{{")) {
        throw new InvalidSettingException(SETTING, "a placeholder cannot be a member's name");
      }
      members.put(member.getKey(), compile(member.getValue(), shared));
    }
    return (out, changes) -> {
      out.writeStartObject();
      members.forEach(
          (name, member) -> {
            if (!omitNulls || !member.isNull(changes.get(0))) {
              member.write(out.writeName(name), changes);
            }
          });
      out.writeEndObject();
    };
  }

  private Part array(JsonNode node, boolean shared) {
    long before = varyingStrings();
    List<Part> elements = node.valueStream().map(element -> compile(element, false)).toList();
    boolean repeated = shared && varyingStrings() > before;
    if (repeated && elements.size() != 1) {
      throw notRepeatable();
    }
    return (out, changes) -> {
      out.writeStartArray();
      if (repeated) {
        changes.forEach(change -> elements.get(0).write(out, List.of(change)));
      } else {
        elements.forEach(element -> element.write(out, changes));
      }
      out.writeEndArray();
    };
  }

  private Part string(String text) {
    Matcher whole = WHOLE.matcher(text);
    boolean alone = whole.matches();
    Template template = Template.of(SETTING, alone ? "{{" + whole.group(2) + "}}" : text);
    templates.add(template);
    if (!alone) {
      return (out, changes) -> out.writeString(template.render(changes.get(0), value -> value));
    }
    return new WholeString(template, requireNonNullElse(whole.group(1), ""), text);
  }

  /** A string that is one placeholder, in one of the forms "", "text:" and "json:". */
  private record WholeString(Template template, String form, String written) implements Part {
    @Override
    public boolean isNull(TemplateValues values) {
      return template.isNull(values);
    }

    @Override
    public void write(JsonGenerator out, List<TemplateValues> changes) {
      Object value = template.placeholders().get(0).value(changes.get(0));
      if (value == null || form.isEmpty()) {
        Json.write(out, value);
      } else if (form.equals("text:")) {
        out.writeString(Json.text(value));
      } else {
        JsonNode embedded = Json.parseOrMissing(Json.text(value));
        if (embedded.isMissingNode()) {
          throw EarlyOutcome.fail("The value for " + written + " is not JSON");
        }
        Json.write(out, embedded);
      }
    }
  }

  private long varyingStrings() {
    return templates.stream().filter(Template::variesByRow).count();
  }

  private static InvalidSettingException notRepeatable() {
    return new InvalidSettingException(
        SETTING,
        "a batch needs its placeholders inside an array of one element, which is repeated for"
            + " each row, as in {\"input\": [\"{{column}}\"]}");
  }
}
