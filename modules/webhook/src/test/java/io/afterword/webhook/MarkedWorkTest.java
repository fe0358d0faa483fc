package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.SqlWork;
import java.sql.Connection;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MarkedWorkTest {
  @Test
  void workThatAlsoMarksItsRowKeepsItsSummary() {
    SqlWork work =
        new SqlWork() {
          @Override
          public void run(Connection connection) {}

          @Override
          public String summary() {
            return "3 rows";
          }
        };
    Change<Row> change = Change.builder(Operation.INSERT, Row.of(Map.of("id", 1))).build();

    Outcome marked =
        StatusColumns.none()
            .status("state", "done", "failed")
            .marked(change, Outcome.transaction(work));

    assertThat(((Outcome.Transaction) marked).work().summary()).isEqualTo("3 rows");
  }
}
