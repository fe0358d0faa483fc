package io.afterword.xml;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import javax.xml.stream.Location;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamReader;
import net.sf.saxon.event.PipelineConfiguration;
import net.sf.saxon.event.ReceiverOption;
import net.sf.saxon.expr.parser.Loc;
import net.sf.saxon.om.AttributeInfo;
import net.sf.saxon.om.AttributeMap;
import net.sf.saxon.om.EmptyAttributeMap;
import net.sf.saxon.om.FingerprintedQName;
import net.sf.saxon.om.NamespaceMap;
import net.sf.saxon.om.NamespaceUri;
import net.sf.saxon.om.NodeInfo;
import net.sf.saxon.om.NodeName;
import net.sf.saxon.om.SmallAttributeMap;
import net.sf.saxon.str.StringTool;
import net.sf.saxon.trans.XPathException;
import net.sf.saxon.tree.tiny.Statistics;
import net.sf.saxon.tree.tiny.TinyBuilder;
import net.sf.saxon.type.BuiltInAtomicType;
import net.sf.saxon.type.Untyped;
import org.jspecify.annotations.Nullable;

/** Builds elements of one document as trees in memory, within the limits on names and size. */
final class TreeReader {
  static final long DEFAULT_MAX_BYTES = 64L << 20;

  private static final int MAX_NAMES = 10_000;
  private static final int BYTES_PER_NODE = 24;
  private static final int NONE = ReceiverOption.NONE;

  private record Name(
      boolean attribute, @Nullable String prefix, @Nullable String namespace, String local) {}

  record Tag(NodeName name, AttributeMap attributes, NamespaceMap namespaces, Loc at) {}

  private final XPathSetup setup;
  private final XmlInput input;
  private final XMLStreamReader event;
  private final long maxRecordBytes;
  private final BooleanSupplier abandoned;
  private final Consumer<XmlName> onNewName;
  private final PipelineConfiguration pipeline;
  private final Map<Name, NodeName> names = new HashMap<>();
  private char[] text = new char[256];
  private int textLength;
  private long recordBytes;

  TreeReader(
      XPathSetup setup,
      XmlInput input,
      long maxRecordBytes,
      BooleanSupplier abandoned,
      Consumer<XmlName> onNewName) {
    this.setup = setup;
    this.input = input;
    this.event = input.event();
    this.maxRecordBytes = maxRecordBytes;
    this.abandoned = abandoned;
    this.onNewName = onNewName;
    this.pipeline = setup.configuration.makePipelineConfiguration();
  }

  /** Reads to the end of the element that has just started, and puts it inside these tags. */
  NodeInfo element(Tag first, List<Tag> ancestors)
      throws InvalidXmlException, IOException, XPathException {
    TinyBuilder tree = new TinyBuilder(pipeline);
    tree.setStatistics(new Statistics(48, 8, 2, 1024));
    tree.setLineNumbering(true);
    tree.open();
    tree.startDocument(NONE);
    for (Tag ancestor : ancestors) {
      start(tree, ancestor);
    }
    recordBytes = 0;
    Deque<NamespaceMap> scopes = new ArrayDeque<>();
    scopes.push(start(tree, first));
    int element = tree.getTree().getNumberOfNodes() - 1;
    while (!scopes.isEmpty()) {
      switch (advance()) {
        case XMLStreamConstants.START_ELEMENT -> {
          flushText(tree);
          scopes.push(start(tree, tag(scopes.element())));
        }
        case XMLStreamConstants.END_ELEMENT -> {
          flushText(tree);
          tree.endElement();
          scopes.pop();
        }
        case XMLStreamConstants.CHARACTERS, XMLStreamConstants.CDATA, XMLStreamConstants.SPACE ->
            appendText();
        default -> {}
      }
      if (recordBytes > maxRecordBytes) {
        throw new InvalidXmlException(
            first.at().getLineNumber(),
            first.at().getColumnNumber(),
            "<%s> needs more than %d bytes of memory; point the top level at the elements that repeat inside it, or raise maxRecordBytes"
                .formatted(first.name().getDisplayName(), maxRecordBytes));
      }
    }
    for (int i = 0; i < ancestors.size(); i++) {
      tree.endElement();
    }
    tree.endDocument();
    tree.close();
    return tree.getTree().getNode(element);
  }

  int advance() throws InvalidXmlException, IOException {
    if (abandoned.getAsBoolean()) {
      throw new CancellationException();
    }
    return input.next();
  }

  private NamespaceMap start(TinyBuilder tree, Tag tag) throws XPathException {
    tree.startElement(
        tag.name(), Untyped.getInstance(), tag.attributes(), tag.namespaces(), tag.at(), NONE);
    return tag.namespaces();
  }

  /** The start tag that the input is at. */
  Tag tag(NamespaceMap inherited) throws InvalidXmlException {
    NamespaceMap namespaces = inherited;
    for (int i = 0; i < event.getNamespaceCount(); i++) {
      // A declaration counts as a name, since Saxon remembers namespaces too.
      NodeName declared =
          name(true, event.getNamespacePrefix(i), event.getNamespaceURI(i), "xmlns");
      namespaces = namespaces.bind(declared.getPrefix(), declared.getNamespaceUri());
    }
    Location at = event.getLocation();
    recordBytes += BYTES_PER_NODE;
    return new Tag(
        name(false, event.getPrefix(), event.getNamespaceURI(), event.getLocalName()),
        attributes(),
        namespaces,
        new Loc(null, at.getLineNumber(), at.getColumnNumber()));
  }

  private AttributeMap attributes() throws InvalidXmlException {
    int count = event.getAttributeCount();
    if (count == 0) {
      return EmptyAttributeMap.getInstance();
    }
    List<AttributeInfo> attributes = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      String prefix = event.getAttributePrefix(i);
      NodeName name =
          name(true, prefix, event.getAttributeNamespace(i), event.getAttributeLocalName(i));
      String value = event.getAttributeValue(i);
      recordBytes += 2 * BYTES_PER_NODE + value.length();
      attributes.add(
          new AttributeInfo(name, BuiltInAtomicType.UNTYPED_ATOMIC, value, Loc.NONE, NONE));
    }
    return new SmallAttributeMap(attributes);
  }

  private NodeName name(
      boolean attribute, @Nullable String prefix, @Nullable String namespace, String local)
      throws InvalidXmlException {
    Name key = new Name(attribute, prefix, namespace, local);
    NodeName name = names.get(key);
    if (name == null) {
      if (names.size() == MAX_NAMES) {
        throw input.fault("the document has more than " + MAX_NAMES + " different names");
      } else if (!Namespaces.admits(requireNonNullElse(namespace, ""))) {
        throw input.fault(
            "a namespace has more than %s characters, or this process has met %s others; declare it in the mapping"
                .formatted(Namespaces.MAX_LENGTH, Namespaces.MAX_COUNT));
      }
      name =
          new FingerprintedQName(
              requireNonNullElse(prefix, ""),
              NamespaceUri.of(requireNonNullElse(namespace, "")),
              local);
      setup.register(name);
      onNewName.accept(new XmlName(attribute, name.getStructuredQName()));
      names.put(key, name);
    }
    return name;
  }

  private void appendText() {
    int length = event.getTextLength();
    // Text is copied several times on its way to the database.
    recordBytes += 3L * length;
    if (recordBytes <= maxRecordBytes) {
      if (textLength + length > text.length) {
        text = Arrays.copyOf(text, Math.max(textLength + length, text.length + text.length / 2));
      }
      System.arraycopy(event.getTextCharacters(), event.getTextStart(), text, textLength, length);
      textLength += length;
    }
  }

  private void flushText(TinyBuilder tree) throws XPathException {
    if (textLength > 0) {
      tree.characters(
          StringTool.compress(text, 0, textLength, true), Loc.NONE, ReceiverOption.WHOLE_TEXT_NODE);
      recordBytes += BYTES_PER_NODE;
      textLength = 0;
    }
  }
}
