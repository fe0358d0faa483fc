package io.afterword.core.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.util.Hashes;
import io.afterword.core.internal.util.Json;
import io.afterword.core.spi.shared.Texts;
import java.util.List;

/** A primary key as wire text, one part for each column. */
public record RowKey(List<String> parts) {
  /** The key of a change whose image cannot be read. */
  public static final RowKey UNKNOWN = new RowKey(List.of());

  private static final int MAX_TEXT = 190;

  /** The form that runs are stored and found under. A long key ends in its digest. */
  public String text() {
    String text =
        parts.size() == 1
            ? parts.get(0)
            : parts.stream()
                .map(part -> part.replace("\\", "\\\\").replace(",", "\\,"))
                .collect(joining(","));
    return text.length() <= MAX_TEXT ? text : Texts.cut(text, 100) + Hashes.sha256(text);
  }

  /** Whether the text has the form that {@link #text} gives a long key. */
  public static boolean isShortened(String text) {
    return text.matches("(?s).{50,100}…[0-9a-f]{64}");
  }

  /** The image that holds the key alone. */
  public byte[] image() {
    return Json.write(parts).getBytes(UTF_8);
  }
}
