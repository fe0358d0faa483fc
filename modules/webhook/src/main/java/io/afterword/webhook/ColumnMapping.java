package io.afterword.webhook;

import io.afterword.EncodedValue;
import io.afterword.core.spi.shared.Destination;
import java.util.Base64;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Where in the reply one column's value is, and how it is encoded there. */
record ColumnMapping(
    String name, ReplyPath path, WhenMissing whenMissing, @Nullable Encoding encoding) {
  /** What to put in the outcome for the node at the path. */
  @Nullable Object value(JsonNode node) {
    Object value = Json.value(node, path);
    if (value == null) {
      return null;
    } else if (encoding == null) {
      return node.isString() ? new EncodedValue(node.stringValue()) : value;
    }
    return encoding == Encoding.TEXT ? Json.text(value) : base64(node);
  }

  void check(Destination column, Consumer<String> problems) {
    if (encoding == null && column.holdsAnyBytes()) {
      problems.accept(
          ("the write-back to column %s, a %s, must say how the reply holds its bytes; add encoding = base64"
                  + " or encoding = text or, in Java, pass Encoding.BASE64 or Encoding.TEXT to writeBack")
              .formatted(column.name(), column.type()));
    } else if (encoding != null
        && column.javaType() != byte[].class
        && column.javaType() != float[].class) {
      problems.accept(
          "the write-back to column %s has an encoding, but its type %s is not binary; remove the encoding"
              .formatted(column.name(), column.type()));
    }
  }

  private byte[] base64(JsonNode node) {
    if (!node.isString()) {
      throw notBase64();
    }
    String text = node.stringValue().replace("\r", "").replace("\n", "");
    boolean urlSafe = text.contains("-") || text.contains("_");
    try {
      return (urlSafe ? Base64.getUrlDecoder() : Base64.getDecoder()).decode(text);
    } catch (IllegalArgumentException e) {
      throw notBase64();
    }
  }

  private EarlyOutcome notBase64() {
    return EarlyOutcome.fail(
        "The reply's value at \"" + path + "\" for column " + name + " is not a Base64 string");
  }
}
