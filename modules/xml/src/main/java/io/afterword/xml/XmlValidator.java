package io.afterword.xml;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import javax.xml.XMLConstants;
import javax.xml.namespace.QName;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamReader;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.Schema;
import javax.xml.validation.SchemaFactory;
import org.jspecify.annotations.Nullable;
import org.xml.sax.ContentHandler;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.AttributesImpl;

/** Finds a document's first fault, with the same limits as a load. Safe to share among threads. */
public final class XmlValidator {
  /** The schema rules whose messages quote names alone; the others may quote a value. */
  private static final Pattern ABOUT_STRUCTURE =
      Pattern.compile("cvc-(complex-type\\.(2|3\\.2|4)|elt\\.1|type\\.3\\.1\\.[12])");

  private final @Nullable Schema schema;

  private XmlValidator(@Nullable Schema schema) {
    this.schema = schema;
  }

  public static XmlValidator wellFormed() {
    return new XmlValidator(null);
  }

  /** Demands an XML Schema 1.0, given as text. It cannot include or import other files. */
  public static XmlValidator schema(String xsd) {
    return compile(new StreamSource(new StringReader(xsd.replaceFirst("^\uFEFF", ""))), "");
  }

  /** Demands an XML Schema 1.0, which may include and import other local files. */
  public static XmlValidator schema(Path xsd) {
    return compile(new StreamSource(xsd.toFile()), "file");
  }

  /** The first fault, or nothing if the document is valid. */
  public Optional<XmlFault> check(String xml) {
    try {
      return check(() -> XmlInput.of(XmlParser.PLAIN, xml));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The same for plain or gzipped bytes. The stream is left open. */
  public Optional<XmlFault> check(InputStream xml) throws IOException {
    return check(() -> XmlInput.of(XmlParser.PLAIN, xml, null, XmlInput.DEFAULT_MAX_BYTES));
  }

  private Optional<XmlFault> check(XmlInput.Source source) throws IOException {
    try {
      XmlInput input = source.open();
      if (schema == null) {
        while (input.next() != XMLStreamConstants.END_DOCUMENT) {
          // Reading is the check.
        }
      } else {
        validate(input, schema.newValidatorHandler());
      }
      return Optional.empty();
    } catch (InvalidXmlException e) {
      return Optional.of(e.fault());
    }
  }

  private static void validate(XmlInput input, ContentHandler validator)
      throws InvalidXmlException, IOException {
    XMLStreamReader event = input.event();
    try {
      validator.startDocument();
      while (input.next() != XMLStreamConstants.END_DOCUMENT) {
        if (event.isStartElement()) {
          start(event, validator);
        } else if (event.isEndElement()) {
          QName name = event.getName();
          validator.endElement(name.getNamespaceURI(), name.getLocalPart(), written(name));
        } else if (event.isCharacters() || event.getEventType() == XMLStreamConstants.CDATA) {
          validator.characters(
              event.getTextCharacters(), event.getTextStart(), event.getTextLength());
        }
      }
      validator.endDocument();
    } catch (SAXException e) {
      String message = String.valueOf(e.getMessage());
      String subject = event.hasName() ? "<" + written(event.getName()) + ">" : "the document";
      throw input.fault(
          ABOUT_STRUCTURE.matcher(message).lookingAt()
              ? message
              : "a value in %s breaks the schema's rule %s"
                  .formatted(subject, message.replaceFirst("(?s)[: ].*", "")));
    }
  }

  private static void start(XMLStreamReader event, ContentHandler validator) throws SAXException {
    for (int i = 0; i < event.getNamespaceCount(); i++) {
      validator.startPrefixMapping(
          requireNonNullElse(event.getNamespacePrefix(i), ""),
          requireNonNullElse(event.getNamespaceURI(i), ""));
    }
    AttributesImpl attributes = new AttributesImpl();
    for (int i = 0; i < event.getAttributeCount(); i++) {
      QName name = event.getAttributeName(i);
      String value = event.getAttributeValue(i);
      attributes.addAttribute(
          name.getNamespaceURI(), name.getLocalPart(), written(name), "CDATA", value);
    }
    QName name = event.getName();
    validator.startElement(name.getNamespaceURI(), name.getLocalPart(), written(name), attributes);
  }

  private static String written(QName name) {
    return name.getPrefix().isEmpty()
        ? name.getLocalPart()
        : name.getPrefix() + ":" + name.getLocalPart();
  }

  private static XmlValidator compile(StreamSource xsd, String protocols) {
    try {
      SchemaFactory factory = SchemaFactory.newDefaultInstance();
      factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
      factory.setProperty(XMLConstants.ACCESS_EXTERNAL_DTD, "");
      factory.setProperty(XMLConstants.ACCESS_EXTERNAL_SCHEMA, protocols);
      return new XmlValidator(factory.newSchema(xsd));
    } catch (SAXException e) {
      String position =
          e instanceof SAXParseException at && at.getLineNumber() > 0
              ? "line %d, column %d: ".formatted(at.getLineNumber(), at.getColumnNumber())
              : "";
      throw new IllegalArgumentException("schema: " + position + e.getMessage(), e);
    }
  }
}
