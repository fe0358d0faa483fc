package io.afterword.xml;

import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import net.sf.saxon.expr.AttributeGetter;
import net.sf.saxon.expr.AxisExpression;
import net.sf.saxon.expr.ContextItemExpression;
import net.sf.saxon.expr.ContextSwitchingExpression;
import net.sf.saxon.expr.Expression;
import net.sf.saxon.expr.FilterExpression;
import net.sf.saxon.expr.Operand;
import net.sf.saxon.expr.RootExpression;
import net.sf.saxon.om.AxisInfo;
import net.sf.saxon.om.Item;
import net.sf.saxon.om.NodeInfo;
import net.sf.saxon.om.NodeName;
import net.sf.saxon.pattern.NodeTest;
import net.sf.saxon.tree.iter.AxisIterator;
import net.sf.saxon.type.Type;

/**
 * Finds a step of a path that matches nothing in a record only because of letter case or namespace.
 * It serves one document, and does no work until that has shown such a name.
 */
final class MissedValues {
  private static final int MAX_NAMES_SHOWN = 8;

  private final MappedNames names;
  private boolean sawNamesake;

  MissedValues(MappedNames names) {
    this.names = names;
  }

  /** Is told each different name in the document. */
  void note(NodeName name) {
    sawNamesake =
        sawNamesake
            || names.isNamesake(XmlName.ofElement(name))
            || names.isNamesake(XmlName.ofAttribute(name));
  }

  void check(Selector selector, Item start) throws InvalidXmlException {
    if (sawNamesake && start instanceof NodeInfo node) {
      follow(selector.setting(), selector.expression(), Set.of(node));
    }
  }

  /** The first few attributes and children of a row that the mapping says nothing of. */
  Set<String> unknownIn(NodeInfo row) {
    Set<String> unknown = new LinkedHashSet<>();
    for (int axis : new int[] {AxisInfo.ATTRIBUTE, AxisInfo.CHILD}) {
      for (NodeInfo part : along(row, axis)) {
        if (isNamed(part)
            && unknown.size() < MAX_NAMES_SHOWN
            && names.isUnknown(XmlName.of(part))) {
          unknown.add(XmlName.of(part).toString());
        }
      }
    }
    return unknown;
  }

  /** Checks each step, and returns the nodes that the path could reach if all conditions held. */
  private Set<NodeInfo> follow(String setting, Expression path, Set<NodeInfo> from)
      throws InvalidXmlException {
    if (path instanceof ContextItemExpression) {
      return from;
    } else if (path instanceof ContextSwitchingExpression pair) {
      Set<NodeInfo> first = follow(setting, pair.getSelectExpression(), from);
      Set<NodeInfo> second = follow(setting, pair.getActionExpression(), first);
      return path instanceof FilterExpression ? first : second;
    }
    Set<NodeInfo> reached = new LinkedHashSet<>();
    for (NodeInfo node : from) {
      if (path instanceof RootExpression) {
        reached.add(node.getRoot());
      } else if (path instanceof AxisExpression || path instanceof AttributeGetter) {
        reached.addAll(step(setting, path, node));
      }
    }
    for (Operand operand : path.operands()) {
      if (operand.hasSameFocus()) {
        reached.addAll(follow(setting, operand.getChildExpression(), from));
      }
    }
    return reached;
  }

  private Set<NodeInfo> step(String setting, Expression step, NodeInfo from)
      throws InvalidXmlException {
    Set<NodeInfo> nodes =
        along(from, step instanceof AxisExpression axis ? axis.getAxis() : AxisInfo.ATTRIBUTE);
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
    for (NodeInfo node : nodes) {
      XmlName found = XmlName.of(node);
      if (matches.isEmpty() && names.isUnknown(found)) {
        throw RowExtractor.fault(
            node,
            "%s: expected %s, found %s; %s"
                .formatted(
                    setting,
                    wanted.withNamespace(),
                    found.withNamespace(),
                    MappedNames.remedy(found)));
      }
    }
    return matches;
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
