package io.afterword.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ChaosTest {
  @Test
  void nothingIsLostDoubledMisorderedOrStaleUnderEveryKindOfFault() throws Exception {
    Audit audit = Chaos.run(12_000, Chaos.faults(12, 7), 7, line -> {});
    assertThat(audit.changes()).isGreaterThanOrEqualTo(12_000);
    assertThat(audit.passed()).as(audit.toString()).isTrue();
  }
}
