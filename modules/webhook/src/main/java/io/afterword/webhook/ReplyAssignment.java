package io.afterword.webhook;

import io.afterword.core.spi.shared.Destination;
import io.afterword.webhook.SqlAssignments.Assignment;
import java.sql.SQLException;
import tools.jackson.databind.JsonNode;

/** A value of a reply that a statement stores. */
record ReplyAssignment(String statement, Placeholder.FromReply source, Assignment way) {
  /** Refuses the value as the statement would, without running it. */
  void check(ReplyValues reply, SqlTarget.Lookup targets) throws SQLException {
    Object found = source.in(reply);
    Object value = found instanceof JsonNode container ? Json.value(container, statement) : found;
    Destination destination = targets.find(way.target()).orElse(null);
    if (value != null && destination != null) {
      SqlArgument.converted(statement, value, way, destination);
    }
  }
}
