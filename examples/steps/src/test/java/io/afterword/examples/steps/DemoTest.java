package io.afterword.examples.steps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class DemoTest {
  @Test
  void theStepBeforeTheKillIsNotRepeatedAndItsValueIsWritten() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThat(Demo.run(new PrintStream(out, true, UTF_8))).isTrue();
    assertThat(out.toString(UTF_8))
        .containsPattern(
            "(?s)bank: called, and answers (\\w{8}).*SIGKILL.*payment null.*"
                + "carrier: called, and answers (\\w{8}).*order 1: payment \\1, parcel \\2");
  }
}
