package io.afterword.xml;

import java.util.Set;
import net.sf.saxon.expr.Assignation;
import net.sf.saxon.expr.AxisExpression;
import net.sf.saxon.expr.Expression;
import net.sf.saxon.expr.FilterExpression;
import net.sf.saxon.expr.Operand;
import net.sf.saxon.expr.RootExpression;
import net.sf.saxon.expr.StaticProperty;
import net.sf.saxon.expr.SystemFunctionCall;
import net.sf.saxon.expr.XPathContext;
import net.sf.saxon.expr.elab.PullEvaluator;
import net.sf.saxon.om.AxisInfo;
import net.sf.saxon.om.Item;
import net.sf.saxon.om.SequenceIterator;
import net.sf.saxon.s9api.SaxonApiException;
import net.sf.saxon.s9api.XPathCompiler;
import net.sf.saxon.sxpath.XPathExpression;
import net.sf.saxon.trans.XPathException;
import net.sf.saxon.tree.iter.ManualIterator;

/** A compiled XPath, and what is known of how far it looks. */
final class Selector {
  private static final int UNBOUNDED = 1_000;

  final String setting;
  final Expression expression;
  private final XPathExpression compiled;

  Selector(XPathCompiler compiler, String setting, String xpath) {
    this.setting = setting;
    try {
      compiled = compiler.compile(xpath).getUnderlyingExpression();
    } catch (SaxonApiException e) {
      throw Settings.invalid(
          setting, "expected an XPath, found '" + xpath + "': " + e.getMessage());
    }
    expression = compiled.getInternalExpression();
  }

  /** Refuses a path that could leave the record, where it would wrongly find nothing. */
  void requireWithin(int depth) {
    if (climb() > depth || (expression.getDependencies() & StaticProperty.DEPENDS_ON_LAST) != 0) {
      throw Settings.invalid(
          setting,
          "the path looks outside the top level's element, which alone is in memory; use a relative path, an ancestor's attribute (../@name), or fromParent with a level for the enclosing element");
    }
  }

  /** The most steps that the path can take upward. */
  int climb() {
    return climb(expression);
  }

  boolean isPositional() {
    return FilterExpression.isPositionalFilter(
        expression, expression.getConfiguration().getTypeHierarchy());
  }

  /** Prepares to evaluate the path many times, on one thread. */
  synchronized Evaluator evaluator() {
    XPathContext context = compiled.createDynamicContext().getXPathContextObject();
    ManualIterator focus = new ManualIterator();
    context.setCurrentIterator(focus);
    return new Evaluator(this, expression.makeElaborator().elaborateForPull(), context, focus);
  }

  record Evaluator(
      Selector source, PullEvaluator path, XPathContext context, ManualIterator focus) {
    SequenceIterator select(Item item, int position) throws XPathException {
      focus.setContextItem(item);
      focus.setPosition(position);
      return path.iterate(context);
    }
  }

  private static int climb(Expression expression) {
    if (expression instanceof RootExpression || readsWholeDocument(expression)) {
      return UNBOUNDED;
    }
    if (expression instanceof AxisExpression step) {
      return switch (step.getAxis()) {
        case AxisInfo.PARENT, AxisInfo.PRECEDING_SIBLING, AxisInfo.FOLLOWING_SIBLING -> 1;
        case AxisInfo.ANCESTOR, AxisInfo.ANCESTOR_OR_SELF, AxisInfo.PRECEDING, AxisInfo.FOLLOWING ->
            UNBOUNDED;
        default -> 0;
      };
    }
    boolean chained = expression instanceof Assignation;
    int sum = 0;
    int most = 0;
    for (Operand operand : expression.operands()) {
      int climb = climb(operand.getChildExpression());
      chained |= operand.setsNewFocus();
      sum += climb;
      most = Math.max(most, climb);
    }
    return chained ? sum : most;
  }

  private static boolean readsWholeDocument(Expression expression) {
    return expression instanceof SystemFunctionCall call
        && Set.of("root", "id", "idref", "path").contains(call.getFunctionName().getLocalPart());
  }
}
