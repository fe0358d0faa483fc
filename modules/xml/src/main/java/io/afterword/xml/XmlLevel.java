package io.afterword.xml;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One level of a mapping: a row path, the columns of each row, the table they go to, and the levels
 * nested in it. Immutable; each method returns a new level.
 */
public final class XmlLevel {
  /** Where a column's value comes from. */
  enum Source {
    XPATH,
    PARENT,
    ROW
  }

  record Column(String name, Source source, String from, @Nullable XmlType type) {}

  final String path;
  final @Nullable String table;
  final List<Column> columns;
  final List<XmlLevel> nested;

  private XmlLevel(
      String path, @Nullable String table, List<Column> columns, List<XmlLevel> nested) {
    this.path = path;
    this.table = table;
    this.columns = columns;
    this.nested = nested;
  }

  /**
   * Makes a row of each match. A top-level path is absolute, such as {@code /shop/order} or {@code
   * //order[@paid]}; a nested one is any XPath that starts from its parent's row.
   */
  public static XmlLevel rows(String path) {
    return new XmlLevel(Settings.text("rows", path).strip(), null, List.of(), List.of());
  }

  /** The target table. A level that only holds columns for its nested levels needs none. */
  public XmlLevel into(String table) {
    return new XmlLevel(path, Settings.text("into", table), columns, nested);
  }

  /** A column read by XPath, whose type is that of the table's column. */
  public XmlLevel column(String name, String xpath) {
    return with(name, Source.XPATH, xpath, null);
  }

  /** A column read by XPath, as this type. */
  public XmlLevel column(String name, String xpath, XmlType type) {
    return with(name, Source.XPATH, xpath, requireNonNull(type, "type"));
  }

  /** A column that carries the value of a column of the nearest enclosing level that has it. */
  public XmlLevel fromParent(String name, String parentColumn) {
    return with(name, Source.PARENT, parentColumn, null);
  }

  /** A column that carries a value of the source row, such as its id. */
  public XmlLevel fromRow(String name, String rowColumn) {
    return with(name, Source.ROW, rowColumn, null);
  }

  public XmlLevel nested(XmlLevel level) {
    return new XmlLevel(path, table, columns, plus(nested, level));
  }

  int indexOf(String column) {
    return IntStream.range(0, columns.size())
        .filter(i -> columns.get(i).name().equalsIgnoreCase(column))
        .findFirst()
        .orElse(-1);
  }

  /** This level and all below it, parents first. */
  Stream<XmlLevel> andBelow() {
    return Stream.concat(Stream.of(this), nested.stream().flatMap(XmlLevel::andBelow));
  }

  String setting() {
    return "rows '" + path + "'";
  }

  String setting(String column) {
    return "column '" + column + "' of " + setting();
  }

  private XmlLevel with(String name, Source source, String from, @Nullable XmlType type) {
    if (indexOf(Settings.text("column of " + setting(), name)) >= 0) {
      throw Settings.invalid(setting(name), "it is mapped twice; remove one");
    }
    Column column = new Column(name, source, Settings.text(setting(name), from).strip(), type);
    return new XmlLevel(path, table, plus(columns, column), nested);
  }

  private static <T> List<T> plus(List<T> list, T item) {
    return Stream.concat(list.stream(), Stream.of(requireNonNull(item))).toList();
  }
}
