package io.afterword.xml;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import net.sf.saxon.s9api.XPathCompiler;

/** A mapping, checked and compiled. */
final class Plan {
  private static final Pattern DOWNWARD =
      Pattern.compile("(\\.//?)?" + RecordPath.NAME + "(//?" + RecordPath.NAME + ")*");
  private static final Pattern ANCESTORS_ATTRIBUTE =
      Pattern.compile("(\\.\\./)+@" + RecordPath.NAME);

  sealed interface Value {}

  record Selected(Selector selector) implements Value {}

  /** A column of the level with this index. */
  record Carried(int level, int column) implements Value {}

  record Given(String rowColumn) implements Value {}

  /** A level, with its index in {@link #levels} and its parent's, which is -1 at the top. */
  record Level(int index, int parent, XmlLevel declared, Selector rows, List<Value> values) {}

  /** Parents come before their children, which is the order that foreign keys need. */
  final List<Level> levels = new ArrayList<>();

  final List<RecordPath> recordPaths = new ArrayList<>();
  final MappedNames names;
  final XPathSetup setup = new XPathSetup();
  private final XPathCompiler compiler = setup.newCompiler();

  Plan(Map<String, String> namespaces, Set<String> ignored, List<XmlLevel> topLevels) {
    names = new MappedNames(ignored);
    namespaces.forEach(compiler::declareNamespace);
    Namespaces.declare(namespaces.values());
    for (XmlLevel level : topLevels) {
      RecordPath path = new RecordPath(level, namespaces);
      path.predicate().ifPresent(predicate -> checkPredicate(level, predicate));
      recordPaths.add(path);
      add(level, -1, new Selector(compiler, level.setting(), level.path), 0);
    }
  }

  /** The depth is the least number of steps from the record down to this level's rows. */
  private void add(XmlLevel declared, int parent, Selector rows, int depth) {
    if (declared.table == null && declared.nested.isEmpty()) {
      throw Settings.invalid(declared.setting(), "expected a target table; name it with into");
    }
    if (declared.table != null && declared.columns.isEmpty()) {
      throw Settings.invalid(declared.setting(), "expected at least one column, found none");
    }
    names.add(rows.expression, parent >= 0 && levels.get(parent).parent() < 0);
    List<Value> values =
        declared.columns.stream().map(column -> value(declared, column, parent, depth)).toList();
    int index = levels.size();
    levels.add(new Level(index, parent, declared, rows, values));
    for (XmlLevel child : declared.nested) {
      Selector childRows = new Selector(compiler, child.setting(), child.path);
      childRows.requireWithin(depth);
      add(child, index, childRows, depth - childRows.climb() + stepsDown(child.path));
    }
  }

  private Value value(XmlLevel level, XmlLevel.Column column, int parent, int depth) {
    String setting = level.setting(column.name());
    return switch (column.source()) {
      case ROW -> new Given(column.from());
      case PARENT -> carried(setting, column.from(), parent);
      case XPATH -> {
        Selector selector = new Selector(compiler, setting, column.from());
        if (!ANCESTORS_ATTRIBUTE.matcher(column.from()).matches()) {
          selector.requireWithin(depth);
        }
        names.add(selector.expression, parent < 0);
        yield new Selected(selector);
      }
    };
  }

  private Carried carried(String setting, String name, int parent) {
    for (int level = parent; level >= 0; level = levels.get(level).parent()) {
      int column = levels.get(level).declared().indexOf(name);
      if (column >= 0) {
        return new Carried(level, column);
      }
    }
    throw Settings.invalid(setting, "no enclosing level has a column '" + name + "'");
  }

  private void checkPredicate(XmlLevel level, String predicate) {
    Selector selector = new Selector(compiler, level.setting(), predicate);
    selector.requireWithin(0);
    if (selector.isPositional()) {
      throw Settings.invalid(
          level.setting(),
          "a top level is read one element at a time and cannot be filtered by position; nest it in a level for its parent");
    }
  }

  private static int stepsDown(String path) {
    String steps = path.replaceAll("\\[[^\\]]*]", "");
    return DOWNWARD.matcher(steps).matches()
        ? steps.replaceFirst("^\\./+", "").split("/+", -1).length
        : 0;
  }
}
