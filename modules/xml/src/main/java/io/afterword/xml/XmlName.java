package io.afterword.xml;

import javax.xml.XMLConstants;
import net.sf.saxon.om.NodeInfo;
import net.sf.saxon.om.NodeName;
import net.sf.saxon.om.StructuredQName;
import net.sf.saxon.type.Type;

/** The name of an element or attribute. Its prefix plays no part in comparisons. */
record XmlName(boolean attribute, StructuredQName name) {
  static XmlName ofElement(NodeName name) {
    return new XmlName(false, name.getStructuredQName());
  }

  static XmlName ofAttribute(NodeName name) {
    return new XmlName(true, name.getStructuredQName());
  }

  static XmlName of(NodeInfo node) {
    return new XmlName(
        node.getNodeKind() == Type.ATTRIBUTE,
        new StructuredQName(node.getPrefix(), node.getNamespaceUri(), node.getLocalPart()));
  }

  /** Whether the two are the same but for letter case and namespace. */
  boolean resembles(XmlName other) {
    return attribute == other.attribute
        && name.getLocalPart().equalsIgnoreCase(other.name.getLocalPart());
  }

  /** Whether one is an attribute and the other an element, of much the same name. */
  boolean isOtherKindOf(XmlName other) {
    return attribute != other.attribute
        && name.getLocalPart().equalsIgnoreCase(other.name.getLocalPart());
  }

  /** Attributes such as {@code xml:lang} and {@code xsi:type} can be on any element. */
  boolean isStandard() {
    return namespace().equals(XMLConstants.XML_NS_URI)
        || namespace().equals(XMLConstants.W3C_XML_SCHEMA_INSTANCE_NS_URI);
  }

  /** As the document has it, with its prefix. */
  String written() {
    return name.getDisplayName();
  }

  String withNamespace() {
    return this + (namespace().isEmpty() ? " in no namespace" : " in the namespace " + namespace());
  }

  private String namespace() {
    return name.getNamespaceUri().toString();
  }

  @Override
  public String toString() {
    return attribute ? "@" + written() : "<" + written() + ">";
  }
}
