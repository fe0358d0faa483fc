package io.afterword.xml;

import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import net.sf.saxon.expr.AttributeGetter;
import net.sf.saxon.expr.AxisExpression;
import net.sf.saxon.expr.ContextItemExpression;
import net.sf.saxon.expr.ContextSwitchingExpression;
import net.sf.saxon.expr.Expression;
import net.sf.saxon.expr.FilterExpression;
import net.sf.saxon.expr.Operand;
import net.sf.saxon.expr.RootExpression;
import net.sf.saxon.expr.sort.DocumentSorter;
import net.sf.saxon.om.AxisInfo;
import net.sf.saxon.om.Item;
import net.sf.saxon.om.NodeInfo;
import net.sf.saxon.pattern.NodeTest;
import net.sf.saxon.tree.iter.AxisIterator;
import net.sf.saxon.type.Type;

/**
 * Finds a step of a path that misses what a document holds. Letter case, namespace, or an attribute
 * in place of an element is a fault in any record. Another depth is one only if the step matches
 * nowhere, since an optional name often has namesakes further down. It serves one document, and
 * leaves a path alone once its steps have matched, until a namesake appears.
 */
final class MissedValues {
  private static final int MAX_NAMES_SHOWN = 8;

  /** What one path has met so far. */
  private static final class Watch {
    final String setting;
    final Set<XmlName> unmatched = new HashSet<>();

    /** Each is a fault if its name stays unmatched. */
    final Map<XmlName, InvalidXmlException> elsewhere = new LinkedHashMap<>();

    Watch(Selector selector) {
      setting = selector.setting;
      addNames(selector.expression);
    }

    private void addNames(Expression path) {
      MappedNames.askedBy(path).ifPresent(unmatched::add);
      path.operands().forEach(operand -> addNames(operand.getChildExpression()));
    }

    boolean isUndecided(XmlName name) {
      return unmatched.contains(name) && !elsewhere.containsKey(name);
    }
  }

  private final MappedNames names;
  private final Set<XmlName> seen = new HashSet<>();
  private final Map<Selector, Watch> watches = new LinkedHashMap<>();
  private boolean sawNamesake;

  MissedValues(MappedNames names) {
    this.names = names;
  }

  /** Is told each different name in the document. */
  void note(XmlName name) {
    seen.add(name);
    sawNamesake = sawNamesake || names.isNamesake(name);
  }

  void check(Selector selector, Item start) throws InvalidXmlException {
    Watch watch = watches.computeIfAbsent(selector, Watch::new);
    if (start instanceof NodeInfo node
        && (sawNamesake || !Collections.disjoint(seen, watch.unmatched))) {
      follow(watch, node, selector.expression, Set.of(node));
    }
  }

  /** Also looks for a nested level's rows without the element that should enclose them. */
  void checkNested(Selector rows, Item parent) throws InvalidXmlException {
    check(rows, parent);
    Watch watch = watches.computeIfAbsent(rows, Watch::new);
    XmlName wanted = watch.unmatched.isEmpty() ? null : lastName(rows.expression).orElse(null);
    if (wanted == null
        || !(parent instanceof NodeInfo node)
        || !seen.contains(wanted)
        || !watch.isUndecided(wanted)
        || names.isUsedAgain(wanted)
        || names.isIgnored(wanted)) {
      return;
    }
    for (NodeInfo child : along(node, AxisInfo.CHILD)) {
      if (isNamed(child) && XmlName.of(child).equals(wanted)) {
        String found = wanted + " directly inside " + XmlName.of(node);
        watch.elsewhere.put(wanted, fault(watch, child, "rows at that path", found, wanted));
        return;
      }
    }
  }

  void end() throws InvalidXmlException {
    for (Watch watch : watches.values()) {
      for (Map.Entry<XmlName, InvalidXmlException> miss : watch.elsewhere.entrySet()) {
        if (watch.unmatched.contains(miss.getKey())) {
          throw miss.getValue();
        }
      }
    }
  }

  /** The first few attributes and children of a row that the mapping says nothing of. */
  List<String> unknownIn(NodeInfo row) {
    return partsOf(row).stream()
        .filter(names::isUnknown)
        .map(XmlName::toString)
        .distinct()
        .limit(MAX_NAMES_SHOWN)
        .toList();
  }

  /** Checks each step, and returns the nodes that the path could reach if all conditions held. */
  private Set<NodeInfo> follow(Watch watch, NodeInfo start, Expression path, Set<NodeInfo> from)
      throws InvalidXmlException {
    if (path instanceof ContextItemExpression) {
      return from;
    } else if (path instanceof ContextSwitchingExpression pair) {
      Set<NodeInfo> first = follow(watch, start, pair.getSelectExpression(), from);
      Set<NodeInfo> second = follow(watch, start, pair.getActionExpression(), first);
      return path instanceof FilterExpression ? first : second;
    }
    Set<NodeInfo> reached = new LinkedHashSet<>();
    for (NodeInfo node : from) {
      if (path instanceof RootExpression) {
        reached.add(node.getRoot());
      } else if (path instanceof AxisExpression || path instanceof AttributeGetter) {
        reached.addAll(step(watch, start, path, node));
      }
    }
    for (Operand operand : path.operands()) {
      if (operand.hasSameFocus()) {
        reached.addAll(follow(watch, start, operand.getChildExpression(), from));
      }
    }
    return reached;
  }

  private Set<NodeInfo> step(Watch watch, NodeInfo start, Expression step, NodeInfo from)
      throws InvalidXmlException {
    int axis = step instanceof AxisExpression along ? along.getAxis() : AxisInfo.ATTRIBUTE;
    Set<NodeInfo> nodes = along(from, axis);
    Optional<XmlName> asked = MappedNames.askedBy(step);
    if (asked.isEmpty()) {
      NodeTest test = ((AxisExpression) step).getNodeTest();
      nodes.removeIf(node -> test != null && !test.test(node));
      return nodes;
    }
    XmlName wanted = asked.get();
    nodes.removeIf(node -> !isNamed(node) || !XmlName.of(node).resembles(wanted));
    Set<NodeInfo> matches = new LinkedHashSet<>(nodes);
    matches.removeIf(node -> !XmlName.of(node).equals(wanted));
    if (!matches.isEmpty()) {
      watch.unmatched.remove(wanted);
      return matches;
    }
    // Above the start, a record's ancestors are in memory without their other children.
    if ((axis == AxisInfo.CHILD || axis == AxisInfo.ATTRIBUTE) && from.compareOrder(start) >= 0) {
      nodes.addAll(ofOtherKind(wanted, from));
      if (axis == AxisInfo.CHILD && watch.isUndecided(wanted) && !names.isIgnored(wanted)) {
        lookDeeper(watch, wanted, from);
      }
    }
    for (NodeInfo node : nodes) {
      XmlName found = XmlName.of(node);
      if (names.isUnknown(found)) {
        throw fault(watch, node, wanted.withNamespace(), found.withNamespace(), found);
      }
    }
    return matches;
  }

  /** The element's own children in place of an attribute, or the reverse; not an extension's. */
  private static Set<NodeInfo> ofOtherKind(XmlName wanted, NodeInfo from) {
    Set<NodeInfo> nodes = along(from, wanted.attribute() ? AxisInfo.CHILD : AxisInfo.ATTRIBUTE);
    String namespace = wanted.attribute() ? from.getURI() : "";
    nodes.removeIf(
        node ->
            !isNamed(node)
                || !XmlName.of(node).isOtherKindOf(wanted)
                || !node.getURI().equals(namespace));
    return nodes;
  }

  /** A child that repeats a name of its parent, such as an id, is another thing and no wrapper. */
  private void lookDeeper(Watch watch, XmlName wanted, NodeInfo from) {
    Set<XmlName> own = new HashSet<>(partsOf(from));
    for (NodeInfo child : along(from, AxisInfo.CHILD)) {
      List<XmlName> parts = partsOf(child);
      if (parts.contains(wanted)
          && names.isUnknown(XmlName.of(child))
          && Collections.disjoint(parts, own)) {
        XmlName wrapper = XmlName.of(child);
        watch.elsewhere.put(
            wanted, fault(watch, child, wanted.toString(), "it inside " + wrapper, wrapper));
        return;
      }
    }
  }

  private static List<XmlName> partsOf(NodeInfo node) {
    return Stream.concat(
            along(node, AxisInfo.ATTRIBUTE).stream(), along(node, AxisInfo.CHILD).stream())
        .filter(MissedValues::isNamed)
        .map(XmlName::of)
        .toList();
  }

  /** The name of what a path ends at. */
  private static Optional<XmlName> lastName(Expression path) {
    if (path instanceof DocumentSorter sorted) {
      return lastName(sorted.getBaseExpression());
    } else if (path instanceof ContextSwitchingExpression pair) {
      return lastName(
          path instanceof FilterExpression
              ? pair.getSelectExpression()
              : pair.getActionExpression());
    }
    return MappedNames.askedBy(path);
  }

  private static InvalidXmlException fault(
      Watch watch, NodeInfo at, String expected, String found, XmlName toIgnore) {
    return RowExtractor.fault(
        at,
        "%s: expected %s, found %s; %s"
            .formatted(watch.setting, expected, found, MappedNames.remedy(toIgnore)));
  }

  private static Set<NodeInfo> along(NodeInfo from, int axis) {
    Set<NodeInfo> nodes = new LinkedHashSet<>();
    AxisIterator iterator = from.iterateAxis(axis);
    for (NodeInfo node = iterator.next(); node != null; node = iterator.next()) {
      nodes.add(node);
    }
    return nodes;
  }

  private static boolean isNamed(NodeInfo node) {
    return node.getNodeKind() == Type.ELEMENT || node.getNodeKind() == Type.ATTRIBUTE;
  }
}
