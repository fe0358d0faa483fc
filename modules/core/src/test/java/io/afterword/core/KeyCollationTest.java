package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Two keys are one exactly where the server takes them as one. */
class KeyCollationTest extends EngineCase {
  /** From MariaDB 11.4 on, some NO PAD collations do not say so in their names. */
  private static final String COLLATIONS =
      """
      SELECT FULL_COLLATION_NAME FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY
      WHERE FULL_COLLATION_NAME REGEXP
        '^utf8mb4_(0900_(ai_ci|as_cs|bin)|nopad_bin|uca1400_nopad_as_cs)$|^latin1_swedish_nopad_ci$'
      """;

  @Test
  void underNoPadATrailingSpaceMakesAnotherRow() {
    List<String> collations = db.strings(COLLATIONS);
    AfterwordBuilder builder = builder().settings(settings().manual(true));
    for (String name : collations) {
      db.execute(
          "CREATE TABLE %1$s (k VARCHAR(9) COLLATE %1$s PRIMARY KEY, n INT)".formatted(name));
      builder.trigger(
          Trigger.named(name).table(name).writes("n").handle(change -> Outcome.update("n", 1)));
    }
    start(builder);

    for (String name : collations) {
      db.execute("INSERT " + name + " (k) VALUES ('a'), ('a ')");
      db.execute("DELETE FROM " + name + " WHERE k = 'a'");
    }
    drain();

    assertThat(collations)
        .hasSizeGreaterThanOrEqualTo(3)
        .allSatisfy(name -> assertThat(db.strings("SELECT n FROM " + name)).containsExactly("1"));
  }
}
