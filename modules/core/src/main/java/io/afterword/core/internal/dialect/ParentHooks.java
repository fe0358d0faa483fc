package io.afterword.core.internal.dialect;

import io.afterword.Operation;
import io.afterword.core.internal.schema.ForeignKey;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.util.Hashes;
import java.util.Locale;

/**
 * Names the hooks that capture cascades from a parent table, such as {@code
 * afterword_geocode$3f2a9c01_bd}: the owner, a digest of the parent's name, before or after, and
 * delete or update. No name of a trigger or a stream has a dollar sign.
 */
public final class ParentHooks {
  /** The reason for a gap that a hook has noted itself. */
  public static final String MISSED =
      "a cascade could not be followed while a table or column was renamed, dropped or hidden";

  private static final String ENDING = "\\$[0-9a-f]{8}_[ab][du]$";

  private ParentHooks() {}

  public static String name(String owner, String parent, boolean before, Operation operation) {
    return "afterword_%s%s%s%s"
        .formatted(owner, mark(parent), before ? 'b' : 'a', operation.name().charAt(0))
        .toLowerCase(Locale.ROOT);
  }

  /** The reason for a gap that lasted until this parent's hooks were replaced. */
  public static String outgrown(String parent) {
    return "a foreign key that cascades from table " + parent + " was added or altered";
  }

  public static boolean includes(String hook) {
    return hook.matches(".*" + ENDING);
  }

  public static boolean belongsTo(String owner, String hook) {
    return includes(hook) && hook.replaceFirst(ENDING, "").equalsIgnoreCase("afterword_" + owner);
  }

  /** Where a hook for this table's changes belongs: on one of its parents, or else on itself. */
  public static String home(Table table, String hook) {
    return table.cascades().stream()
        .map(ForeignKey::parent)
        .filter(parent -> hook.contains(mark(parent)))
        .findFirst()
        .orElse(table.name());
  }

  private static String mark(String parent) {
    return "$" + Hashes.sha256(parent).substring(0, 8) + "_";
  }
}
