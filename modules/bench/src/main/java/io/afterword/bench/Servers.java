package io.afterword.bench;

import com.sun.management.OperatingSystemMXBean;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps one server with durable commits running; MariaDB with or without the binary log. */
final class Servers implements AutoCloseable {
  private static final List<String> SETTINGS =
      List.of(
          "--innodb-flush-log-at-trx-commit=1",
          "--innodb-buffer-pool-size=4G",
          "--innodb-log-file-size=2G");
  private static final List<String> BINARY_LOG =
      List.of("--log-bin=binlog", "--binlog-format=ROW", "--server-id=1");

  private static final List<String> POSTGRES_SETTINGS =
      List.of("shared_buffers=4GB", "max_wal_size=2GB");

  private final @Nullable PostgresServer postgres;
  private @Nullable MariaDbServer running;
  private boolean logging;

  Servers(boolean postgres) {
    this.postgres =
        postgres ? PostgresServer.start(POSTGRES_SETTINGS.toArray(String[]::new)) : null;
  }

  /** Runs the work on a new database, and drops it. */
  <T> T onNewDatabase(boolean binaryLog, Function<TestDatabase, T> work) {
    try (TestDatabase database =
        postgres != null ? postgres.newDatabase() : get(binaryLog).newDatabase()) {
      try {
        return work.apply(database);
      } finally {
        database.execute(
            (postgres != null ? "DROP SCHEMA %s CASCADE" : "DROP DATABASE %s")
                .formatted(database.name()));
        if (postgres != null || binaryLog) {
          database.execute(postgres != null ? "CHECKPOINT" : "RESET MASTER");
        }
      }
    }
  }

  MariaDbServer get(boolean binaryLog) {
    if (running == null || logging != binaryLog) {
      stopMariaDb();
      List<String> options = new ArrayList<>(SETTINGS);
      options.addAll(binaryLog ? BINARY_LOG : List.of());
      running = MariaDbServer.start(options.toArray(String[]::new));
      logging = binaryLog;
    }
    return running;
  }

  String describe() throws IOException {
    long memory =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    return "%d cores (%s) and %d GB, shared by everything; %s %s; Java %s; %s with `%s`."
        .formatted(
            Runtime.getRuntime().availableProcessors(),
            processor(),
            Math.round(memory / (double) (1 << 30)),
            System.getProperty("os.name"),
            System.getProperty("os.arch"),
            System.getProperty("java.version"),
            postgres != null
                ? "PostgreSQL " + postgres.client("public", "SHOW server_version").strip()
                : "MariaDB " + get(logging).client("mysql", "SELECT VERSION()").strip(),
            String.join(" ", postgres != null ? POSTGRES_SETTINGS : SETTINGS));
  }

  @Override
  public void close() {
    if (postgres != null) {
      postgres.close();
    }
    stopMariaDb();
  }

  private void stopMariaDb() {
    if (running != null) {
      running.close();
      running = null;
    }
  }

  private static String processor() throws IOException {
    Path info = Path.of("/proc/cpuinfo");
    Matcher model =
        Pattern.compile("model name\\s*: (.*)")
            .matcher(Files.exists(info) ? Files.readString(info) : "");
    return model.find() ? model.group(1) : "unknown model";
  }
}
