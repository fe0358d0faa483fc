package io.afterword.server;

import io.afterword.core.spi.shared.Texts;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Shows how far work has come: redrawn in place for a person, and now and then for a log. */
final class ProgressBar implements AutoCloseable {
  private static final int WIDTH = 30;
  private static final Duration LOG_PAUSE = Duration.ofSeconds(5);

  private final Terminal terminal;
  private long nextLine = System.nanoTime();
  private boolean drawn;

  ProgressBar(Terminal terminal) {
    this.terminal = terminal;
  }

  void show(long finished, long total, @Nullable String note) {
    double share = total == 0 ? 0 : Math.min(1, (double) finished / (double) total);
    int filled = (int) (share * WIDTH);
    String line =
        String.format(
            Locale.ROOT,
            "[%s%s] %3d%%  %,d of %,d%s",
            "#".repeat(filled),
            "-".repeat(WIDTH - filled),
            (int) (share * 100),
            finished,
            total,
            note == null ? "" : "  " + TextTable.cell(note));
    if (terminal.interactive()) {
      terminal.err().print("\r" + Texts.cut(line, 79) + "\033[K");
      terminal.err().flush();
      drawn = true;
    } else if (System.nanoTime() - nextLine >= 0) {
      terminal.err().println(line);
      nextLine = System.nanoTime() + LOG_PAUSE.toNanos();
    }
  }

  @Override
  public void close() {
    if (drawn) {
      terminal.err().println();
    }
  }
}
