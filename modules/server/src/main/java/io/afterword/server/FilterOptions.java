package io.afterword.server;

import io.afterword.core.RunStatus;
import io.afterword.core.operations.Filter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Chooses runs, dead letters, or the changes to replay. */
class FilterOptions extends TimeRange {
  @Option(
      names = "--key",
      paramLabel = "KEY",
      description = "One row; join the parts of a key with commas.")
  @Nullable String key;

  @Option(names = "--id", split = ",", paramLabel = "ID", description = "These changes.")
  List<String> ids = new ArrayList<>();

  @Option(
      names = "--error",
      paramLabel = "TEXT",
      description = "Whose last error or summary contains this.")
  @Nullable String error;

  Filter filter() {
    Filter filter = Filter.all().from(from).to(to);
    // An unset shell variable must not widen the choice to everything.
    if ((error != null && error.isEmpty()) || ids.contains("")) {
      throw Failure.badInput("Expected some text after --id or --error, found none");
    }
    filter = key == null ? filter : filter.key(key);
    filter = error == null ? filter : filter.errorContaining(error);
    return ids.isEmpty() ? filter : filter.id(ids.toArray(String[]::new));
  }

  /** For changes that have ended, in whichever way. */
  static final class WithStatus extends FilterOptions {
    @Option(
        names = "--status",
        split = ",",
        paramLabel = "STATUS",
        description = "Of: ${COMPLETION-CANDIDATES}.")
    RunStatus[] statuses = {};

    @Override
    Filter filter() {
      return super.filter().status(statuses);
    }
  }
}
