package io.afterword.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ChaosTest {
  @Test
  @Timeout(value = 8, unit = TimeUnit.MINUTES)
  void everyCountStaysZeroUnderEveryKindOfFault() throws Exception {
    Audit audit =
        Chaos.run(12_000, Fault.schedule(Fault.values().length, 7), 7, System.out::println);
    assertThat(audit.passed()).as(audit.toString()).isTrue();
    assertThat(audit.changes()).isGreaterThanOrEqualTo(12_000);
    assertThat(audit.undone()).isPositive();
    assertThat(audit.editsKept()).isPositive();
  }
}
