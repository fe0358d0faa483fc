package io.afterword.webhook;

import io.afterword.core.spi.shared.Destination;
import io.afterword.webhook.SqlAssignments.Assignment;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** A value of a reply that a statement stores. */
record ReplyAssignment(String statement, Placeholder.FromReply source, Assignment way) {
  /** Refuses the value as the statement would, without running it. */
  void check(ReplyValues reply, SqlTarget.Lookup targets) throws SQLException {
    Object found = source.in(reply);
    Object value = found instanceof JsonNode container ? Json.value(container, statement) : found;
    Destination destination = targets.find(way.target()).orElse(null);
    if (value != null && destination != null) {
      Object converted = SqlArgument.converted(statement, value, way, destination).value();
      if (converted != null && isStoredAsItIs()) {
        Optional<String> refusal = targets.refusal(way.target(), converted);
        if (refusal.isPresent()) {
          throw new SQLDataException(statement + ": " + refusal.get(), "22000");
        }
      }
    }
  }

  private boolean isStoredAsItIs() {
    return !way.conditional() && !way.added() && way.discarded() == null;
  }
}
