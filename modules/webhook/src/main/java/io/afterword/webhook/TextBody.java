package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.internal.ContentType;
import io.afterword.xml.InvalidXmlException;
import io.afterword.xml.XmlDocument;
import java.io.UnsupportedEncodingException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;

/**
 * A body that is sent as it was written, in UTF-8, with each value escaped for the content type. A
 * placeholder is refused where escaping could not keep its value intact.
 */
final class TextBody implements Body {
  private static final String SETTING = "body-text";
  private static final String TYPE = "content-type";
  private static final Pattern DECLARED =
      Pattern.compile("<\\?xml[^>]*encoding\\s*=\\s*[\"'](?!(?i)utf-8[\"'])");
  private static final Pattern MARKUP =
      Pattern.compile("xmlns(:[\\w.-]+)?=(\"[^\"]*\"|'[^']*')|</?[\\w:.?-]+|[\\w:.-]+=|[<>\"']");
  private static final Pattern JSON_SYNTAX = Pattern.compile("\"[^\"]*\"\\s*:|[\"{}\\[\\],]");

  /** A character for private use, which stands for each value while the template is checked. */
  private static final int PROBE = 0xF8FE;

  private enum Format {
    XML,
    JSON,
    FORM,
    PLAIN
  }

  private final String contentType;
  private final Format format;
  private final Template template;

  /** The placeholders that stand outside the quotes of JSON, and so keep their type. */
  private final Set<Integer> bare = new HashSet<>();

  TextBody(String contentType, String text) {
    this.contentType = Request.headerValue(TYPE, Credentials.required(TYPE, contentType));
    String media = this.contentType.replaceFirst("\\s*;.*", "").toLowerCase(Locale.ROOT);
    format =
        media.matches(".*[/+]xml")
            ? Format.XML
            : media.matches(".*[/+](x-nd)?json")
                ? Format.JSON
                : media.equals(Body.FORM) ? Format.FORM : Format.PLAIN;
    template =
        Template.of(SETTING, format == Format.XML || format == Format.FORM ? text.strip() : text);
    requireUtf8();
    if (format == Format.XML) {
      checkXml();
    } else if (format == Format.JSON) {
      checkJson();
    } else if (format == Format.PLAIN
        && !media.equals("text/plain")
        && !template.placeholders().isEmpty()) {
      throw new InvalidSettingException(
          TYPE,
          "placeholders can be escaped for XML, JSON, a form and text/plain, but not for " + media);
    }
  }

  @Override
  public String contentType() {
    // Without a charset, many servers read text/xml and text/plain as ASCII or Latin-1.
    return contentType.matches("(?i)text/[^;]*") ? contentType + "; charset=utf-8" : contentType;
  }

  @Override
  public byte[] render(List<TemplateValues> changes) {
    return template
        .join(i -> escaped(i, template.placeholders().get(i).value(changes.get(0))))
        .getBytes(UTF_8);
  }

  @Override
  public Stream<Template> templates() {
    return Stream.of(template);
  }

  /** Without the names of elements and members, which a service's explanation needs. */
  @Override
  public Stream<Template> fixedValues() {
    Pattern syntax = format == Format.XML ? MARKUP : JSON_SYNTAX;
    return Stream.of(template.mapLiterals(text -> syntax.matcher(text).replaceAll(" ")));
  }

  private String escaped(int index, @Nullable Object value) {
    return switch (format) {
      case XML -> Escaping.xml(Json.text(value));
      case JSON ->
          bare.contains(index)
              ? new String(Json.bytes(out -> Json.write(out, value)), UTF_8)
              : Escaping.json(Json.text(value));
      case FORM -> Escaping.component(Json.text(value));
      case PLAIN -> Json.text(value);
    };
  }

  private void requireUtf8() {
    try {
      if (ContentType.charset(contentType).orElse(UTF_8).equals(UTF_8)
          && !DECLARED.matcher(template.literals().get(0)).lookingAt()) {
        return;
      }
    } catch (UnsupportedEncodingException e) {
      throw new InvalidSettingException(TYPE, String.valueOf(e.getMessage()));
    }
    throw new InvalidSettingException(
        TYPE, "the body is sent in UTF-8, but it or its type names another charset");
  }

  /** A character reference is decoded exactly where an escaped value is. */
  private void checkXml() {
    String content;
    try {
      XmlDocument sample = XmlDocument.parse(template.join(i -> "&#" + PROBE + ";"));
      content = String.valueOf(sample.select("string-join((//text(), //@*))").get(0));
    } catch (InvalidXmlException e) {
      throw new InvalidSettingException(
          SETTING,
          "expected XML with placeholders in text and attribute values, found an error at line %d, column %d"
              .formatted(e.fault().line(), e.fault().column()));
    }
    if (content.chars().filter(c -> c == PROBE).count() < template.placeholders().size()) {
      throw new InvalidSettingException(
          SETTING,
          "a placeholder stands in CDATA, a comment or a declaration; put it in plain text, where it is escaped");
    }
  }

  private void checkJson() {
    long quotes = 0;
    for (int i = 0; i < template.placeholders().size(); i++) {
      quotes +=
          template
              .literals()
              .get(i)
              .replaceAll("(?s)\\\\.", "")
              .chars()
              .filter(c -> c == '"')
              .count();
      if (quotes % 2 == 0) {
        bare.add(i);
      }
    }
    try (JsonParser sample =
        Json.MAPPER.createParser(template.join(i -> bare.contains(i) ? "null" : "x"))) {
      while (sample.nextToken() != null) {
        sample.finishToken();
      }
    } catch (JacksonException e) {
      throw new InvalidSettingException(
          SETTING, "expected JSON with placeholders as values or inside strings, found an error");
    }
  }
}
