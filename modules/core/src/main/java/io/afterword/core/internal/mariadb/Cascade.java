package io.afterword.core.internal.mariadb;

import io.afterword.Operation;
import io.afterword.core.internal.schema.ForeignKey;
import io.afterword.core.internal.util.Hashes;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * All the ways in which a delete or an update of one parent table reaches the captured table.
 *
 * @param steps never empty
 */
record Cascade(String parent, Operation operation, List<Step> steps) {

  /**
   * What happens to a row. Column names are in lower case.
   *
   * @param changed the columns that are set; empty if the row is deleted
   * @param sources for each of those that is not set to NULL, the parent's column that it follows
   */
  record Effect(Set<String> changed, Map<String, String> sources) {
    static final Effect DELETED = new Effect(Set.of(), Map.of());

    Operation operation() {
      return changed.isEmpty() ? Operation.DELETE : Operation.UPDATE;
    }
  }

  /**
   * One foreign key's action on its child's rows.
   *
   * @param captured whether those are rows of the captured table, and the effect matters
   */
  record Step(ForeignKey key, Effect effect, boolean captured, List<Step> next) {
    Stream<Step> andBelow() {
      return Stream.concat(Stream.of(this), next.stream().flatMap(Step::andBelow));
    }

    String digest() {
      List<Object> route =
          List.of(
              key.parent(),
              key.parentColumns(),
              key.child(),
              key.columns(),
              new TreeSet<>(effect.changed()),
              new TreeSet<>(effect.sources().keySet()));
      return Hashes.sha256(route.toString()).substring(0, 8);
    }
  }

  List<Step> capturedSteps() {
    return allSteps().filter(Step::captured).toList();
  }

  /** The parent's columns from which this column of the captured table can get a new value. */
  List<String> sources(String column) {
    return capturedSteps().stream()
        .flatMap(step -> Stream.ofNullable(step.effect.sources.get(column)))
        .distinct()
        .toList();
  }

  /**
   * A hook's text has a digest of each step that it follows. A step that it lacks has come with a
   * foreign key that was added or altered since, and what that did was not captured.
   */
  List<String> routes() {
    return allSteps().map(Step::digest).distinct().sorted().toList();
  }

  Stream<Step> allSteps() {
    return steps.stream().flatMap(Step::andBelow);
  }
}
