package io.afterword.core.operations;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Part of a list.
 *
 * @param next the cursor that gives the next page; null after the last
 */
public record Page<T>(List<T> items, @Nullable String next) {
  /** The most items that can be asked for at once. */
  public static final int MAX_SIZE = 1000;
}
