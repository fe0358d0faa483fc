package io.afterword.bench;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.bench.Growth.Case;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

final class ShapesWorkload implements Workload {
  private static final int HOT_ROWS = 10;
  private static final int TRIGGERS = 50;
  private static final int ROWS_PER_CHANGE = 34;
  private static final int UPDATES_PER_ROW = 4;

  private static final String LARGE_VALUE = "ADD body MEDIUMTEXT DEFAULT (REPEAT(MD5(id), 3200))";
  private static final String UUID_KEY =
      """
      ADD uid UUID NOT NULL DEFAULT (INSERT(INSERT(MD5(id), 13, 1, '4'), 17, 1, '8')),
      DROP PRIMARY KEY, ADD PRIMARY KEY (uid), ADD UNIQUE (id)
      """;
  private static final String COMPOSITE_KEY =
      """
      ADD tenant VARCHAR(20) NOT NULL DEFAULT (CONCAT('tenant ', id % 97)),
      DROP PRIMARY KEY, ADD PRIMARY KEY (tenant, id), ADD UNIQUE (id)
      """;

  private static final List<Case> CASES =
      List.of(
          new Case("60 columns", 20_000, (lab, rows) -> altered(lab, rows, manyColumns())),
          new Case("100 KB values", 400, (lab, rows) -> altered(lab, rows, LARGE_VALUE)),
          new Case("UUID key", 30_000, (lab, rows) -> altered(lab, rows, UUID_KEY)),
          new Case("composite key", 30_000, (lab, rows) -> altered(lab, rows, COMPOSITE_KEY)),
          new Case("updates of 10 hot rows", 1_000, ShapesWorkload::hotRows),
          new Case("4 updates of every row", 40_000, ShapesWorkload::repeatedUpdates),
          new Case("50 busy triggers", 50_000, ShapesWorkload::manyTriggers),
          new Case("updates of 3% of a table", 30_000, ShapesWorkload::largeTable),
          new Case("1 ms to the database", 30_000, ShapesWorkload::distant));

  @Override
  public String about() {
    return "Each shape of input, small and ten times larger";
  }

  @Override
  public void run(Rig rig) {
    Growth.compare(rig, "Shapes of input", CASES);
  }

  /** Added columns fill themselves, and every column is captured. */
  private static void altered(Lab lab, int rows, String alteration) throws Exception {
    Sums sums = new Sums(lab.database()).create();
    lab.database().execute("ALTER TABLE sums " + alteration);
    Trigger<Row> trigger =
        Trigger.named("sums").table("sums").watch("a", "b").columns("*").writes("total");
    Growth.drainInserts(
        lab,
        sums,
        rows,
        adder ->
            Afterword.builder(lab.database().dataSource())
                .trigger(trigger.handle(change -> update(change.row(), adder))));
  }

  private static Outcome update(Row row, Adder adder) {
    ToLongFunction<String> number = column -> requireNonNull(row.get(column, Long.class));
    return Outcome.update(
        "total",
        adder
            .add(number.applyAsLong("id"), number.applyAsLong("a"), number.applyAsLong("b"))
            .join());
  }

  private static String manyColumns() {
    List<String> types =
        List.of(
            "VARCHAR(40) DEFAULT (MD5(id))",
            "DECIMAL(12, 2) DEFAULT (id / 4)",
            "DATETIME DEFAULT (FROM_UNIXTIME(id))",
            "INT DEFAULT (id % 1000)");
    return IntStream.range(0, 56)
        .mapToObj(i -> "ADD c" + i + " " + types.get(i % types.size()))
        .collect(joining(", "));
  }

  static void hotRows(Lab lab, int changes) throws Exception {
    Sums sums = new Sums(lab.database()).create();
    sums.fill(1, HOT_ROWS);
    AfterwordContender.on(List.of(sums), Adder.INSTANT).install();
    for (int i = 0; i < changes; i += HOT_ROWS) {
      lab.database().execute("UPDATE sums SET a = a + 1 LIMIT ?", changes - i);
    }
    measure(lab, List.of(sums), changes);
    sums.verify(HOT_ROWS);
  }

  /** Three results in four are superseded, by changes that are still far back in the outbox. */
  private static void repeatedUpdates(Lab lab, int changes) throws Exception {
    int rows = Math.max(1, changes / UPDATES_PER_ROW);
    Sums sums = new Sums(lab.database()).create();
    sums.fill(1, rows);
    AfterwordContender.on(List.of(sums), Adder.INSTANT).install();
    for (int i = 0; i < UPDATES_PER_ROW; i++) {
      lab.database().execute("UPDATE sums SET a = a + 1");
    }
    measure(lab, List.of(sums), rows * UPDATES_PER_ROW);
    sums.verify(rows);
  }

  private static void manyTriggers(Lab lab, int changes) throws Exception {
    int each = Math.max(1, changes / TRIGGERS);
    List<Sums> tables = Sums.several(lab.database(), TRIGGERS);
    AfterwordContender.on(tables, Adder.INSTANT).install();
    tables.forEach(sums -> sums.fill(1, each));
    measure(lab, tables, each * TRIGGERS);
    tables.forEach(sums -> sums.verify(each));
  }

  private static void largeTable(Lab lab, int changes) throws Exception {
    long rows = (long) changes * ROWS_PER_CHANGE;
    Sums sums = new Sums(lab.database()).create();
    lab.database().execute("INSERT INTO sums SELECT seq, seq, 1, seq + 1 FROM seq_1_to_" + rows);
    AfterwordContender.on(List.of(sums), Adder.INSTANT).install();
    lab.database().execute("UPDATE sums SET a = a + 1 WHERE id % ? = 0", ROWS_PER_CHANGE);
    measure(lab, List.of(sums), changes);
    sums.verify(rows);
  }

  private static void distant(Lab lab, int rows) throws Exception {
    try (DelayLine line = new DelayLine(lab.database())) {
      Sums sums = new Sums(line.database()).create();
      Growth.drainInserts(lab, sums, rows, adder -> AfterwordContender.on(List.of(sums), adder));
    }
  }

  private static void measure(Lab lab, List<Sums> tables, int changes) throws Exception {
    Growth.measure(
        lab, lab.database(), changes, adder -> AfterwordContender.on(tables, adder).start());
  }
}
