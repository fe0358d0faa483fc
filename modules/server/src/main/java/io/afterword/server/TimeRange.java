package io.afterword.server;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Chooses changes by their time of capture. */
class TimeRange {
  @Option(
      names = {"--from", "--since"},
      paramLabel = "TIME",
      description = "Captured at or after: 2025-03-01T14:00Z, 2025-03-01, or an age such as 2h.")
  @Nullable Instant from;

  @Option(
      names = {"--to", "--until"},
      paramLabel = "TIME",
      description = "Captured before.")
  @Nullable Instant to;
}
