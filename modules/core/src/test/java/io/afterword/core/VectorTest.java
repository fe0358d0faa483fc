package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.afterword.EncodedValue;
import io.afterword.Outcome;
import io.afterword.fixtures.MariaDbServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class VectorTest extends EngineCase {
  record Item(long id, float[] given) {}

  @BeforeEach
  void createItems() {
    assumeTrue(MariaDbServer.shared().isAtLeast(11, 7), "VECTOR came with MariaDB 11.7");
    db.execute("CREATE TABLE item (id INT PRIMARY KEY, given VECTOR(3), found VECTOR(3))");
  }

  @Test
  void aVectorIsAFloatArrayBothWays() {
    List<float[]> seen = new ArrayList<>();
    start(
        Trigger.named("copy", Item.class)
            .watch("given")
            .writes("found")
            .handle(
                change -> {
                  seen.add(change.row().given());
                  return Outcome.update("found", change.row().given());
                }));

    db.execute("INSERT item (id, given) VALUES (1, VEC_FromText('[0.1,-2,1e-30]'))");
    drain();
    db.execute("UPDATE item SET given = VEC_FromText('[1,2,3]')");
    drain();

    assertThat(seen).containsExactly(new float[] {0.1f, -2, 1e-30f}, new float[] {1, 2, 3});
    assertThat(found()).containsExactly("[1,2,3]");
  }

  @Test
  void everyListOfNumbersIsWritten() {
    write(
        "[0.1,0.2,0.3]",
        new EncodedValue(" [ 1e-1, 0.20, 0.3 ] "),
        new double[] {0.1, 0.2, 0.3},
        List.of(0.1, 0.2f, 0.3),
        "[1.5,22,333]"); // as many bytes as three floats have

    assertThat(found())
        .containsExactly(
            "[0.1,0.2,0.3]", "[0.1,0.2,0.3]", "[0.1,0.2,0.3]", "[0.1,0.2,0.3]", "[1.5,22,333]");
  }

  @Test
  void anythingElseIsADeadLetter() {
    write(
        "[1.25,22.25]",
        "twelve bytes",
        "[1,null,3]",
        "[1,2,3,]",
        "[1,2,1e39]",
        "[]",
        new float[] {1, Float.NaN, 3},
        new byte[8]);

    assertThat(found()).containsOnlyNulls();
    assertThat(deadLetters()).hasSize(8).allMatch(reason -> reason.contains("column found"));
    assertThat(deadLetters().get(0)).contains("vector(3)", "2 numbers");
  }

  @Test
  void aColumnWithAVectorIndexIsWrittenAndFound() {
    db.execute(
        "ALTER TABLE item MODIFY found VECTOR(3) NOT NULL DEFAULT VEC_FromText('[0,0,0]'), ADD VECTOR INDEX (found)");

    write("[1,0,0]", "[0,1,0]", "[0,0,1]", "[5,5,5]");

    assertThat(deadLetters()).isEmpty();
    assertThat(
            db.number(
                "SELECT id FROM item ORDER BY VEC_DISTANCE_EUCLIDEAN(found, VEC_FromText('[0,0.9,0]')) LIMIT 1"))
        .isOne();
  }

  private void write(Object... values) {
    start(
        Trigger.named("embed")
            .table("item")
            .writes("found")
            .handle(change -> Outcome.update("found", values[(int) id(change)])));
    db.execute("INSERT item (id) SELECT seq FROM seq_0_to_" + (values.length - 1));
    drain();
  }

  private List<String> found() {
    return db.strings("SELECT VEC_ToText(found) FROM item ORDER BY id");
  }
}
