package io.afterword.server;

import io.afterword.core.operations.Page;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How much of a list to show. */
final class Limit {
  private static final int MAX = 100_000;

  @Option(
      names = {"-n", "--limit"},
      paramLabel = "N",
      description = "Show at most this many. Default: 50.")
  int items = 50;

  interface Pages<T> {
    Page<T> read(@Nullable String cursor, int size);
  }

  <T> List<T> read(Terminal terminal, Pages<T> pages) {
    if (items < 1 || items > MAX) {
      throw Failure.badInput("--limit: expected 1 to " + MAX + ", found " + items);
    }
    List<T> all = new ArrayList<>();
    String cursor = null;
    do {
      Page<T> page = pages.read(cursor, Math.min(Page.MAX_SIZE, items - all.size()));
      all.addAll(page.items());
      cursor = page.next();
    } while (cursor != null && all.size() < items);
    if (cursor != null) {
      terminal.err().println("There are more than these " + items + "; raise --limit to see them.");
    }
    return all;
  }
}
