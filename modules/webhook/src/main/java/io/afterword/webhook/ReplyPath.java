package io.afterword.webhook;

import io.afterword.xml.XmlDocument;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * Where a value is in a reply. Immutable.
 *
 * <pre>{@code
 * ReplyPath.pointer("/choices/0/message/content").json("/category")
 * ReplyPath.xpath("//AddResult")
 * }</pre>
 */
public final class ReplyPath {
  private static final String XPATH = "xpath:";
  private static final String TEXT = "text";
  private static final String JSON = " json:";

  /** With neither a pointer nor an XPath, it is the whole text. */
  private final @Nullable JsonPointer pointer;

  private final @Nullable String xpath;
  private final @Nullable JsonPointer inner;

  private ReplyPath(
      @Nullable JsonPointer pointer, @Nullable String xpath, @Nullable JsonPointer inner) {
    this.pointer = pointer;
    this.xpath = xpath;
    this.inner = inner;
  }

  /** The value at a JSON Pointer. */
  public static ReplyPath pointer(String pointer) {
    return pointer("pointer", pointer);
  }

  /** The one value at an XPath. An element's name with no prefix matches in any namespace. */
  public static ReplyPath xpath(String xpath) {
    return xpath("xpath", xpath);
  }

  /** The whole reply, as text. */
  public static ReplyPath text() {
    return new ReplyPath(null, null, null);
  }

  /**
   * Reads the text here as JSON, with or without a code fence, and takes the value at this pointer.
   * Text that does not parse uses an attempt. A null counts as missing.
   */
  public ReplyPath json(String pointer) {
    return json("json", pointer);
  }

  private ReplyPath json(String setting, String text) {
    if (inner != null) {
      throw new InvalidSettingException(
          setting, "expected one level of JSON inside a string, found two");
    }
    return new ReplyPath(pointer, xpath, Json.pointer(setting, text));
  }

  static ReplyPath pointer(String setting, String text) {
    return new ReplyPath(Json.pointer(setting, text), null, null);
  }

  private static ReplyPath xpath(String setting, String text) {
    try {
      XmlDocument.checkPath(text);
    } catch (IllegalArgumentException e) {
      throw new InvalidSettingException(
          setting, String.valueOf(e.getMessage()).replaceFirst("^xpath: ", ""));
    }
    return new ReplyPath(null, text, null);
  }

  /** Reads the form that placeholders use, and {@link #toString} writes. */
  static ReplyPath parse(String setting, String text) {
    int json = text.lastIndexOf(JSON);
    if (json >= 0) {
      return parse(setting, text.substring(0, json))
          .json(setting, text.substring(json + JSON.length()));
    } else if (text.startsWith(XPATH)) {
      return xpath(setting, text.substring(XPATH.length()));
    }
    return text.equals(TEXT) ? text() : pointer(setting, text);
  }

  boolean isXml() {
    return xpath != null;
  }

  /** Whether what {@link #in} found is a list of an XPath's values. */
  boolean selectsSeveral(JsonNode found) {
    return xpath != null && inner == null && found.isArray();
  }

  /** A missing node if there is nothing. */
  JsonNode in(ReplyContent reply) {
    JsonNode found =
        pointer != null
            ? reply.json().at(pointer)
            : xpath != null ? reply.select(xpath) : reply.text();
    if (inner == null) {
      return found;
    }
    if (xpath != null && found.isArray()) {
      throw EarlyOutcome.fail("The reply has several values at \"" + outer() + "\"");
    }
    JsonNode document = found.isString() ? EmbeddedJson.parse(found.stringValue()) : found;
    if (document.isMissingNode()
        || document.isNull()
        || !(document.isContainer() || inner.matches())) {
      throw EarlyOutcome.retry("The reply has no JSON inside \"" + outer() + "\"");
    }
    JsonNode value = document.at(inner);
    return value.isNull() ? Json.MAPPER.missingNode() : value;
  }

  /** A model that left a value out may give it next time; another service will not. */
  EarlyOutcome missing(String purpose) {
    String reason = "The reply has no value at \"" + this + "\" for " + purpose;
    return inner == null ? EarlyOutcome.fail(reason) : EarlyOutcome.retry(reason);
  }

  private String outer() {
    return pointer != null ? pointer.toString() : xpath != null ? XPATH + xpath : TEXT;
  }

  @Override
  public String toString() {
    return inner == null ? outer() : outer() + JSON + inner;
  }
}
