package io.afterword.core.internal.mariadb;

import io.afterword.Operation;
import io.afterword.core.internal.schema.ForeignKey;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
  }

  List<Step> capturedSteps() {
    return steps.stream().flatMap(Step::andBelow).filter(Step::captured).toList();
  }

  /** The parent's columns from which this column of the captured table can get a new value. */
  List<String> sources(String column) {
    return capturedSteps().stream()
        .flatMap(step -> Stream.ofNullable(step.effect.sources.get(column)))
        .distinct()
        .toList();
  }
}
