package io.afterword.core.internal.util;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.core.json.JsonFactory;

/**
 * The one JSON shape that is stored: arrays of scalars, read as text so that numbers stay exact.
 */
public final class Json {
  private static final JsonFactory FACTORY = new JsonFactory();

  private Json() {}

  /** Writes an array whose items are null, lists, or anything else as a string. */
  public static String write(List<?> items) {
    return write(new StringBuilder(), items).toString();
  }

  /**
   * Reads a flat array; throws {@link IllegalArgumentException} for anything else. Bytes that are
   * not UTF-8 are marked as {@code InvalidText}.
   */
  public static List<@Nullable String> read(byte[] json) {
    try (JsonParser in = FACTORY.createParser(ObjectReadContext.empty(), json)) {
      in.nextToken();
      return items(in);
    } catch (JacksonException e) {
      return read(InvalidText.marked(json));
    }
  }

  private static List<@Nullable String> read(String json) {
    try (JsonParser in = FACTORY.createParser(ObjectReadContext.empty(), json)) {
      in.nextToken();
      return items(in);
    } catch (JacksonException e) {
      throw new IllegalArgumentException("the row's image is not valid JSON");
    }
  }

  /** Whether a flat array ends within this many items. It reads no further. */
  public static boolean hasAtMost(byte[] json, int items) {
    try (JsonParser in = FACTORY.createParser(ObjectReadContext.empty(), json)) {
      for (int i = 0; i <= items; i++) {
        in.nextToken();
      }
      return in.nextToken() == JsonToken.END_ARRAY;
    } catch (JacksonException e) {
      return false;
    }
  }

  /** Reads an array of flat arrays. */
  public static List<List<@Nullable String>> readNested(String json) {
    try (JsonParser in = FACTORY.createParser(ObjectReadContext.empty(), json)) {
      List<List<@Nullable String>> lists = new ArrayList<>();
      in.nextToken();
      while (in.nextToken() == JsonToken.START_ARRAY) {
        lists.add(items(in));
      }
      return lists;
    }
  }

  private static List<@Nullable String> items(JsonParser in) {
    List<@Nullable String> items = new ArrayList<>();
    for (JsonToken token = in.nextToken(); token != JsonToken.END_ARRAY; token = in.nextToken()) {
      if (token == null || !token.isScalarValue()) {
        throw new IllegalArgumentException("the row's image is not a flat array");
      }
      items.add(token == JsonToken.VALUE_NULL ? null : in.getString());
    }
    return items;
  }

  /** A generator would cost more to set up than a row's few values do to write. */
  private static StringBuilder write(StringBuilder out, List<?> items) {
    out.append('[');
    String comma = "";
    for (Object item : items) {
      out.append(comma);
      comma = ",";
      if (item instanceof List<?> list) {
        write(out, list);
      } else if (item == null) {
        out.append("null");
      } else {
        JsonStringEncoder.getInstance().quoteAsString(item.toString(), out.append('"'));
        out.append('"');
      }
    }
    return out.append(']');
  }
}
