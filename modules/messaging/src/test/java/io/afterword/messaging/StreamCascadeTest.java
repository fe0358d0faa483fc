package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamCascadeTest extends StreamCase {
  private static final String BOTH = " ON DELETE CASCADE ON UPDATE CASCADE";
  private static final String NULLING = " ON DELETE SET NULL ON UPDATE SET NULL";
  private static final String A_TO_P = ", FOREIGN KEY (a) REFERENCES p (id)";
  private static final String B_TO_P = ", FOREIGN KEY (b) REFERENCES p (id)";
  private static final String B_TO_M = ", FOREIGN KEY (b) REFERENCES m (id)";
  private static final String B_TO_T = ", FOREIGN KEY (b) REFERENCES t (id)";

  private static final List<String> WRITES =
      List.of(
          "INSERT IGNORE INTO p VALUES (?), (?), (?)",
          "INSERT IGNORE INTO m VALUES (?, ?, NULLIF(? DIV 2, 0))",
          "INSERT IGNORE INTO m VALUES (?, ?, NULL)",
          "INSERT IGNORE INTO t (id, a, b) VALUES (?, ?, ?)",
          "INSERT IGNORE INTO t (id, a, b) VALUES (?, ?, ?), (?, ?, ?), (?, ?, ?)",
          "INSERT IGNORE INTO t (id, a, b) VALUES (?, ?, id), (?, ?, a)",
          "INSERT IGNORE INTO holds VALUES (?)",
          "DELETE FROM holds",
          "DELETE IGNORE FROM p WHERE id IN (?, ?)",
          "DELETE IGNORE FROM m WHERE id = ?",
          "DELETE IGNORE FROM t WHERE id = ?",
          "REPLACE INTO p VALUES (?)",
          "UPDATE IGNORE p SET id = ? WHERE id = ?",
          "UPDATE IGNORE p SET id = (id + ?) MOD 6",
          "UPDATE IGNORE m SET id = ?, p = ? WHERE id = ?",
          "UPDATE IGNORE t SET b = ? WHERE id = ?");

  /** Every image must fit the rows before it, so a false or doubled one fails like a missed one. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "PRIMARY KEY (id)" + A_TO_P + BOTH + B_TO_P + NULLING,
        "PRIMARY KEY (id)" + A_TO_P + BOTH + B_TO_M + BOTH,
        "PRIMARY KEY (id)" + A_TO_P + NULLING + B_TO_T + BOTH,
        "PRIMARY KEY (id)" + A_TO_P + BOTH + B_TO_T + NULLING,
        "PRIMARY KEY (a, b)" + A_TO_P + BOTH + B_TO_P + BOTH,
        "PRIMARY KEY (a, id), FOREIGN KEY (a, b) REFERENCES m (p, id)" + BOTH
      })
  void theCapturedImagesReproduceTheTable(String keys) throws Exception {
    db.execute("CREATE TABLE p (id INT PRIMARY KEY)");
    db.execute(
        "CREATE TABLE m (id INT PRIMARY KEY, p INT, up INT, KEY (p, id), FOREIGN KEY (p) REFERENCES p (id)%1$s, FOREIGN KEY (up) REFERENCES m (id)%1$s)"
            .formatted(BOTH));
    db.execute("CREATE TABLE holds (id INT, FOREIGN KEY (id) REFERENCES m (id))");
    createStream("id INT, a INT, b INT, v INT AS (id * 2) INVISIBLE, " + keys);
    Random random = new Random(keys.length());
    List<String> copy = new ArrayList<>();
    String values = "CONCAT_WS('/', IFNULL(id, ''), IFNULL(a, ''), IFNULL(b, ''), IFNULL(v, ''))";
    long cascaded = 0;
    long last = 1;
    for (int i = 0; i < 1200; i++) {
      String write = WRITES.get(random.nextInt(random.nextBoolean() ? 6 : WRITES.size()));
      attempt(write, random);
      for (List<Object> image :
          db.rows(
              "SELECT metadata$id, metadata$sign, CONVERT(%s USING ascii) FROM afterword_changes_s WHERE metadata$id > ? ORDER BY 1"
                  .formatted(values),
              last)) {
        last = ((Number) image.get(0)).longValue();
        String row = (String) image.get(2);
        assertThat(((Number) image.get(1)).intValue() > 0 ? copy.add(row) : copy.remove(row))
            .as("%s after write %s, %s", row, i, write)
            .isTrue();
        cascaded += write.contains(" t ") ? 0 : 1;
      }
      assertThat(copy)
          .as("write %s, %s", i, write)
          .containsExactlyInAnyOrderElementsOf(db.strings("SELECT " + values + " FROM t"));
    }
    assertThat(cascaded).isGreaterThan(50);
  }

  @Test
  void aKeyThatChangesOnlyInCaseCascades() {
    db.execute("CREATE TABLE p (id VARCHAR(9) PRIMARY KEY)");
    db.execute("INSERT INTO p VALUES ('ann')");
    createStream("a VARCHAR(9) NOT NULL UNIQUE" + A_TO_P + BOTH);
    db.execute("INSERT INTO t VALUES ('ann')");
    consume("a");

    db.execute("UPDATE p SET id = 'Ann'");

    assertThat(consume("a")).containsExactly("DELETE ann", "INSERT Ann");
  }

  @Test
  void aChainAsDeepAsInnoDbAllowsIsCaptured() {
    createStream("id INT PRIMARY KEY, b INT" + B_TO_T + BOTH);
    db.execute("INSERT INTO t SELECT seq, NULLIF(seq - 1, 0) FROM seq_1_to_15");
    consume("id");

    db.execute("DELETE FROM t WHERE id = 1");

    assertThat(streams.status("s").depth()).isEqualTo(15);
    assertThat(consume("id")).hasSize(15).contains("DELETE 15");
  }

  @Test
  void aTableWithoutAKeyIsRefusedUntilItsGapIsAccepted() {
    db.execute("CREATE TABLE p (id INT PRIMARY KEY)");
    assertThatThrownBy(
            () -> createStream("a INT, CONSTRAINT t_of_p FOREIGN KEY (a) REFERENCES p (id)" + BOTH))
        .hasMessageContainingAll("Stream s", "foreign key t_of_p", "primary key", "acceptGaps");
    assertThat(streams.list()).isEmpty();

    streams.create(ChangeStream.named("added", "t").appendOnly(true));
    streams.create(STREAM.acceptGaps("t_of_p"));

    assertThat(streams.list()).extracting(StreamStatus::problem).containsExactly(null, null);
  }

  @Test
  void theHooksFollowTheForeignKeysAndGoWithTheStream() {
    db.execute("CREATE TABLE p (id INT PRIMARY KEY) SELECT 1 AS id");
    createStream("id INT PRIMARY KEY, a INT");
    db.execute("INSERT INTO t VALUES (1, 1)");
    db.execute("ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES p (id)" + BOTH);
    assertThat(streams.status("s").problem()).contains("missing from table p");

    streams.create(STREAM);
    db.execute("DELETE FROM p");
    assertThat(consume("id")).isEmpty();

    messaging.uninstall(false);
    assertThat(db.strings("SHOW TRIGGERS")).isEmpty();
    assertThat(db.strings("SHOW TABLES")).containsExactly("p", "t");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE p RENAME COLUMN id TO pid; DELETE FROM p",
        "ALTER TABLE t DROP FOREIGN KEY f; ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (a) REFERENCES p (id) ON DELETE SET NULL; DELETE FROM p",
        "ALTER TABLE t RENAME COLUMN a TO b; DELETE FROM p; ALTER TABLE t RENAME COLUMN b TO a",
        "RENAME TABLE t TO u; DELETE FROM p; RENAME TABLE u TO t"
      })
  void aCascadeThatTheHooksCouldNotFollowIsAGap(String script) {
    db.execute("CREATE TABLE p (id INT PRIMARY KEY) SELECT 1 AS id");
    createStream(
        "id INT PRIMARY KEY, a INT, CONSTRAINT f FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE");
    db.execute("INSERT INTO t VALUES (1, 1)");

    List.of(script.split(";")).forEach(db::execute);
    assertThat(streams.status("s").problem()).isNotNull();

    streams.create(STREAM);
    assertThat(streams.status("s").problem()).contains("may be missing");
    assertThat(db.number("SELECT COUNT(*) FROM afterword_cascade")).isZero();
  }

  /** REPLACE has no IGNORE, so a foreign key may refuse it. */
  private void attempt(String write, Random random) {
    try {
      db.execute(
          write, random.ints(write.chars().filter(c -> c == '?').count(), 0, 6).boxed().toArray());
    } catch (IllegalStateException e) {
      assertThat(e).as(write).hasMessageContaining("oreign key");
    }
  }
}
