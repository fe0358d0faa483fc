package io.afterword.server;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.typesafe.config.ConfigUtil;
import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.spi.Tables;
import io.afterword.core.spi.Tables.Table;
import io.afterword.core.spi.shared.Destination;
import io.afterword.server.config.DatabaseAccess;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    description = "Write a commented starting file from a live table.",
    footer = {
      "  afterword init addresses --url jdbc:mariadb://127.0.0.1/shop --user shop",
      "  afterword init addresses --url jdbc:mariadb://127.0.0.1/shop --user shop --config shop.conf \\",
      "    --watch street,city --webhook https://maps.example.com/find --write-back lat=/location/lat"
    })
@SuppressWarnings("NullAway.Init")
final class InitCommand extends Subcommand {
  private static final String TEMPLATE =
      """
      # Check it with `afterword check`, and start it with `afterword run`.
      afterword {
        database {
          url = %s
          %s
          password = ${?DB_PASSWORD}        # from the environment
        }

        # The dashboard, /health and /metrics.
        # http { host = "127.0.0.1", port = 8558 }

        # The table's key is %s. Its other columns:
      %s
        triggers.%s {
          table = %s

          # Inserts fire the trigger, and so do updates that change a watched column.
          watch = %s
          # on = [insert, update, delete]
          # when = "NEW.%s IS NOT NULL"

          # The service gets the key, the watched columns and these; "*" for all.
          columns = []

          # True if calling again for old data does no harm. Replay and backfill need it.
          repeatable = false

          # concurrency = 100
          # timeout = 30s
          # retry { attempts = 10, min-backoff = 1s, max-backoff = 10m }

          webhook {
            url = %s
            # bearer = ${API_TOKEN}

            # column = "/JSON/Pointer/into/the/reply"
            write-back {%s}
          }
        }
      }
      """;

  @Parameters(paramLabel = "TABLE", description = "The table to put a trigger on.")
  String tableName;

  @Mixin UrlOption database = new UrlOption();
  @Mixin FileOption config = new FileOption();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "The trigger's name. Default: the table's.")
  @Nullable String name;

  @Option(
      names = "--watch",
      split = ",",
      paramLabel = "COLUMN",
      description = "The columns to watch and send.")
  List<String> watch = new ArrayList<>();

  @Option(names = "--webhook", paramLabel = "URL", description = "The service to call.")
  String webhook = "https://example.invalid/replace-me";

  @Option(
      names = "--write-back",
      split = ",",
      paramLabel = "COLUMN=POINTER",
      description = "The columns to set from the reply.")
  Map<String, String> writeBack = new LinkedHashMap<>();

  @Override
  public void run() {
    DatabaseAccess access =
        database
            .access(terminal())
            .orElseThrow(() -> Failure.badInput("init needs --url JDBC_URL to read the table"));
    Path file = config.file(terminal()).path();
    try (HikariDataSource pool = access.open(1)) {
      String missing = "Table " + tableName + " does not exist, or the account has no rights on it";
      Table table = new Tables(pool).named(tableName).orElseThrow(() -> Failure.badInput(missing));
      Files.writeString(file, text(access, table), StandardOpenOption.CREATE_NEW);
    } catch (FileAlreadyExistsException e) {
      throw new Failure(file + " exists; remove it, or name another with --config FILE");
    } catch (IOException e) {
      throw new Failure("Cannot write " + file + ": " + e);
    }
    out().println("Wrote " + file + ". Look it over, then: afterword run --config " + file);
  }

  private String text(DatabaseAccess access, Table table) {
    if (table.key().isEmpty()) {
      throw Failure.badInput(table.name() + " has no primary key; add one first");
    }
    String trigger = requireNonNullElse(name, table.name().replaceAll("[^A-Za-z0-9_-]", "_"));
    StringBuilder mappings = new StringBuilder();
    writeBack.forEach(
        (column, pointer) ->
            mappings.append(
                "\n        " + column(table, column) + " = " + ConfigUtil.quoteString(pointer)));
    return TEMPLATE.formatted(
        ConfigUtil.quoteString(access.publicUrl()),
        database.user == null ? "# user = shop" : "user = " + word(database.user),
        table.key().stream().map(column -> word(column.name())).collect(joining(", ")),
        table.columns().stream()
            .filter(column -> !table.key().contains(column))
            .map(column -> "  #   %-24s %s".formatted(word(column.name()), column.type()))
            .collect(joining("\n")),
        word(name == null ? trigger.substring(0, Math.min(40, trigger.length())) : trigger),
        word(table.name()),
        watch.stream().map(column -> column(table, column)).collect(joining(", ", "[", "]")),
        word(table.columns().get(table.columns().size() - 1).name()),
        ConfigUtil.quoteString(webhook),
        mappings.isEmpty() ? "" : mappings + "\n      ");
  }

  private static String column(Table table, String name) {
    if (name.equals("*")) {
      return word(name);
    }
    Optional<Destination> column = table.column(name.strip());
    if (column.isEmpty()) {
      throw Failure.badInput(
          "Table %s has no column %s; it has %s"
              .formatted(table.name(), name, String.join(", ", table.columnNames())));
    }
    return word(column.get().name());
  }

  /** Quoted unless HOCON is sure to read it as the same plain text. */
  private static String word(String text) {
    return text.matches("(?!true|false|null|include$)[A-Za-z_][A-Za-z0-9_-]*")
        ? text
        : ConfigUtil.quoteString(text);
  }
}
