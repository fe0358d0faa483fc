package io.afterword.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BenchTest {
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final PrintStream out = new PrintStream(printed, true, UTF_8);

  @Test
  void drainsATinyBacklogAndDrawsIt(@TempDir Path folder) throws Exception {
    Path chart = folder.resolve("chart.svg");

    int status =
        Bench.run(
            out,
            "drain",
            "--scale",
            "0.0002",
            "--runs",
            "1",
            "--only",
            "afterword",
            "--chart",
            chart.toString());

    assertThat(status).isZero();
    assertThat(printed.toString(UTF_8))
        .contains(
            "### Drain 40 inserts", "### Drain 100 inserts", "| Afterword | 1 | ", "MariaDB 1")
        .doesNotContain("db-scheduler");
    var svg = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(chart.toFile());
    assertThat(svg.getDocumentElement().getTextContent())
        .contains("Drain 100 inserts", "Afterword");
  }

  @Test
  void oneWrongRowFailsTheBenchmarkAndLeavesNoFigure() throws Exception {
    Adder wrongOnce = (id, a, b) -> Adder.INSTANT.add(id, a, id == 7 ? b + 1 : b);
    try (TestDatabase database = MariaDbServer.shared().newDatabase()) {
      assertThatThrownBy(
              () -> Drain.measure(new Lab(database), new DbSchedulerContender(), 20, wrongOnce, 4))
          .hasMessage("Rows with the right total: expected 20, found 19");
    }
    try (Rig rig = new Rig(Options.parse(), out)) {
      Results results =
          rig.compare("Unfinished")
              .add(
                  "idler",
                  lab -> {
                    lab.report(Lab.RATE, 1);
                    new Sums(lab.database()).create().verify(1);
                  })
              .run();

      assertThat(results.median("idler", Lab.RATE)).isNaN();
      assertThat(rig.finish()).isFalse();
      assertThat(printed.toString(UTF_8)).contains("**Failed:** Unfinished: idler, run 1");
    }
  }

  @Test
  void tablesGiveMediansSpreadsAndVerdicts() {
    Results results = new Results("Rates");
    List.of(1_000.0, 9_000.0, 3_000.0).forEach(rate -> results.add("fast", Map.of("rate", rate)));
    List.of(400.0, 600.0).forEach(rate -> results.add("slow", Map.of("rate", rate)));
    Targets targets = new Targets();
    targets.add("lead", results.ratio("fast", "slow", "rate"), Targets.Bound.AT_LEAST, 4, 7);
    targets.add("delay", 30, Targets.Bound.AT_MOST, 150, 20);

    assertThat(results.markdown()).contains("| fast | 3 | 3,000 (1,000–9,000) |");
    assertThat(targets.takeTable())
        .contains("| lead | 6 | ≥ 4: met | ≥ 7: **missed** |")
        .contains("| delay | 30 | ≤ 150: met | ≤ 20: **missed** |");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void theBusiestSecondIsFoundWhereverItBegins(long seed) {
    long[] times = new Random(seed).longs(300, 0, 5_000_000_000L).sorted().toArray();
    long expected =
        LongStream.of(times)
            .map(
                from ->
                    LongStream.of(times).filter(t -> t >= from && t < from + 1_000_000_000).count())
            .max()
            .orElseThrow();

    assertThat(FlowWorkload.mostInASecond(times)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "--list, 0, slow-service",
    "drian, 2, found drian",
    "--runs 0, 2, --runs: expected a number above 0",
    "drain --scale, 2, --scale: expected a value"
  })
  void explainsItsCommandLine(String line, int status, String text) throws Exception {
    assertThat(Bench.run(out, line.split(" "))).isEqualTo(status);
    assertThat(printed.toString(UTF_8)).contains(text, "Usage: bin/bench");
  }
}
