package io.afterword.xml;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.XMLConstants;
import net.sf.saxon.om.NodeName;
import org.jspecify.annotations.Nullable;

/** A top-level row path, matched against the open elements while the document streams by. */
final class RecordPath {
  static final String NAME =
      "(?:(?:[\\p{L}_][\\p{L}\\p{N}_.-]*|\\*):)?(?:[\\p{L}_][\\p{L}\\p{N}_.-]*|\\*)";

  /** The state before the root element. Bit n of a state says that n steps have matched. */
  static final long START = 1;

  private static final int MAX_STEPS = 62;
  private static final Pattern STEP = Pattern.compile("(//?)(" + NAME + ")");
  private static final Pattern PATH =
      Pattern.compile("(?s)((?://?" + NAME + "){1," + MAX_STEPS + "})(?:\\s*\\[(.*)])?");

  /** A null namespace or name matches any. */
  private record Step(boolean anyDepth, @Nullable String namespace, @Nullable String name) {
    boolean matches(NodeName element) {
      return (name == null || name.equals(element.getLocalPart())) && sharesNamespace(element);
    }

    boolean sharesNamespace(NodeName element) {
      return namespace == null || namespace.equals(element.getNamespaceUri().toString());
    }

    boolean resembles(NodeName element) {
      return element.getLocalPart().equalsIgnoreCase(name);
    }
  }

  private final String text;
  private final List<Step> steps = new ArrayList<>();
  private final @Nullable String predicate;

  RecordPath(XmlLevel level, Map<String, String> namespaces) {
    text = level.path;
    Matcher path = PATH.matcher(text);
    if (!path.matches()) {
      throw Settings.invalid(
          level.setting(),
          "expected an absolute path of element names with at most one condition at its end, such as /shop/order or //order[@paid]");
    }
    predicate = path.group(2);
    for (Matcher step = STEP.matcher(path.group(1)); step.find(); ) {
      String name = step.group(2);
      int colon = name.indexOf(':');
      String prefix = colon < 0 ? "" : name.substring(0, colon);
      String local = name.substring(colon + 1);
      String namespace =
          name.startsWith("*") ? null : namespaces.getOrDefault(prefix, XMLConstants.NULL_NS_URI);
      steps.add(new Step(step.group(1).equals("//"), namespace, local.equals("*") ? null : local));
    }
  }

  Optional<String> predicate() {
    return Optional.ofNullable(predicate);
  }

  /** The state inside an element, given its parent's; 0 if nothing in it can match. */
  long enter(long state, NodeName element) {
    long next = 0;
    for (int i = 0; i < steps.size(); i++) {
      if ((state & 1L << i) != 0) {
        Step step = steps.get(i);
        next |= (step.anyDepth() ? 1L << i : 0) | (step.matches(element) ? 2L << i : 0);
      }
    }
    return next;
  }

  boolean isMatch(long state) {
    return (state & 1L << steps.size()) != 0;
  }

  /** Whether the children of an element with this state are where the records must be. */
  boolean isList(long state) {
    int last = steps.size() - 1;
    return (state & 1L << last) != 0 && !steps.get(last).anyDepth();
  }

  boolean fits(long state, NodeName element) {
    return anyNextStep(state, step -> step.matches(element));
  }

  /** Whether letter case or namespace keeps the element from being a next step. */
  boolean nearlyFits(long state, NodeName element) {
    return anyNextStep(state, step -> step.resembles(element) && !step.matches(element));
  }

  /** Whether letter case alone does. */
  boolean missesByCase(long state, NodeName element) {
    return anyNextStep(
        state,
        step -> step.resembles(element) && step.sharesNamespace(element) && !step.matches(element));
  }

  /** Whether the element is named like a record, wherever it is. */
  boolean endsLike(NodeName element) {
    return steps.get(steps.size() - 1).resembles(element);
  }

  private boolean anyNextStep(long state, Predicate<Step> test) {
    for (int i = 0; i < steps.size(); i++) {
      if ((state & 1L << i) != 0 && test.test(steps.get(i))) {
        return true;
      }
    }
    return false;
  }

  @Override
  public String toString() {
    return text;
  }
}
