package io.afterword.xml;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
      return (name == null || name.equals(element.getLocalPart()))
          && (namespace == null || namespace.equals(element.getNamespaceUri().toString()));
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
      steps.add(
          new Step(
              step.group(1).equals("//"),
              name.startsWith("*")
                  ? null
                  : namespaces.getOrDefault(prefix, XMLConstants.NULL_NS_URI),
              local.equals("*") ? null : local));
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

  /** Whether only its namespace keeps this element from being one of the path's steps. */
  boolean missesByNamespace(NodeName element) {
    return steps.stream().anyMatch(step -> element.getLocalPart().equals(step.name()))
        && steps.stream().noneMatch(step -> step.matches(element));
  }

  @Override
  public String toString() {
    return text;
  }
}
