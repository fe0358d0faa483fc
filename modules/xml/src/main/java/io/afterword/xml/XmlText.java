package io.afterword.xml;

import static java.nio.charset.CodingErrorAction.REPLACE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PushbackReader;
import java.io.Reader;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.jspecify.annotations.Nullable;

/** Prepares a document's characters for the parser. */
final class XmlText {
  private static final int HEAD_LENGTH = 4_096;
  private static final String UTF_8_MARK = new String("\uFEFF".getBytes(UTF_8), ISO_8859_1);
  private static final Pattern LATE_DECLARATION =
      Pattern.compile("([ \\t\\r\\n\uFEFF]++)(<\\?xml\\s[^>]*+>)");

  private XmlText() {}

  /**
   * Decodes as the parser says, but turns a bad byte into NUL, which the parser refuses at its
   * exact place. Its own decoders give no place, or put in a substitute and carry on.
   *
   * @param served the charset that a server gave, for a document that names none itself
   */
  static Reader decode(BufferedInputStream bytes, @Nullable Charset served)
      throws XMLStreamException, IOException {
    bytes.mark(HEAD_LENGTH);
    String head =
        new String(bytes.readNBytes(HEAD_LENGTH), ISO_8859_1)
            .replaceFirst("^[ \\t\\r\\n]+(?!\\x00)", "");
    bytes.reset();
    XMLStreamReader start =
        XmlParser.PLAIN.read(new ByteArrayInputStream(head.getBytes(ISO_8859_1)));
    Charset own = Charset.forName(start.getEncoding());
    boolean named =
        start.getCharacterEncodingScheme() != null
            || !own.equals(UTF_8)
            || head.startsWith(UTF_8_MARK);
    CharsetDecoder decoder = (named || served == null ? own : served).newDecoder();
    decoder.onMalformedInput(REPLACE).onUnmappableCharacter(REPLACE).replaceWith("\0");
    return new InputStreamReader(bytes, decoder);
  }

  /** Moves blank space from before the XML declaration to after it, which keeps line numbers. */
  static Reader declarationFirst(Reader characters) throws IOException {
    CharBuffer head = CharBuffer.allocate(HEAD_LENGTH);
    while (head.hasRemaining() && characters.read(head) >= 0) {
      // A read may stop short.
    }
    String text = head.flip().toString();
    Matcher late = LATE_DECLARATION.matcher(text);
    if (late.lookingAt()) {
      text = late.group(2) + late.group(1).replace("\uFEFF", "") + text.substring(late.end());
    }
    PushbackReader whole = new PushbackReader(characters, HEAD_LENGTH);
    whole.unread(text.toCharArray());
    return whole;
  }
}
