package io.afterword.core.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.Db;
import io.afterword.fixtures.TestDatabase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares the engine with the reference model. {@code -Dseeds=N} runs more schedules. */
class ModelTest {
  static Stream<Object[]> schedules() {
    return Db.underTest().stream()
        .flatMap(
            kind ->
                Arrays.stream(Mix.values())
                    .flatMap(
                        mix ->
                            IntStream.rangeClosed(
                                    1, Integer.getInteger("seeds", kind == Db.H2 ? 3 : 1))
                                .mapToObj(seed -> new Object[] {kind, mix, seed})));
  }

  /** PostgreSQL's ids differ from run to run. */
  static Stream<Object[]> repeated() {
    return Db.underTest().stream()
        .filter(kind -> kind != Db.POSTGRES)
        .flatMap(
            kind ->
                Stream.of(Mix.LEDGER, Mix.PRIORITY_WITH_A_RATE_LIMIT)
                    .map(mix -> new Object[] {kind, mix}));
  }

  private static List<String> simulate(Db kind, Mix mix, int seed) throws Exception {
    try (TestDatabase db = kind.create();
        TestDatabase engine = new TestDatabase(db.name(), db.url())) {
      Simulation simulation = new Simulation(db, engine.dataSource(), mix, seed);
      try {
        simulation.run();
      } catch (AssertionError e) {
        Path trace =
            Files.write(
                Path.of("target", "model-%s-%s-%s.txt".formatted(kind, mix, seed)),
                simulation.trace);
        throw new AssertionError("See " + trace + ": " + e.getMessage(), e);
      }
      return simulation.trace;
    }
  }

  @ParameterizedTest
  @MethodSource("schedules")
  void theEngineAgreesWithTheModel(Db kind, Mix mix, int seed) throws Exception {
    List<String> trace = simulate(kind, mix, seed);

    assertThat(trace)
        .as("the schedule had substance")
        .anyMatch(step -> step.startsWith("DONE"))
        .filteredOn(step -> step.startsWith("call"))
        .hasSizeGreaterThan(5);
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("repeated")
  void aSeedRepeatsExactly(Db kind, Mix mix) throws Exception {
    List<String> trace = simulate(kind, mix, 0);

    assertThat(trace).anyMatch(step -> step.startsWith("DEAD")).isEqualTo(simulate(kind, mix, 0));
  }
}
