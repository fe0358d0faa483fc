package io.afterword.xml;

import java.io.BufferedInputStream;
import java.io.CharConversionException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.UnsupportedEncodingException;
import java.nio.charset.Charset;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import javax.xml.stream.Location;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.codehaus.stax2.XMLStreamReader2;
import org.jspecify.annotations.Nullable;

/** One document's events. Each fault has a position. */
final class XmlInput {
  static final long DEFAULT_MAX_BYTES = 16L << 30;

  private static final int BUFFER = 1 << 16;

  private final XmlParser parser;
  private final TokenLimit tokens;
  private final XMLStreamReader2 reader;
  private boolean expansionLimited;

  private XmlInput(XmlParser parser, Reader characters) throws XMLStreamException, IOException {
    this.parser = parser;
    tokens = new TokenLimit(XmlText.declarationFirst(characters));
    reader = parser.read(tokens);
  }

  /** A document that has not been opened yet. */
  interface Source {
    XmlInput open() throws InvalidXmlException, IOException;
  }

  static XmlInput of(XmlParser parser, String xml) throws InvalidXmlException, IOException {
    try {
      return new XmlInput(parser, new StringReader(xml));
    } catch (XMLStreamException e) {
      throw explain(e, null);
    }
  }

  /** Reads plain or gzipped bytes, and leaves the stream open. */
  static XmlInput of(XmlParser parser, InputStream xml, @Nullable Charset served, long maxBytes)
      throws InvalidXmlException, IOException {
    try {
      InputStream bytes = new BufferedInputStream(xml);
      bytes.mark(2);
      boolean gzipped = (bytes.read() | bytes.read() << 8) == GZIPInputStream.GZIP_MAGIC;
      bytes.reset();
      InputStream plain =
          new LimitedStream(gzipped ? new GZIPInputStream(bytes, BUFFER) : bytes, maxBytes);
      int buffer = (int) Math.min(BUFFER, Math.max(1, maxBytes));
      return new XmlInput(parser, XmlText.decode(new BufferedInputStream(plain, buffer), served));
    } catch (XMLStreamException e) {
      throw explain(e, null);
    } catch (IOException e) {
      throw explain(new XMLStreamException(e), null);
    }
  }

  /** The current event. Move on with {@link #next()} only. */
  XMLStreamReader event() {
    return reader;
  }

  int next() throws InvalidXmlException, IOException {
    try {
      tokens.nextToken();
      int event = reader.next();
      if (!expansionLimited && (event == XMLStreamConstants.DTD || reader.isStartElement())) {
        parser.limitExpansion(reader);
        expansionLimited = true;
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
    if (message.startsWith("Illegal processing instruction target")) {
      return fault(at, "only blank space may come before the XML declaration");
    }
    String reason = message.lines().findFirst().orElse(message);
    return fault(
        at,
        reason.startsWith("Undeclared general entity")
            ? reason + "; a mapping's dtd setting can name a local DTD that declares it"
            : reason);
  }

  private static InvalidXmlException fault(@Nullable Location at, String reason) {
    return at == null
        ? new InvalidXmlException(1, 1, reason)
        : new InvalidXmlException(
            Math.max(1, at.getLineNumber()), Math.max(1, at.getColumnNumber()), reason);
  }
}
