package io.afterword.core.spi.shared;

import java.util.List;

/**
 * What a change stream captures.
 *
 * @param acceptedGaps the foreign keys whose cascades are left uncaptured
 */
public record StreamDeclaration(
    String name, String table, boolean appendOnly, List<String> acceptedGaps) {
  /** The table in which a stream's changes wait. */
  public static String changes(String stream) {
    return "afterword_changes_" + stream;
  }
}
