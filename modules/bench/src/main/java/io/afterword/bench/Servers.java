package io.afterword.bench;

import com.sun.management.OperatingSystemMXBean;
import io.afterword.fixtures.MariaDbServer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps one MariaDB with durable commits running, with or without the binary log. */
final class Servers implements AutoCloseable {
  private static final List<String> SETTINGS =
      List.of(
          "--innodb-flush-log-at-trx-commit=1",
          "--innodb-buffer-pool-size=4G",
          "--innodb-log-file-size=2G");
  private static final List<String> BINARY_LOG =
      List.of("--log-bin=binlog", "--binlog-format=ROW", "--server-id=1");

  private @Nullable MariaDbServer running;
  private boolean logging;

  MariaDbServer get(boolean binaryLog) {
    if (running == null || logging != binaryLog) {
      close();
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
    return "%d cores (%s) and %d GB, shared by everything; %s %s; Java %s; MariaDB %s with `%s`."
        .formatted(
            Runtime.getRuntime().availableProcessors(),
            processor(),
            Math.round(memory / (double) (1 << 30)),
            System.getProperty("os.name"),
            System.getProperty("os.arch"),
            System.getProperty("java.version"),
            get(logging).client("mysql", "SELECT VERSION()").strip(),
            String.join(" ", SETTINGS));
  }

  @Override
  public void close() {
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
