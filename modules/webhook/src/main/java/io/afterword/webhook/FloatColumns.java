package io.afterword.webhook;

import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/**
 * The FLOAT columns of a lookup. MariaDB sends six of their digits, so they are read as DOUBLE.
 *
 * @param labels of all the columns
 * @param positions counted from 1
 */
record FloatColumns(List<String> labels, Set<Integer> positions) {
  static FloatColumns of(ResultSetMetaData columns) throws SQLException {
    List<String> labels = new ArrayList<>();
    Set<Integer> positions = new HashSet<>();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      labels.add(columns.getColumnLabel(i));
      if (columns.getColumnType(i) == Types.REAL) {
        positions.add(i);
      }
    }
    return new FloatColumns(labels, positions);
  }

  /** A query for the same rows, with these columns as DOUBLE. */
  SqlStatement widened(SqlStatement query) {
    StringJoiner names = new StringJoiner(", ", "WITH rows_of_the_lookup (", ") AS (");
    StringJoiner selected = new StringJoiner(", ", ") SELECT ", " FROM rows_of_the_lookup");
    for (int i = 1; i <= labels.size(); i++) {
      names.add("c" + i);
      String value = positions.contains(i) ? "CAST(c" + i + " AS DOUBLE)" : "c" + i;
      selected.add(value + " AS `" + labels.get(i - 1).replace("`", "``") + "`");
    }
    // A subquery keeps its order only if it has a limit.
    boolean limited =
        SqlTerm.read(query.template()).stream().anyMatch(term -> term.is("LIMIT", "FETCH"));
    String limit = limited ? "" : "LIMIT " + (LookupWriter.MAX_ROWS + 1);
    List<String> literals = new ArrayList<>(query.template().literals());
    int last = literals.size() - 1;
    literals.set(0, names + literals.get(0));
    literals.set(last, literals.get(last) + "\n" + limit + selected);
    return new SqlStatement(
        query.label(),
        new Template(literals, query.template().placeholders()),
        query.assignments(),
        query.compared());
  }
}
