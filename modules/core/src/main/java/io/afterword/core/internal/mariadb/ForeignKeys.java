package io.afterword.core.internal.mariadb;

import io.afterword.Operation;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.ForeignKey;
import io.afterword.core.internal.schema.ForeignKey.Action;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Finds the foreign keys that can change a table's rows, directly or through other tables. */
record ForeignKeys(Session session) {
  private static final Pattern LABELLED = Pattern.compile("enum|set");

  List<ForeignKey> above(String table) throws SQLException {
    List<ForeignKey> keys = new ArrayList<>();
    List<String> tables = new ArrayList<>(List.of(table));
    for (int i = 0; i < tables.size(); i++) {
      for (ForeignKey key : of(tables.get(i))) {
        keys.add(key);
        if (key.local() && !tables.contains(key.parent())) {
          tables.add(key.parent());
        }
      }
    }
    return List.copyOf(keys);
  }

  private List<ForeignKey> of(String child) throws SQLException {
    String sql =
        """
        SELECT CONSTRAINT_NAME, REFERENCED_TABLE_NAME, DELETE_RULE, UPDATE_RULE,
          UNIQUE_CONSTRAINT_SCHEMA = BINARY CONSTRAINT_SCHEMA AS is_local
        FROM information_schema.REFERENTIAL_CONSTRAINTS
        WHERE CONSTRAINT_SCHEMA = DATABASE() AND TABLE_NAME = ?
          AND (DELETE_RULE IN ('CASCADE', 'SET NULL') OR UPDATE_RULE IN ('CASCADE', 'SET NULL'))
        ORDER BY CONSTRAINT_NAME
        """;
    return InformationSchema.query(session, sql, row -> key(child, row), child);
  }

  private ForeignKey key(String child, ResultSet row) throws SQLException {
    String name = row.getString("CONSTRAINT_NAME");
    String parent = row.getString("REFERENCED_TABLE_NAME");
    boolean local = row.getBoolean("is_local");
    Map<Operation, Action> actions = new EnumMap<>(Operation.class);
    for (Operation operation : List.of(Operation.DELETE, Operation.UPDATE)) {
      String rule = row.getString(operation + "_RULE");
      if (rule.equals("CASCADE") || rule.equals("SET NULL")) {
        actions.put(operation, rule.equals("CASCADE") ? Action.CASCADE : Action.SET_NULL);
      }
    }
    String sql =
        """
            SELECT LOWER(COLUMN_NAME), LOWER(REFERENCED_COLUMN_NAME) FROM information_schema.KEY_COLUMN_USAGE
            WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND CONSTRAINT_NAME = ?
              AND REFERENCED_TABLE_NAME IS NOT NULL ORDER BY ORDINAL_POSITION
            """;
    List<List<String>> pairs = InformationSchema.rows(session, sql, child, name);
    List<String> columns = pairs.stream().map(pair -> pair.get(0)).toList();
    return new ForeignKey(
        name,
        child,
        columns,
        index(child, columns),
        parent,
        pairs.stream().map(pair -> pair.get(1)).toList(),
        local,
        local && isMislabelled(child, parent, pairs),
        actions,
        local ? firstTriggers(parent) : Map.of());
  }

  /** InnoDB compares numbers, and SQL labels. Further labels at the end of a list do no harm. */
  private boolean isMislabelled(String child, String parent, List<List<String>> pairs)
      throws SQLException {
    for (List<String> pair : pairs) {
      String ours = type(child, pair.get(0));
      String theirs = type(parent, pair.get(1));
      if ((LABELLED.matcher(ours).lookingAt() || LABELLED.matcher(theirs).lookingAt())
          && !ours.startsWith(theirs)
          && !theirs.startsWith(ours)) {
        return true;
      }
    }
    return false;
  }

  /** With a comma for its closing bracket; empty if the account cannot see the column. */
  private String type(String table, String column) throws SQLException {
    String sql =
        "SELECT COLUMN_TYPE FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND COLUMN_NAME = ?";
    List<String> found = InformationSchema.texts(session, sql, table, column);
    return found.isEmpty() ? "" : found.get(0).replaceFirst("\\)$", ",");
  }

  private String index(String table, List<String> columns) throws SQLException {
    Map<String, List<String>> indexes = new LinkedHashMap<>();
    String sql =
        """
            SELECT INDEX_NAME, LOWER(COLUMN_NAME) FROM information_schema.STATISTICS
            WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND INDEX_TYPE = 'BTREE' AND SEQ_IN_INDEX <= ?
            ORDER BY INDEX_NAME, SEQ_IN_INDEX
            """;
    for (List<String> part : InformationSchema.rows(session, sql, table, columns.size())) {
      indexes.computeIfAbsent(part.get(0), name -> new ArrayList<>()).add(part.get(1));
    }
    return indexes.keySet().stream()
        .filter(name -> columns.equals(indexes.get(name)))
        .findFirst()
        .orElse("");
  }

  private Map<Operation, String> firstTriggers(String table) throws SQLException {
    String sql =
        """
            SELECT EVENT_MANIPULATION, TRIGGER_NAME FROM information_schema.TRIGGERS
            WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE = ? AND ACTION_TIMING = 'AFTER'
              AND LEFT(TRIGGER_NAME, 10) <> 'afterword_' ORDER BY ACTION_ORDER
            """;
    Map<Operation, String> first = new EnumMap<>(Operation.class);
    for (List<String> trigger : InformationSchema.rows(session, sql, table)) {
      first.putIfAbsent(Operation.valueOf(trigger.get(0)), trigger.get(1));
    }
    return first;
  }
}
