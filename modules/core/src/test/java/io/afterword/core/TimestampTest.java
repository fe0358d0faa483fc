package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.core.operations.JobRequest;
import io.afterword.fixtures.MariaDbServer;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** MariaDB 11.5 widened TIMESTAMP, and 11.7 changed what FROM_UNIXTIME gives. */
class TimestampTest extends EngineCase {
  private final String last =
      MariaDbServer.shared().isAtLeast(11, 5) ? "4294967295.999999" : "2147483647.999999";
  private final List<String> seconds = List.of("0.500000", "1.000000", "1709559000.000001", last);

  @BeforeEach
  void createReadings() {
    db.execute(
        "CREATE TABLE readings (at TIMESTAMP(6) PRIMARY KEY DEFAULT 0, copy TIMESTAMP(6) NULL)");
  }

  @Test
  void isExactAsAKeyAndAsAResult() {
    startCopying();

    insertReadings();
    drain();

    assertThat(copies()).isEqualTo(seconds);
    Instant key = Instant.parse("2024-03-04T13:30:00.000001Z");
    assertThat(engine.operations().history().timeline("copy", key).toString()).contains("DONE");
  }

  @Test
  void aBackfillWalksAKeyOfTimestamps() {
    insertReadings();
    startCopying();

    engine.operations().jobs().start(JobRequest.backfill("copy"));

    eventually(() -> assertThat(copies()).isEqualTo(seconds));
  }

  private void startCopying() {
    start(
        Trigger.named("copy")
            .table("readings")
            .writes("copy")
            .repeatable(true)
            .handle(change -> Outcome.update("copy", change.key().get("at"))));
  }

  private void insertReadings() {
    seconds.forEach(
        time -> db.execute("INSERT readings (at) VALUES (FROM_UNIXTIME(" + time + "))"));
  }

  private List<String> copies() {
    return db.strings("SELECT UNIX_TIMESTAMP(copy) FROM readings ORDER BY at");
  }
}
