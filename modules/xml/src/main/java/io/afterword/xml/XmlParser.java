package io.afterword.xml;

import com.ctc.wstx.api.WstxInputProperties;
import com.ctc.wstx.stax.WstxInputFactory;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLResolver;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import javax.xml.stream.events.EntityDeclaration;
import org.codehaus.stax2.XMLInputFactory2;
import org.codehaus.stax2.XMLStreamReader2;

/** The one parser set-up: it fetches nothing, and has limits. */
final class XmlParser {
  static final XmlParser PLAIN = new XmlParser(Dtd.NONE);

  private static final int MAX_EXPANSIONS = 1_000_000;
  private static final int MAX_EXPANSIONS_IN_DTD = 100;
  private static final int MAX_EXPANDED_CHARACTERS = 20_000_000;

  private final XMLInputFactory factory = new WstxInputFactory();
  private final Dtd dtd;

  /** The DTD stands in for any that a document names, and gives its entities to the others. */
  XmlParser(Dtd dtd) {
    this.dtd = dtd;
    XMLResolver declarations =
        (publicId, systemId, base, name) -> new StringReader(dtd.declarations());
    XMLResolver entities =
        (publicId, systemId, base, name) -> {
          String text = dtd.entities().get(name);
          return text == null ? null : new StringReader(text);
        };
    factory.setProperty(WstxInputProperties.P_DTD_RESOLVER, declarations);
    factory.setProperty(WstxInputProperties.P_UNDECLARED_ENTITY_RESOLVER, entities);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
    factory.setProperty(XMLInputFactory2.P_LAZY_PARSING, false);
    factory.setProperty(WstxInputProperties.P_CACHE_DTDS, false);
    factory.setProperty(WstxInputProperties.P_MAX_ELEMENT_DEPTH, 200);
    factory.setProperty(WstxInputProperties.P_MAX_ENTITY_DEPTH, 20);
    factory.setProperty(WstxInputProperties.P_MAX_ENTITY_COUNT, MAX_EXPANSIONS_IN_DTD);
    factory.setProperty(WstxInputProperties.P_MAX_ATTRIBUTES_PER_ELEMENT, 1_000);
    factory.setProperty(WstxInputProperties.P_MAX_ATTRIBUTE_SIZE, 1_000_000);
    factory.setProperty(WstxInputProperties.P_MAX_TEXT_LENGTH, 32_000_000);
  }

  XMLStreamReader2 read(Reader characters) throws XMLStreamException {
    return (XMLStreamReader2) factory.createXMLStreamReader(characters);
  }

  XMLStreamReader read(InputStream bytes) throws XMLStreamException {
    return factory.createXMLStreamReader(bytes);
  }

  /**
   * The parser counts references, so the longer the entities are, the fewer it may expand. Entities
   * that make a document no longer, such as those for letters, need no limit.
   */
  void limitExpansion(XMLStreamReader2 reader) {
    Map<String, String> entities = new HashMap<>(dtd.entities());
    if (reader.getProperty("javax.xml.stream.entities") instanceof List<?> declared) {
      for (Object entity : declared) {
        if (entity instanceof EntityDeclaration own && own.getReplacementText() != null) {
          entities.put(own.getName(), own.getReplacementText());
        }
      }
    }
    int longest = entities.values().stream().mapToInt(String::length).max().orElse(0);
    reader.setProperty(
        WstxInputProperties.P_MAX_ENTITY_COUNT,
        entities.entrySet().stream().anyMatch(entity -> grows(entity.getKey(), entity.getValue()))
            ? Math.max(1, Math.min(MAX_EXPANSIONS, MAX_EXPANDED_CHARACTERS / longest))
            : Long.MAX_VALUE);
  }

  /** A reference to another entity is counted as growth, whatever that holds. */
  private static boolean grows(String name, String text) {
    return text.length() > ("&" + name + ";").length() || text.replace("&#", "").contains("&");
  }
}
