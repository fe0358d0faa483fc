package io.afterword.examples.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class DemoTest {
  @Test
  void theWorkOfAKilledNodeIsFinishedWithEveryRowWrittenOnce() throws Exception {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThat(Demo.run(new PrintStream(out, true, UTF_8))).isTrue();
    assertThat(out.toString(UTF_8))
        .containsSubsequence("owns mailboxes", "SIGKILL", "owns mailboxes", "exactly once");
  }
}
