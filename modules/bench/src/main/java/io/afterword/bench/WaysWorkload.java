package io.afterword.bench;

import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.bench.AfterwordContender.Sum;
import io.afterword.bench.Growth.Case;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.JobRequest;
import io.afterword.fixtures.Ports;
import io.afterword.fixtures.TestDatabase;
import io.afterword.server.Cli;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

final class WaysWorkload implements Workload {
  private static final String LIVE = "builder";
  private static final String WEBHOOK = "webhook server";
  private static final String LOOKUP = "webhook with a lookup";
  private static final String XML_REPLY = "webhook with an XML reply";
  private static final List<Case> CASES =
      List.of(
          new Case(LIVE, 50_000, (lab, rows) -> drain(lab, rows, WaysWorkload::blocking)),
          new Case("annotated entity", 30_000, WaysWorkload::annotated),
          new Case("JPA entity", 30_000, JpaWay::drain),
          new Case(WEBHOOK, 25_000, (lab, rows) -> server(lab, rows, ServerFile.PLAIN)),
          new Case(LOOKUP, 25_000, (lab, rows) -> server(lab, rows, ServerFile.LOOKUP)),
          new Case(XML_REPLY, 25_000, (lab, rows) -> server(lab, rows, ServerFile.XML_REPLY)),
          new Case("batch handler", 70_000, (lab, rows) -> drain(lab, rows, WaysWorkload::batch)),
          new Case("transaction", 25_000, WaysWorkload::transactions),
          new Case("replay", 50_000, WaysWorkload::replay),
          new Case("backfill", 50_000, WaysWorkload::backfill),
          new Case("H2", 30_000, WaysWorkload::h2));

  @AsyncTrigger(
      name = "sums",
      table = "sums",
      watch = {"a", "b"},
      writes = "total",
      handler = Totaller.class)
  record Annotated(long id, long a, long b) {}

  record Totaller(Adder adder) implements Handler<Annotated> {
    @Override
    public Outcome handle(Change<Annotated> change) {
      Annotated row = change.row();
      return Outcome.update("total", adder.add(row.id(), row.a(), row.b()).join());
    }
  }

  @Override
  public String about() {
    return "Each way to use Afterword, on a small input and on one ten times larger";
  }

  @Override
  public void run(Rig rig) {
    Results results = Growth.compare(rig, "Ways in", CASES);
    for (String job : List.of("replay", "backfill")) {
      double share = results.ratio(Growth.large(job), Growth.large(LIVE), Lab.RATE);
      rig.atLeast(job + ": rate ÷ live rate", share, 0.7, Double.NaN);
    }
    for (String way : List.of(LOOKUP, XML_REPLY)) {
      double share = results.ratio(Growth.large(way), Growth.large(WEBHOOK), Lab.RATE);
      rig.atLeast(way + ": rate ÷ plain webhook's rate", share, 0.5, Double.NaN);
    }
  }

  private static void drain(Lab lab, int rows, Function<Adder, Trigger<Sum>> trigger)
      throws Exception {
    Sums sums = new Sums(lab.database()).create();
    Growth.drainInserts(lab, sums, rows, adder -> builder(sums).trigger(trigger.apply(adder)));
  }

  static void transactions(Lab lab, int rows) throws Exception {
    drain(lab, rows, WaysWorkload::transaction);
  }

  private static void annotated(Lab lab, int rows) throws Exception {
    Sums sums = new Sums(lab.database()).create();
    Growth.drainInserts(
        lab,
        sums,
        rows,
        adder -> builder(sums).entity(Annotated.class).handler(new Totaller(adder)));
  }

  /** The server and an instant service share this JVM, and so its heap and processor time. */
  private static void server(Lab lab, int rows, String handler) throws Exception {
    Sums sums = new Sums(lab.database()).create();
    lab.database().execute(ServerFile.TERMS);
    CliWorkload.seconds("install", ServerFile.write(lab.database(), Ports.free(), handler));

    sums.fill(1, rows);
    Growth.measure(
        lab,
        lab.database(),
        rows,
        adder -> {
          SumService service = new SumService(adder, id -> 0);
          String[] arguments = {
            "run", "--config", ServerFile.write(lab.database(), service.port(), handler)
          };
          new Thread(() -> Cli.main(arguments), "server").start();
          return service;
        });
    sums.verify(rows);
  }

  private static Trigger<Sum> blocking(Adder adder) {
    return AfterwordContender.declaration("sums").handle(change -> update(change, adder));
  }

  private static Trigger<Sum> batch(Adder adder) {
    return AfterwordContender.declaration("sums")
        .handleBatch(changes -> changes.stream().map(change -> update(change, adder)).toList());
  }

  private static Trigger<Sum> transaction(Adder adder) {
    return AfterwordContender.declaration("sums")
        .handle(
            change -> {
              long total = change.row().total(adder).join();
              return Outcome.transaction(
                  connection -> Sums.writeBack(connection, change.row().id(), total));
            });
  }

  private static Outcome update(Change<Sum> change, Adder adder) {
    return Outcome.update("total", change.row().total(adder).join());
  }

  /** The history is made in another JVM, so that this one starts as cold as the others. */
  private static void replay(Lab lab, int rows) throws Exception {
    TestDatabase database = lab.database();
    Fork.run(
        other -> {
          // It is not repeatable yet, so its history would otherwise keep too few values.
          Sums sums = new Sums(other.database()).create();
          AfterwordBuilder builder =
              builder(sums)
                  .settings(TriggerSettings.defaults().retentionBytes(4L << 30))
                  .trigger(blocking(Adder.INSTANT));
          builder.install();
          sums.fill(1, rows);
          Afterword engine = builder.start();
          try (engine) {
            sums.awaitTotals(1, rows);
          }
        },
        database,
        List.of());
    database.execute("UPDATE sums SET total = NULL");
    job(lab, rows, JobRequest.replay("sums", Filter.all()));
  }

  private static void backfill(Lab lab, int rows) throws Exception {
    new Sums(lab.database()).create().fill(1, rows);
    job(lab, rows, JobRequest.backfill("sums"));
  }

  private static void job(Lab lab, int rows, JobRequest request) throws Exception {
    Sums sums = new Sums(lab.database());
    Function<Adder, AfterwordBuilder> builder =
        adder -> builder(sums).trigger(blocking(adder).repeatable(true));
    builder.apply(Adder.INSTANT).install();
    Growth.measure(
        lab,
        lab.database(),
        rows,
        adder -> {
          Afterword engine = builder.apply(adder).start();
          engine.operations().jobs().start(request);
          return engine;
        });
    sums.verify(rows);
  }

  /** On a file, so that the rows are not in the heap; H2's page cache is. */
  private static void h2(Lab lab, int rows) throws Exception {
    Path folder = Files.createTempDirectory("afterword-h2");
    folder.toFile().deleteOnExit();
    try (TestDatabase database = new TestDatabase("h2", "jdbc:h2:" + folder.resolve("sums"))) {
      Sums sums = new Sums(database).create();
      builder(sums).trigger(blocking(Adder.INSTANT)).install();
      database.execute("INSERT INTO sums (id, a, b) SELECT x, x, 7 FROM SYSTEM_RANGE(1, ?)", rows);
      Growth.measure(lab, database, rows, adder -> builder(sums).trigger(blocking(adder)).start());
      sums.verify(rows);
      database.execute("DROP ALL OBJECTS DELETE FILES");
    }
  }

  private static AfterwordBuilder builder(Sums sums) {
    return Afterword.builder(sums.database().dataSource());
  }
}
