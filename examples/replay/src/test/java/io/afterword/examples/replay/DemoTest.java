package io.afterword.examples.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class DemoTest {

  @Test
  void showsTheWrongValuesTheDifferenceAndTheRepair() throws SQLException {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    Demo.run(new PrintStream(printed, true, UTF_8));

    assertThat(printed.toString(UTF_8))
        .containsSubsequence(
            "invoice 1: net 2495, tax 480",
            "5 changes would make 3 calls",
            "invoice 1: CHANGED tax 480 -> 499",
            "invoice 2: UNCHANGED",
            "invoice 4: SUPERSEDED",
            "invoice 1: net 2495, tax 480",
            "The replay is DONE",
            "invoice 1: net 2495, tax 499",
            "invoice 3: net 450, tax 90")
        .doesNotContain("invoice 4: net");
  }
}
