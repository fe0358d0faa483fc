package io.afterword.server;

import io.afterword.core.operations.StepEntry;
import io.afterword.core.spi.shared.Texts;
import java.util.List;

/** Shows what a change has stored on its way: lookups, steps, waits and callbacks. */
final class StepTable {
  private static final int WIDTH = 200;

  private StepTable() {}

  /** A paragraph to put after other text; empty if there are no entries. */
  static String of(String title, List<StepEntry> entries) {
    String table =
        new TextTable<StepEntry>()
            .column("kind", StepEntry::kind)
            .column("name", StepEntry::name)
            .column("stored", StepEntry::storedAt)
            .column("content", StepTable::content)
            .of(entries, "");
    return entries.isEmpty() ? "" : "\n\n" + title + ":\n" + table;
  }

  private static String content(StepEntry entry) {
    String text = Texts.cut(entry.content(), WIDTH);
    return entry.kind() == StepEntry.Kind.WAIT ? "until " + text : text;
  }
}
