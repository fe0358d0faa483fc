package io.afterword.messaging;

import static java.util.Objects.requireNonNull;

import io.afterword.SqlWork;
import io.afterword.core.TriggerSettings;
import io.afterword.core.spi.shared.StreamDeclaration;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The definition of a stream. It is immutable: each method with an argument returns a copy. */
public final class ChangeStream {
  final StreamDeclaration declaration;
  final boolean existingRows;
  final @Nullable SqlWork task;
  final TriggerSettings settings;

  private ChangeStream(
      StreamDeclaration declaration,
      boolean existingRows,
      @Nullable SqlWork task,
      TriggerSettings settings) {
    this.declaration = declaration;
    this.existingRows = existingRows;
    this.task = task;
    this.settings = settings;
  }

  /** A stream of a table's net changes. A consumer reads them from a table of the stream's name. */
  public static ChangeStream named(String name, String table) {
    String checked = Names.check("stream", name);
    var stream = new StreamDeclaration(checked, requireNonNull(table, "table"), false, List.of());
    return new ChangeStream(stream, false, null, TriggerSettings.defaults());
  }

  /** In lower case. */
  public String name() {
    return declaration.name();
  }

  /** Whether to show every inserted row as it was inserted, and no update or delete. */
  public ChangeStream appendOnly(boolean appendOnly) {
    return with(appendOnly, declaration.acceptedGaps());
  }

  /** Whether a new stream starts with the table's rows, as inserts. */
  public ChangeStream existingRows(boolean existingRows) {
    return new ChangeStream(declaration, existingRows, task, settings);
  }

  /** Names foreign keys whose {@code CASCADE} and {@code SET NULL} are left uncaptured. */
  public ChangeStream acceptGaps(String... foreignKeys) {
    return with(declaration.appendOnly(), List.of(foreignKeys));
  }

  /**
   * Work that runs in a consuming transaction whenever the stream has data. It is the write-back of
   * the trigger {@code STREAM-task}, so it has retries, dead letters and a run log.
   */
  public ChangeStream task(SqlWork task) {
    return new ChangeStream(declaration, existingRows, requireNonNull(task), settings);
  }

  /** A task of SQL statements, run in order. */
  public ChangeStream task(List<String> statements) {
    List<String> copy = List.copyOf(statements);
    if (copy.isEmpty() || copy.stream().anyMatch(String::isBlank)) {
      throw new IllegalArgumentException(
          "stream " + name() + ": its task has no statement, or a blank one; write one");
    }
    return task(
        connection -> {
          for (String statement : copy) {
            try (Statement plain = connection.createStatement()) {
              plain.setEscapeProcessing(false);
              plain.execute(statement);
            }
          }
        });
  }

  /** The settings of the task's trigger. */
  public ChangeStream settings(TriggerSettings settings) {
    return new ChangeStream(declaration, existingRows, task, requireNonNull(settings));
  }

  private ChangeStream with(boolean appendOnly, List<String> acceptedGaps) {
    var stream = new StreamDeclaration(name(), declaration.table(), appendOnly, acceptedGaps);
    return new ChangeStream(stream, existingRows, task, settings);
  }
}
