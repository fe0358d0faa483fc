package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import io.afterword.messaging.ChangeStream;
import io.afterword.messaging.Messaging;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;

final class StreamWorkload implements Workload {
  private static final int FEW = 100;
  private static final String SMALL = "Few changes, small table";
  private static final String LARGE = "Few changes, large table";
  private static final String MANY = "Many changes, large table";
  private static final String CONSUME = "consume, ms";
  private static final String EACH = "consume, us/change";

  @Override
  public String about() {
    return "Consume a stream of updates into a second table, by number of changes and table size";
  }

  @Override
  public void run(Rig rig) {
    int many = Math.max(FEW, rig.scaled(1_000_000));
    Results results =
        rig.compare("Streams of %,d and %,d changes, on tables of as many rows", FEW, many)
            .add(SMALL, lab -> measure(lab, FEW, FEW, 51))
            .add(LARGE, lab -> measure(lab, many, FEW, 51))
            .add(MANY, lab -> measure(lab, many, many, 1))
            .run();
    rig.atMost(
        "Few changes: large table ÷ small table",
        results.ratio(LARGE, SMALL, CONSUME),
        2,
        Double.NaN);
    rig.atMost("Cost of a change: many ÷ few", results.ratio(MANY, LARGE, EACH), 2, Double.NaN);
  }

  private static void measure(Lab lab, int rows, int changes, int rounds) {
    TestDatabase database = lab.database();
    new Sums(database).create().fill(1, rows);
    database.execute("CREATE TABLE copy (id BIGINT, total BIGINT)");
    double[] millis = new double[rounds];
    try (Messaging messaging = Messaging.in(database.dataSource())) {
      messaging.streams().create(ChangeStream.named("changed", "sums"));
      for (int round = 0; round < rounds; round++) {
        database.execute("UPDATE sums SET total = ? WHERE id <= ?", round, changes);
        long began = System.nanoTime();
        long seen = messaging.streams().consume("changed", StreamWorkload::copy);
        millis[round] = Lab.secondsSince(began) * 1000;
        Lab.expect("rows in the stream", 2L * changes, seen);
      }
    }
    Lab.expect("copies", (long) changes * rounds, database.number("SELECT COUNT(*) FROM copy"));
    lab.report(CONSUME, Lab.percentile(millis, 0.5));
    lab.report(EACH, Lab.percentile(millis, 0.5) * 1000 / changes);
  }

  private static void copy(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(
          "INSERT INTO copy SELECT id, total FROM changed WHERE metadata$action = 'INSERT'");
    }
  }
}
