package io.afterword.core.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.internal.util.InvalidText;
import io.afterword.core.internal.util.Json;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A value as bytes of its own, outside an image: binary as it is, text in UTF-8, and anything else
 * as an image of one column.
 */
public final class ColumnBytes {
  private ColumnBytes() {}

  /** Throws {@link IllegalArgumentException}, naming the column, for text that is not valid. */
  public static @Nullable Object decode(String column, ColumnKind kind, byte @Nullable [] bytes) {
    if (bytes == null) {
      return null;
    } else if (kind.isBytes()) {
      return kind.fromBytes(bytes);
    }
    return kind == ColumnKind.TEXT
        ? InvalidText.refuse(column, InvalidText.marked(bytes))
        : kind.decode(Json.read(bytes).get(0));
  }

  public static byte @Nullable [] encode(ColumnKind kind, @Nullable String wire) {
    if (wire == null) {
      return null;
    } else if (kind.isBytes()) {
      return HexFormat.of().parseHex(wire);
    }
    return (kind == ColumnKind.TEXT ? wire : Json.write(List.of(wire))).getBytes(UTF_8);
  }
}
