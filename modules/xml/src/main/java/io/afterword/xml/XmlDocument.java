package io.afterword.xml;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.xml.stream.XMLStreamConstants;
import net.sf.saxon.om.Item;
import net.sf.saxon.om.NamespaceMap;
import net.sf.saxon.om.NodeInfo;
import net.sf.saxon.om.SequenceIterator;
import net.sf.saxon.s9api.UnprefixedElementMatchingPolicy;
import net.sf.saxon.s9api.XPathCompiler;
import net.sf.saxon.trans.UncheckedXPathException;
import net.sf.saxon.trans.XPathException;
import net.sf.saxon.value.BooleanValue;
import net.sf.saxon.value.NumericValue;
import org.jspecify.annotations.Nullable;

/**
 * A small document in memory, such as a web service's reply, read with the same limits as a load.
 * In its paths, an element's name with no prefix matches in any namespace.
 */
public final class XmlDocument {
  private static volatile Paths shared = new Paths();

  private final Paths paths;
  private final NodeInfo root;

  /** Compiled paths, which fit only the documents that were read with the same set-up. */
  private static final class Paths {
    private static final int MAX_KEPT = 10_000;

    final XPathSetup setup = new XPathSetup();
    private final Map<String, Selector> compiled = new ConcurrentHashMap<>();

    Selector compile(String xpath) {
      if (compiled.size() > MAX_KEPT) {
        compiled.clear();
      }
      return compiled.computeIfAbsent(
          xpath,
          absent -> {
            XPathCompiler compiler = setup.newCompiler();
            compiler.setUnprefixedElementMatchingPolicy(
                UnprefixedElementMatchingPolicy.ANY_NAMESPACE);
            return new Selector(compiler, "xpath", xpath);
          });
    }
  }

  private XmlDocument(XmlInput.Source source) throws InvalidXmlException {
    paths = currentPaths();
    try {
      XmlInput input = source.open();
      TreeReader trees =
          new TreeReader(paths.setup, input, TreeReader.DEFAULT_MAX_BYTES, () -> false, name -> {});
      while (input.next() != XMLStreamConstants.START_ELEMENT) {
        // The parser refuses a document that has no element.
      }
      root = trees.element(trees.tag(NamespaceMap.emptyMap()), List.of()).getRoot();
      while (input.next() != XMLStreamConstants.END_DOCUMENT) {
        // What follows must be well-formed too.
      }
    } catch (IOException | XPathException e) {
      throw new IllegalStateException("A document in memory could not be read", e);
    }
  }

  private static Paths currentPaths() {
    if (shared.setup.isWorn()) {
      shared = new Paths();
    }
    return shared;
  }

  public static XmlDocument parse(String xml) throws InvalidXmlException {
    return new XmlDocument(() -> XmlInput.of(XmlParser.PLAIN, xml));
  }

  /**
   * @param served the charset that a server gave, for a document that names none itself
   */
  public static XmlDocument parse(byte[] xml, @Nullable Charset served) throws InvalidXmlException {
    return new XmlDocument(
        () -> XmlInput.of(XmlParser.PLAIN, new ByteArrayInputStream(xml), served, xml.length));
  }

  /**
   * @throws IllegalArgumentException unless it is an XPath; the message starts with {@code xpath: }
   */
  public static void checkPath(String xpath) {
    shared.compile(xpath);
  }

  /**
   * The values at a path: a node's text, or a computed Boolean, BigDecimal or String. An element
   * with {@code xsi:nil} is null.
   *
   * @throws IllegalArgumentException if the path fails on this document; it quotes no value
   */
  public List<@Nullable Object> select(String xpath) {
    List<@Nullable Object> values = new ArrayList<>();
    try {
      SequenceIterator items = paths.compile(xpath).evaluator().select(root, 1);
      for (Item item = items.next(); item != null; item = items.next()) {
        values.add(value(item));
      }
    } catch (XPathException | UncheckedXPathException e) {
      throw new IllegalArgumentException("xpath" + RowExtractor.failure(e));
    }
    return values;
  }

  private static @Nullable Object value(Item item) throws XPathException {
    if (item instanceof BooleanValue flag) {
      return flag.getBooleanValue();
    } else if (item instanceof NumericValue number) {
      return new BigDecimal(number.getDecimalValue().stripTrailingZeros().toPlainString());
    }
    return RowExtractor.text(item);
  }
}
