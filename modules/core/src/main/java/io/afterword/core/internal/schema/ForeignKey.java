package io.afterword.core.internal.schema;

import io.afterword.Operation;
import java.util.List;
import java.util.Map;

/**
 * A foreign key that changes its child's rows when its parent's change.
 *
 * @param index the child's index that serves it; empty if the account cannot see one
 * @param local whether the parent is in the same database
 * @param mislabelled whether it joins ENUM or SET values that have one number but different labels
 * @param actions what follows a delete and an update of the parent; absent if nothing does
 * @param firstTriggers for each operation, the user's first trigger after it on the parent
 */
public record ForeignKey(
    String name,
    String child,
    List<String> columns,
    String index,
    String parent,
    List<String> parentColumns,
    boolean local,
    boolean mislabelled,
    Map<Operation, Action> actions,
    Map<Operation, String> firstTriggers) {
  /** The referential actions that write. */
  public enum Action {
    CASCADE,
    SET_NULL
  }

  public boolean isAmong(List<String> names) {
    return names.stream().anyMatch(name::equalsIgnoreCase);
  }
}
