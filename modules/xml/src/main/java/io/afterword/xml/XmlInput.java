package io.afterword.xml;

import static java.nio.charset.CodingErrorAction.REPLACE;

import com.ctc.wstx.api.WstxInputProperties;
import com.ctc.wstx.stax.WstxInputFactory;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.CharConversionException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.io.UnsupportedEncodingException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import javax.xml.stream.Location;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLResolver;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import javax.xml.stream.events.EntityDeclaration;
import org.codehaus.stax2.XMLInputFactory2;
import org.codehaus.stax2.XMLStreamReader2;
import org.jspecify.annotations.Nullable;

/** The one parser set-up: it fetches nothing, has limits, and gives each fault a position. */
final class XmlInput {
  static final long DEFAULT_MAX_BYTES = 16L << 30;

  private static final int BUFFER = 1 << 16;
  private static final int DECLARATION_BYTES = 4_096;
  private static final int MAX_DEPTH = 200;
  private static final int MAX_ENTITY_DEPTH = 20;
  private static final int MAX_EXPANSIONS = 1_000_000;
  private static final int MAX_EXPANSIONS_IN_DTD = 100;
  private static final int MAX_EXPANDED_CHARACTERS = 20_000_000;
  private static final int MAX_ATTRIBUTES = 1_000;
  private static final int MAX_ATTRIBUTE_LENGTH = 1_000_000;
  private static final int MAX_TEXT_LENGTH = 32_000_000;
  private static final XMLInputFactory FACTORY = factory();

  private final TokenLimit tokens;
  private final XMLStreamReader2 reader;

  private XmlInput(Reader characters) throws XMLStreamException {
    tokens = new TokenLimit(characters);
    reader = (XMLStreamReader2) FACTORY.createXMLStreamReader(tokens);
  }

  /** A document that has not been opened yet. */
  interface Source {
    XmlInput open() throws InvalidXmlException, IOException;
  }

  static XmlInput of(String xml) throws InvalidXmlException, IOException {
    try {
      return new XmlInput(new StringReader(xml));
    } catch (XMLStreamException e) {
      throw explain(e, null);
    }
  }

  /** Reads plain or gzipped bytes, and leaves the stream open. */
  static XmlInput of(InputStream xml, long maxBytes) throws InvalidXmlException, IOException {
    try {
      InputStream bytes = new BufferedInputStream(xml);
      bytes.mark(2);
      boolean gzipped = (bytes.read() | bytes.read() << 8) == GZIPInputStream.GZIP_MAGIC;
      bytes.reset();
      InputStream plain =
          new LimitedStream(gzipped ? new GZIPInputStream(bytes, BUFFER) : bytes, maxBytes);
      return new XmlInput(decode(new BufferedInputStream(plain, BUFFER)));
    } catch (XMLStreamException e) {
      throw explain(e, null);
    } catch (IOException e) {
      throw explain(new XMLStreamException(e), null);
    }
  }

  /**
   * Decodes as the parser says, but turns a bad byte into NUL, which the parser refuses at its
   * exact place. Its own decoders give no place, or put in a substitute and carry on.
   */
  private static Reader decode(InputStream bytes) throws XMLStreamException, IOException {
    bytes.mark(DECLARATION_BYTES);
    InputStream head = new ByteArrayInputStream(bytes.readNBytes(DECLARATION_BYTES));
    Charset encoding = Charset.forName(FACTORY.createXMLStreamReader(head).getEncoding());
    bytes.reset();
    return new InputStreamReader(
        bytes,
        encoding
            .newDecoder()
            .onMalformedInput(REPLACE)
            .onUnmappableCharacter(REPLACE)
            .replaceWith("\0"));
  }

  /** The current event. Move on with {@link #next()} only. */
  XMLStreamReader event() {
    return reader;
  }

  int next() throws InvalidXmlException, IOException {
    try {
      tokens.nextToken();
      int event = reader.next();
      if (event == XMLStreamConstants.DTD) {
        limitExpansion();
      }
      return event;
    } catch (XMLStreamException e) {
      throw explain(e, reader.getLocationInfo().getCurrentLocation());
    }
  }

  /** A fault at the start of the current event. */
  InvalidXmlException fault(String reason) {
    return fault(reader.getLocation(), reason);
  }

  /** The parser counts references, so the longer the entities are, the fewer it may expand. */
  private void limitExpansion() {
    int longest = 1;
    if (reader.getProperty("javax.xml.stream.entities") instanceof List<?> entities) {
      for (Object entity : entities) {
        String text = ((EntityDeclaration) entity).getReplacementText();
        longest = Math.max(longest, text == null ? 0 : text.length());
      }
    }
    reader.setProperty(
        WstxInputProperties.P_MAX_ENTITY_COUNT,
        Math.max(1, Math.min(MAX_EXPANSIONS, MAX_EXPANDED_CHARACTERS / longest)));
  }

  /** Tells a bad document from a stream that could not be read, which is worth another try. */
  private static InvalidXmlException explain(XMLStreamException e, @Nullable Location current)
      throws IOException {
    Location at = e.getLocation() == null ? current : e.getLocation();
    Throwable cause = e.getCause() == null ? e.getNestedException() : e.getCause();
    String message = String.valueOf((cause instanceof IOException ? cause : e).getMessage());
    if (message.startsWith("Illegal character (NULL")) {
      return fault(
          at,
          "found a NUL, or bytes that are not in the document's encoding; name the right one in its XML declaration");
    }
    if (cause instanceof ZipException || cause instanceof EOFException) {
      return fault(at, "the gzip data is damaged or cut short");
    }
    if (cause instanceof UnsupportedEncodingException) {
      return fault(at, "unsupported encoding " + message);
    }
    if (cause instanceof IOException io
        && !(io instanceof LimitedStream.TooLarge || io instanceof CharConversionException)) {
      throw io;
    }
    if (message.startsWith(" in xml declaration")) {
      return fault(at, "the XML declaration does not end");
    }
    return fault(at, message.lines().findFirst().orElse(message));
  }

  private static InvalidXmlException fault(@Nullable Location at, String reason) {
    return at == null
        ? new InvalidXmlException(1, 1, reason)
        : new InvalidXmlException(
            Math.max(1, at.getLineNumber()), Math.max(1, at.getColumnNumber()), reason);
  }

  private static XMLInputFactory factory() {
    XMLInputFactory factory = new WstxInputFactory();
    XMLResolver nothing = (publicId, systemId, base, name) -> new StringReader("");
    factory.setProperty(WstxInputProperties.P_DTD_RESOLVER, nothing);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
    factory.setProperty(XMLInputFactory2.P_LAZY_PARSING, false);
    factory.setProperty(WstxInputProperties.P_CACHE_DTDS, false);
    factory.setProperty(WstxInputProperties.P_MAX_ELEMENT_DEPTH, MAX_DEPTH);
    factory.setProperty(WstxInputProperties.P_MAX_ENTITY_DEPTH, MAX_ENTITY_DEPTH);
    factory.setProperty(WstxInputProperties.P_MAX_ENTITY_COUNT, MAX_EXPANSIONS_IN_DTD);
    factory.setProperty(WstxInputProperties.P_MAX_ATTRIBUTES_PER_ELEMENT, MAX_ATTRIBUTES);
    factory.setProperty(WstxInputProperties.P_MAX_ATTRIBUTE_SIZE, MAX_ATTRIBUTE_LENGTH);
    factory.setProperty(WstxInputProperties.P_MAX_TEXT_LENGTH, MAX_TEXT_LENGTH);
    return factory;
  }
}
