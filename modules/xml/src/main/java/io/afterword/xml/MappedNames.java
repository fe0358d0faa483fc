package io.afterword.xml;

import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import net.sf.saxon.expr.AttributeGetter;
import net.sf.saxon.expr.AxisExpression;
import net.sf.saxon.expr.ContextSwitchingExpression;
import net.sf.saxon.expr.Expression;
import net.sf.saxon.expr.Operand;
import net.sf.saxon.pattern.NameTest;
import net.sf.saxon.type.Type;

/** The names that a mapping's paths use, and those that it has been told to ignore. */
final class MappedNames {
  private final Set<String> ignored;
  private final Set<XmlName> used = new HashSet<>();
  private final Set<XmlName> usedAgain = new HashSet<>();
  private final Set<XmlName> readFromRecords = new HashSet<>();

  MappedNames(Set<String> ignored) {
    this.ignored = ignored;
  }

  /** The name that this part of a path asks for, if it is a step with a name. */
  static Optional<XmlName> askedBy(Expression step) {
    if (step instanceof AttributeGetter getter) {
      return Optional.of(XmlName.ofAttribute(getter.getAttributeName()));
    } else if (step instanceof AxisExpression axis && axis.getNodeTest() instanceof NameTest test) {
      return Optional.of(
          new XmlName(test.getNodeKind() == Type.ATTRIBUTE, test.getMatchingNodeName()));
    }
    return Optional.empty();
  }

  /** Notes a path's names, and says whether it has any. */
  boolean add(Expression path, boolean startsAtRecord) {
    if (path instanceof ContextSwitchingExpression pair) {
      // Saxon writes a single step as ./name.
      boolean moved = add(pair.getSelectExpression(), startsAtRecord);
      return add(pair.getActionExpression(), startsAtRecord && !moved) || moved;
    }
    Optional<XmlName> name = askedBy(path);
    if (name.isPresent() && !used.add(name.get())) {
      usedAgain.add(name.get());
    }
    if (startsAtRecord) {
      name.ifPresent(readFromRecords::add);
    }
    boolean named = name.isPresent();
    for (Operand operand : path.operands()) {
      named |= add(operand.getChildExpression(), startsAtRecord && operand.hasSameFocus());
    }
    return named;
  }

  /** Whether the mapping says nothing of this name. */
  boolean isUnknown(XmlName name) {
    return !used.contains(name) && !name.isStandard() && !isIgnored(name);
  }

  boolean isIgnored(XmlName name) {
    return ignored.contains(name.written());
  }

  /** Whether this is an unknown name that resembles one in a path. */
  boolean isNamesake(XmlName name) {
    return isUnknown(name)
        && used.stream().anyMatch(other -> name.resembles(other) || name.isOtherKindOf(other));
  }

  /** Whether more than one step asks for this name. */
  boolean isUsedAgain(XmlName name) {
    return usedAgain.contains(name);
  }

  /** Whether the mapping would read such a child or attribute of a record. */
  boolean isPartOfRecord(XmlName name) {
    return readFromRecords.stream().anyMatch(name::resembles);
  }

  static String remedy(XmlName found) {
    return "correct the path or the mapping's namespaces, or add \"%s\" to its ignore setting"
        .formatted(found.written());
  }
}
