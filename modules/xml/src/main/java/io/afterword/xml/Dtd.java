package io.afterword.xml;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import javax.xml.XMLConstants;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParser;
import javax.xml.parsers.SAXParserFactory;
import org.jspecify.annotations.Nullable;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.ext.DefaultHandler2;

/**
 * The entities and default attributes of a local DTD. It is read once, with the files it includes,
 * so that a document's parser never needs to open one.
 *
 * @param entities replacement texts by name
 * @param declarations the entities and defaults as a DTD that stands alone
 */
record Dtd(Map<String, String> entities, String declarations) {
  static final Dtd NONE = new Dtd(Map.of(), "");

  private static final Set<String> PREDEFINED = Set.of("lt", "gt", "amp", "apos", "quot");

  static Dtd read(Path file) {
    Collector collector = new Collector();
    String document = "<!DOCTYPE d SYSTEM \"%s\"><d/>".formatted(file.toUri());
    try {
      SAXParser parser = SAXParserFactory.newDefaultInstance().newSAXParser();
      parser.setProperty(XMLConstants.ACCESS_EXTERNAL_DTD, "file");
      parser.setProperty("http://xml.org/sax/properties/declaration-handler", collector);
      parser.parse(new InputSource(new StringReader(document)), collector);
    } catch (SAXParseException e) {
      String source = e.getSystemId() == null ? file.toString() : e.getSystemId();
      throw Settings.invalid(
          "dtd", "%s, line %d: %s".formatted(source, e.getLineNumber(), e.getMessage()));
    } catch (IOException | SAXException | ParserConfigurationException e) {
      throw Settings.invalid("dtd", "cannot read " + file + ": " + e.getMessage());
    }
    return new Dtd(Map.copyOf(collector.entities), collector.declarations.toString());
  }

  private static final class Collector extends DefaultHandler2 {
    final Map<String, String> entities = new HashMap<>();
    final StringBuilder declarations = new StringBuilder();

    @Override
    public void internalEntityDecl(String name, String text) {
      if (!name.startsWith("%") && !PREDEFINED.contains(name)) {
        entities.put(name, text);
        declarations.append("<!ENTITY %s %s>".formatted(name, literal(text)));
      }
    }

    @Override
    public void attributeDecl(
        String element, String name, String type, @Nullable String mode, @Nullable String value) {
      if (value != null) {
        declarations.append("<!ATTLIST %s %s CDATA %s>".formatted(element, name, literal(value)));
      }
    }

    private static String literal(String text) {
      StringBuilder literal = new StringBuilder("\"");
      text.chars()
          .forEach(c -> literal.append("&%\"<\t\r\n".indexOf(c) < 0 ? (char) c : "&#" + c + ";"));
      return literal.append('"').toString();
    }
  }
}
