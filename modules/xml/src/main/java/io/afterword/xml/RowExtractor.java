package io.afterword.xml;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Row;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import javax.xml.XMLConstants;
import net.sf.saxon.om.Item;
import net.sf.saxon.om.NamespaceUri;
import net.sf.saxon.om.NodeInfo;
import net.sf.saxon.om.SequenceIterator;
import net.sf.saxon.trans.UncheckedXPathException;
import net.sf.saxon.trans.XPathException;
import net.sf.saxon.type.Type;
import net.sf.saxon.value.NumericValue;
import org.jspecify.annotations.Nullable;

/** Turns records into the rows of one level, and of those nested in it. */
final class RowExtractor {
  private static final NamespaceUri XSI =
      NamespaceUri.of(XMLConstants.W3C_XML_SCHEMA_INSTANCE_NS_URI);

  /** Takes a row for the level with this index. */
  interface Sink {
    void add(int level, ExtractedRow row);
  }

  /** A column's current value: text found at a node, or a value of the source row. */
  private static final class Cell {
    @Nullable Object value;
    @Nullable NodeInfo node;
    @Nullable XmlType type;
    boolean given;
  }

  private final Plan.Level level;
  private final @Nullable Table table;
  private final Sink sink;
  private final Selector.Evaluator rows;
  private final Selector.@Nullable Evaluator[] selectors;
  private final Cell[] cells;
  private final List<RowExtractor> nested = new ArrayList<>();
  private final MissedValues missed;
  private int position;
  private boolean foundAValue;
  private @Nullable InvalidXmlException unmappedRow;

  /**
   * Joins its parent among the extractors of the earlier levels, and shares the cells it carries.
   */
  RowExtractor(
      Plan.Level level,
      @Nullable Table table,
      List<RowExtractor> earlier,
      Row source,
      MissedValues missed,
      Sink sink) {
    this.missed = missed;
    this.level = level;
    this.table = table;
    this.sink = sink;
    rows = level.rows().evaluator();
    selectors = new Selector.Evaluator[level.values().size()];
    cells = new Cell[selectors.length];
    for (int i = 0; i < cells.length; i++) {
      Plan.Value value = level.values().get(i);
      cells[i] =
          value instanceof Plan.Carried from
              ? earlier.get(from.level()).cells[from.column()]
              : new Cell();
      if (value instanceof Plan.Selected selected) {
        selectors[i] = selected.selector().evaluator();
        cells[i].type = level.declared().columns.get(i).type();
      } else if (value instanceof Plan.Given given) {
        cells[i].value = source.get(given.rowColumn());
        cells[i].given = true;
      }
    }
    if (!isTop()) {
      earlier.get(level.parent()).nested.add(this);
    }
  }

  boolean isTop() {
    return level.parent() < 0;
  }

  /** A top level goes on counting positions from one record to the next. */
  void extract(Item context, int contextPosition, NodeInfo around) throws InvalidXmlException {
    if (isTop()) {
      missed.check(level.rows(), context);
    } else {
      position = 0;
      missed.checkNested(level.rows(), context);
    }
    try {
      SequenceIterator items = rows.select(context, contextPosition);
      for (Item item = items.next(); item != null; item = items.next()) {
        position++;
        NodeInfo node = item instanceof NodeInfo found ? found : around;
        for (int i = 0; i < cells.length; i++) {
          Selector.Evaluator selector = selectors[i];
          if (selector != null) {
            read(i, selector, item, node);
          }
        }
        if (table != null) {
          sink.add(level.index(), convert(table, node));
        }
        for (RowExtractor child : nested) {
          child.extract(item, position, node);
        }
      }
    } catch (XPathException | UncheckedXPathException e) {
      throw fault(around, level.declared().setting() + failure(e));
    }
  }

  /** Rows with other content, and no value in the whole document, are not what was meant. */
  void end() throws InvalidXmlException {
    if (!foundAValue && unmappedRow != null) {
      throw unmappedRow;
    }
    for (RowExtractor child : nested) {
      child.end();
    }
  }

  private void noteNoValue(Item row) {
    if (foundAValue || unmappedRow != null || table == null || !(row instanceof NodeInfo node)) {
      return;
    }
    List<String> unknown = missed.unknownIn(node);
    if (!unknown.isEmpty()) {
      unmappedRow =
          fault(
              node,
              "%s: expected a value for at least one column, found %s; correct the columns' paths, or add these names to the mapping's ignore setting"
                  .formatted(level.declared().setting(), String.join(", ", unknown)));
    }
  }

  private void read(int column, Selector.Evaluator selector, Item row, NodeInfo around)
      throws InvalidXmlException {
    missed.check(selector.source(), row);
    try {
      SequenceIterator items = selector.select(row, position);
      Item item = items.next();
      Item second = item == null ? null : items.next();
      if (second != null) {
        throw fault(
            second instanceof NodeInfo node ? node : around,
            setting(column)
                + ": expected one value, found several; pick one with [1], join them with string-join, or use a nested level");
      }
      cells[column].node = item instanceof NodeInfo node ? node : around;
      cells[column].value = item == null ? null : text(item);
      foundAValue |= item != null;
      noteNoValue(row);
    } catch (XPathException | UncheckedXPathException e) {
      throw fault(around, setting(column) + failure(e));
    }
  }

  private ExtractedRow convert(Table table, NodeInfo node) throws InvalidXmlException {
    @Nullable Object[] values = new Object[cells.length];
    for (int i = 0; i < values.length; i++) {
      Cell cell = cells[i];
      Table.Column column = table.columns().get(i);
      XmlType type = cell.type == null ? column.type() : cell.type;
      try {
        Object value =
            !cell.given && cell.value instanceof String text ? type.parse(text) : cell.value;
        values[i] = ColumnValues.fit(column, value);
      } catch (IllegalArgumentException | DateTimeException e) {
        throw fault(
            requireNonNullElse(cell.node, node),
            setting(i) + ": expected " + type.expected() + ", found other text");
      } catch (ColumnValues.Unfit e) {
        throw fault(requireNonNullElse(cell.node, node), setting(i) + ": " + e.getMessage());
      }
    }
    NodeInfo at = locatable(node);
    return new ExtractedRow(values, at.getLineNumber(), at.getColumnNumber());
  }

  static @Nullable String text(Item item) {
    String text = item.getStringValue();
    if (text.isEmpty() && item instanceof NodeInfo node && node.getNodeKind() == Type.ELEMENT) {
      String nil = node.getAttributeValue(XSI, "nil");
      return "true".equals(nil) || "1".equals(nil) ? null : text;
    }
    // XPath prints a large computed number with an exponent, which only DOUBLE would accept.
    return item instanceof NumericValue && text.contains("E")
        ? new BigDecimal(text).stripTrailingZeros().toPlainString()
        : text;
  }

  private String setting(int column) {
    return level.declared().setting(level.declared().columns.get(column).name());
  }

  /** Saxon's own message may quote the value. */
  static String failure(Exception e) {
    XPathException cause =
        e instanceof UncheckedXPathException unchecked
            ? unchecked.getXPathException()
            : (XPathException) e;
    return ": the path failed with XPath error " + cause.showErrorCode();
  }

  static InvalidXmlException fault(NodeInfo node, String reason) {
    NodeInfo at = locatable(node);
    return new InvalidXmlException(at.getLineNumber(), at.getColumnNumber(), reason);
  }

  /** Only elements have positions. */
  private static NodeInfo locatable(NodeInfo node) {
    return node.getNodeKind() == Type.ELEMENT || node.getParent() == null ? node : node.getParent();
  }
}
