package io.afterword.xml;

import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import net.sf.saxon.expr.parser.Loc;
import net.sf.saxon.om.AttributeInfo;
import net.sf.saxon.om.AttributeMap;
import net.sf.saxon.om.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * Watches one document's elements outside records, for records that the row paths miss. An empty
 * list may still have a header, as a feed has its title and links.
 */
final class MissedRecords {
  /** The elements of one name in one parent. */
  private static final class Siblings {
    final XmlName name;
    final Loc first;
    int count;
    boolean hasParts;
    boolean hasPartOfRecord;

    Siblings(XmlName name, Loc first) {
      this.name = name;
      this.first = first;
    }
  }

  /**
   * An element that has not ended.
   *
   * @param isList whether the row paths name its children
   * @param within the paths whose records could be expected in it, at any depth
   * @param isStray whether it is in such a place and named like a record
   */
  private record Open(
      Siblings kind,
      Loc at,
      boolean isList,
      BitSet within,
      boolean isStray,
      Map<XmlName, Siblings> children) {}

  private final List<RecordPath> paths;
  private final MappedNames names;
  private final Deque<Open> open = new ArrayDeque<>();
  private final BitSet matchedPaths = new BitSet();

  /** By path: it is a fault if that path finds no record. */
  private final Map<Integer, InvalidXmlException> otherNamespace = new TreeMap<>();

  /** It is a fault if no path finds a record. */
  private @Nullable InvalidXmlException likelyRecord;

  MissedRecords(Plan plan) {
    paths = plan.recordPaths;
    names = plan.names;
  }

  void matched(int path) {
    matchedPaths.set(path);
  }

  /** Takes an element that is no record, with the paths' states outside and inside it. */
  void enter(NodeName element, AttributeMap attributes, Loc at, long[] outside, long[] inside)
      throws InvalidXmlException {
    XmlName name = XmlName.ofElement(element);
    boolean fitsAPath = false;
    boolean isList = false;
    boolean isAStep = false;
    boolean isStray = false;
    Open parent = open.peekLast();
    BitSet within = parent == null ? new BitSet() : (BitSet) parent.within().clone();
    for (int i = 0; i < paths.size(); i++) {
      RecordPath path = paths.get(i);
      fitsAPath |= inside[i] != 0;
      isList |= path.isList(inside[i]);
      isAStep |= path.fits(outside[i], element);
      if (path.nearlyFits(outside[i], element) && names.isUnknown(name)) {
        within.set(i);
      }
      isStray |= within.get(i) && path.endsLike(element);
      if (path.isList(inside[i])) {
        within.set(i);
      }
      if (path.missesByCase(outside[i], element) && names.isUnknown(name)) {
        throw fault(name, at);
      } else if (path.nearlyFits(outside[i], element) && names.isUnknown(name)) {
        otherNamespace.computeIfAbsent(i, absent -> fault(name, at));
      } else if (isUndecided()
          && path.endsLike(element)
          && inside[i] == 0
          && !names.isIgnored(name)) {
        likelyRecord = fault(name, at);
      }
    }
    if (open.isEmpty() && !fitsAPath) {
      throw fault(name, at);
    }
    if (parent != null) {
      notePart(name);
    }
    isStray &= !isAStep && !names.isIgnored(name);
    open.addLast(new Open(join(name, at), at, isList, within, isStray, new LinkedHashMap<>()));
    for (AttributeInfo attribute : attributes) {
      notePart(XmlName.ofAttribute(attribute.getNodeName()));
    }
  }

  void leave() {
    Open parent = open.getLast();
    for (Siblings kind : parent.children().values()) {
      if (isUndecided() && names.isUnknown(kind.name) && lookLikeRecords(kind, parent)) {
        likelyRecord = fault(kind.name, kind.first);
      }
    }
    open.removeLast();
  }

  void end() throws InvalidXmlException {
    for (Map.Entry<Integer, InvalidXmlException> miss : otherNamespace.entrySet()) {
      if (!matchedPaths.get(miss.getKey())) {
        throw miss.getValue();
      }
    }
    if (matchedPaths.isEmpty() && likelyRecord != null) {
      throw likelyRecord;
    }
  }

  private static boolean lookLikeRecords(Siblings kind, Open parent) {
    boolean fillTheList = parent.isList() && parent.children().size() == 1;
    return kind.count > 1 ? fillTheList || kind.hasPartOfRecord : fillTheList && kind.hasParts;
  }

  private Siblings join(XmlName name, Loc at) {
    Open parent = open.peekLast();
    if (parent == null) {
      return new Siblings(name, at);
    }
    Siblings kind = parent.children().computeIfAbsent(name, first -> new Siblings(name, at));
    kind.count++;
    return kind;
  }

  /** Takes an attribute or child of the innermost open element. */
  private void notePart(XmlName part) throws InvalidXmlException {
    Open owner = open.getLast();
    Siblings kind = owner.kind();
    if (owner.isStray() && names.isPartOfRecord(part)) {
      open.removeLast();
      throw fault(kind.name, owner.at());
    }
    kind.hasParts = true;
    kind.hasPartOfRecord |= isUndecided() && names.isPartOfRecord(part);
  }

  private boolean isUndecided() {
    return likelyRecord == null && matchedPaths.isEmpty();
  }

  private InvalidXmlException fault(XmlName found, Loc at) {
    return new InvalidXmlException(
        at.getLineNumber(),
        at.getColumnNumber(),
        "expected elements for the row paths %s, found %s at %s/%s; %s"
            .formatted(
                paths,
                found.withNamespace(),
                open.stream().map(parent -> "/" + parent.kind().name.written()).collect(joining()),
                found.written(),
                open.isEmpty()
                    ? "check the paths and the mapping's namespaces"
                    : MappedNames.remedy(found)));
  }
}
