package io.afterword.messaging;

import io.afterword.Outcome;

/**
 * The user that write-backs are attributed to in the application's audit columns.
 *
 * @param id what the columns hold for this user, such as a name or a number
 * @param createdBy the column that says who inserted a row
 * @param updatedBy the column that says who last changed it
 */
public record SystemUser(Object id, String createdBy, String updatedBy) {
  /** With the columns {@code created_by} and {@code updated_by}. */
  public static SystemUser of(Object id) {
    return new SystemUser(id, "created_by", "updated_by");
  }

  /**
   * For an ordinary handler: the update, attributed. The column must be in the trigger's writes.
   */
  public Outcome.Update sign(Outcome.Update update) {
    return update.and(updatedBy, id);
  }
}
