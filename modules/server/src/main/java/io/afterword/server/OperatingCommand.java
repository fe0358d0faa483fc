package io.afterword.server;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.Operations;
import io.afterword.messaging.Messaging;
import io.afterword.server.config.DatabaseAccess;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command that needs only the database, and so works on an engine in any process. */
@SuppressWarnings("NullAway.Init")
abstract class OperatingCommand extends Subcommand {
  private static final int CONNECTIONS = 6;

  @Mixin FileOption config = new FileOption();
  @Mixin UrlOption database = new UrlOption();

  @Option(names = "--json", description = "Print JSON, for scripts.")
  boolean json;

  DataSource pool;

  abstract void run(Operations operations);

  @Override
  public final void run() {
    if (config.given != null && database.url != null) {
      throw Failure.badInput("Expected --config or --url, found both");
    }
    DatabaseAccess access =
        database.access(terminal()).orElseGet(() -> config.file(terminal()).database());
    try (HikariDataSource opened = access.open(CONNECTIONS)) {
      pool = opened;
      run(Operations.connect(opened));
    }
  }

  void print(Object result, String text) {
    out().println(json ? JsonOutput.of(result) : text);
  }

  <T> void print(List<T> items, String ifEmpty, TextTable<T> table) {
    print(items, table.of(items, ifEmpty));
  }

  void printRemoved(String name) {
    print(Map.of("removed", List.of(name)), "Removed " + name + ".");
  }

  /** Tells the person, and stays out of the result. */
  void note(String text) {
    terminal().err().println(text);
  }

  /** A command on queues or streams. */
  abstract static class OnMessaging extends OperatingCommand {
    abstract void run(Messaging messaging);

    @Override
    final void run(Operations operations) {
      try (Messaging messaging = Messaging.in(pool)) {
        run(messaging);
      }
    }
  }

  /** A command whose first argument is a trigger. */
  abstract static class OnTrigger extends OperatingCommand {
    @Parameters(index = "0", paramLabel = "TRIGGER", description = "The trigger's name.")
    String trigger;
  }

  /** A command on one trigger if it is named, and otherwise on all. */
  abstract static class OnTriggers extends OperatingCommand {
    @Parameters(arity = "0..1", paramLabel = "TRIGGER", description = "Default: all.")
    @Nullable String trigger;
  }
}
