package io.afterword.core.internal.dialect;

import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.SqlExpression;
import java.util.List;
import java.util.Map;

/**
 * One hook's text, in a database's procedural language. {@link HookRules} decides what it does.
 * Variables are declared by their use, and start as NULL.
 */
public interface HookText {
  String NEW = "NEW";
  String OLD = "OLD";

  /** A block whose new variables nothing outside it reads. */
  void scope(Runnable body);

  void when(String condition, Runnable body);

  void set(String variable, String value);

  /** Sets a variable to the fallback if its value cannot be worked out. */
  void guarded(String variable, String value, String fallback);

  /** Whether two values are equal, or both NULL. */
  String same(String one, String other);

  String choose(String condition, String then, String otherwise);

  String orElse(String value, String ifNull);

  String remainder(String value, int divisor);

  /** What {@link TableRows#declareAuthor} has said. Each part is NULL for any other writer. */
  Author author();

  /** SQL for the writing trigger's id, its row's key hash, and the depth. */
  record Author(String trigger, String row, String depth) {}

  /** Whether the update has changed any of these columns, however slightly. */
  String differs(List<Column> columns);

  String keyHash(String row);

  /** NULL if the ordering key is. */
  String orderHash(String row, SqlExpression orderBy);

  /** The value as a priority that fits an INT column. */
  String priority(String value);

  String image(String row, List<Column> columns);

  /** The bytes in the row's text and binary columns. */
  String size(String row, List<Column> columns);

  /** Text as the detail of a note. */
  String detail(String text);

  /** Sets {@code aw_stored} to whether the update has really been made. */
  void checkStored();

  /** Adds a row to the outbox, with its id and its time. */
  void insert(Map<String, Object> values);

  /** Stores each captured column by itself, under the id of the row that was just added. */
  void keepValues(String row, String keyHash);

  /** Puts a change in the outbox, by a quicker way if the database has one. */
  default void capture(ChangeEntry entry) {
    entry.inStepsUnlessOwn();
  }
}
