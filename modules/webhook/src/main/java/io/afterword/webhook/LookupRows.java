package io.afterword.webhook;

import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A lookup's result, as {@link LookupWriter} stores it. */
record LookupRows(String name, JsonNode stored) {

  /** An array with an object for each row. */
  JsonNode all() {
    List<String> columns = columns();
    ArrayNode rows = Json.MAPPER.createArrayNode();
    for (int i = 1; i < stored.size(); i++) {
      ObjectNode row = rows.addObject();
      for (int column = 0; column < columns.size(); column++) {
        row.set(columns.get(column), stored.get(i).get(column));
      }
    }
    return rows;
  }

  /** A column of the one row; null if there is no row. */
  JsonNode only(String column) {
    List<String> columns = columns();
    int index =
        IntStream.range(0, columns.size())
            .filter(i -> columns.get(i).equalsIgnoreCase(column))
            .findFirst()
            .orElseThrow(
                () ->
                    EarlyOutcome.fail(
                        "Lookup %s has no column %s; it has %s".formatted(name, column, columns)));
    if (stored.size() > 2) {
      throw EarlyOutcome.fail(
          "Lookup %s returns %d rows, so {{lookup.%s.%s}} has several values; add ORDER BY and LIMIT 1"
              .formatted(name, stored.size() - 1, name, column));
    }
    return stored.size() == 1 ? Json.MAPPER.nullNode() : stored.get(1).get(index);
  }

  private List<String> columns() {
    return stored.get(0).valueStream().map(JsonNode::asString).toList();
  }
}
