package io.afterword.bench;

import static java.lang.Double.NaN;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.TriggerSettings;
import io.afterword.dashboard.Dashboard;
import io.afterword.dashboard.Metrics;
import io.afterword.dashboard.Tracing;
import io.afterword.fixtures.TestDatabase;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.BatchSpanProcessor;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;

final class DashboardWorkload implements Workload {
  private static final String BARE = "Unwatched";
  private static final String WATCHED = "Watched";
  private static final String TRACED = "Watched, with no limit on traces";
  private static final String PAGES = "Dashboard";
  private static final String SLOWEST = "slowest page, ms";
  private static final int REAL_ROWS = 2000;

  @Override
  public String about() {
    return "What an open dashboard, metrics and tracing cost a drain, and page times with a long history";
  }

  @Override
  public void run(Rig rig) {
    int rows = rig.scaled(1_000_000);

    Results rates =
        rig.compare("Drain %,d inserts", rows)
            .add(BARE, lab -> Drain.instantly(lab, new AfterwordContender(), rows))
            .add(WATCHED, lab -> Drain.instantly(lab, new Watched(WATCHED, false), rows))
            .run();
    rig.compare("The same")
        .once()
        .add(TRACED, lab -> Drain.instantly(lab, new Watched(TRACED, true), rows))
        .run();
    rig.atLeast("Watched ÷ unwatched", rates.ratio(WATCHED, BARE, Lab.RATE), 0.95, NaN);

    int runs = rig.scaled(5_000_000);
    Results pages =
        rig.compare("Load each page's data, with %,d runs stored", runs)
            .once()
            .add(PAGES, lab -> timePages(lab, runs))
            .run();
    rig.atMost("Slowest page, ms", pages.median(PAGES, SLOWEST), 300, NaN);
  }

  /** A page's time is the median of nine loads, each making its requests one after another. */
  private static void timePages(Lab lab, int runs) {
    TestDatabase database = lab.database();
    storeHistory(database, runs);
    Map<String, List<String>> pages = new LinkedHashMap<>();
    pages.put("overview", List.of("charts", "nodes", "queues", "streams"));
    pages.put("trigger", triggerPage(""));
    pages.put("dead runs", triggerPage("&status=dead"));
    pages.put("runs of a status that none has", triggerPage("&status=expired"));
    pages.put("row", List.of("definition?trigger=sums", "timeline?trigger=sums&key=10"));
    pages.put(
        "dead letters", List.of("dead-letters/errors?trigger=sums", "dead-letters?trigger=sums"));
    try (Dashboard dashboard = Dashboard.builder(database.dataSource()).port(0).start()) {
      double slowest = 0;
      for (Map.Entry<String, List<String>> page : pages.entrySet()) {
        double[] millis =
            IntStream.range(0, 9).mapToDouble(i -> load(dashboard, page.getValue())).toArray();
        lab.report(page.getKey() + ", ms", Lab.percentile(millis, 0.5));
        slowest = Math.max(slowest, Lab.percentile(millis, 0.5));
      }
      lab.report(SLOWEST, slowest);
    }
  }

  private static List<String> triggerPage(String filter) {
    return List.of(
        "definition?trigger=sums",
        "charts?trigger=sums",
        "jobs?trigger=sums",
        "runs?trigger=sums" + filter);
  }

  /**
   * Handles some rows, a tenth of them failing, and then adds later runs to each mailbox by SQL.
   */
  private static void storeHistory(TestDatabase database, int runs) {
    Sums sums = new Sums(database).create();
    try (Afterword afterword =
        Afterword.builder(database.dataSource())
            .trigger(
                AfterwordContender.trigger("sums", Adder.INSTANT)
                    .handle(
                        change ->
                            change.row().id() % 10 == 0 ? Outcome.fail("No") : Outcome.done()))
            .start()) {
      sums.fill(1, REAL_ROWS);
      afterword.drain(Duration.ofMinutes(2));
    }
    List<?> lanes = database.strings("SELECT DISTINCT lane FROM afterword_run");
    long latest = database.number("SELECT MAX(ended_at) FROM afterword_run");
    int each = runs / lanes.size() + 1;
    for (int i = 0; i < lanes.size(); i++) {
      database.execute(
          """
          INSERT INTO afterword_run (lane, seq, row_key, outbox_id, captured_at, ended_at, event,
            operation, origin, job, status, attempts)
          SELECT ?, n, n + ?, n + ?, n + ?, n + ?, n, 0, 0, 0, 0, 1
          FROM (SELECT seq + %d AS n FROM seq_1_to_%d) numbers
          """
              .formatted(2 * REAL_ROWS, each),
          lanes.get(i),
          i * each,
          i * each,
          latest,
          latest);
    }
  }

  private static double load(Dashboard dashboard, List<String> requests) {
    long began = System.nanoTime();
    fetch(dashboard, "api/status");
    requests.forEach(request -> fetch(dashboard, "api/" + request));
    return Lab.secondsSince(began) * 1000;
  }

  /** Fails unless the answer is a success. */
  private static void fetch(Dashboard dashboard, String path) {
    try (InputStream body = dashboard.url().resolve(path).toURL().openStream()) {
      body.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** With metrics, spans that go nowhere, and an overview and a scrape every two seconds. */
  private record Watched(String name, boolean unlimited) implements Contender {
    @Override
    public void backlog(Sums sums, int rows) {
      new AfterwordContender().backlog(sums, rows);
    }

    @Override
    public AutoCloseable start(TestDatabase database, Adder adder, int concurrency) {
      OpenTelemetrySdk telemetry =
          OpenTelemetrySdk.builder()
              .setTracerProvider(
                  SdkTracerProvider.builder()
                      .addSpanProcessor(
                          BatchSpanProcessor.builder(SpanExporter.composite()).build())
                      .build())
              .build();
      // Started first, since start-up does not count.
      Metrics metrics = new Metrics(database.dataSource());
      Dashboard dashboard =
          Dashboard.builder(database.dataSource()).metrics(metrics).port(0).start();
      Runnable look =
          () -> {
            load(dashboard, List.of("charts", "nodes", "queues", "streams"));
            fetch(dashboard, "metrics");
          };
      look.run();
      ScheduledExecutorService viewer = Executors.newSingleThreadScheduledExecutor();
      Future<?> looking = viewer.scheduleWithFixedDelay(look, 2, 2, SECONDS);
      Afterword afterword =
          Afterword.builder(database.dataSource())
              .trigger(AfterwordContender.trigger("sums", adder))
              .settings(TriggerSettings.defaults().concurrency(concurrency))
              .listener(metrics)
              .listener(
                  unlimited ? new Tracing(telemetry, Integer.MAX_VALUE) : new Tracing(telemetry))
              .start();
      return () -> {
        try (telemetry;
            metrics;
            afterword;
            dashboard) {
          if (looking.isDone()) {
            looking.get(); // Throws what stopped the viewer.
          }
          viewer.shutdownNow();
        }
      };
    }
  }
}
