package io.afterword.messaging;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.fixtures.MariaDbServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StreamContentTest extends StreamCase {
  @ParameterizedTest
  @ValueSource(strings = {"PRIMARY KEY", "NOT NULL UNIQUE", ""})
  void showsTheNetChangeWithOrWithoutAKey(String key) {
    db.execute("CREATE TABLE t (id INT " + key + ", v VARCHAR(9))");
    db.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')");
    streams.create(STREAM);
    client(
        """
        UPDATE t SET v = 'x' WHERE id = 1; UPDATE t SET v = 'A' WHERE id = 1;
        UPDATE t SET v = 'x' WHERE id = 2; UPDATE t SET v = 'b' WHERE id = 2;
        DELETE FROM t WHERE id = 3;
        INSERT INTO t VALUES (4, 'd'), (5, 'e'); DELETE FROM t WHERE id = 5;
        UPDATE t SET v = NULL WHERE id = 4;
        BEGIN; INSERT INTO t VALUES (6, 'f'); ROLLBACK;
        """);

    assertThat(streams.status("s")).isEqualTo(new StreamStatus("s", "t", false, 9, null, null));
    assertThat(consume("id, v"))
        .containsExactly("DELETE update 1 a", "DELETE 3 c", "INSERT update 1 A", "INSERT 4");
    assertThat(consume("id, v")).isEmpty();
  }

  @Test
  void anAppendOnlyStreamShowsExistingAndInsertedRowsAsTheyWere() {
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, v INT)");
    db.execute("INSERT INTO t VALUES (1, 1)");
    ChangeStream stream = STREAM.appendOnly(true).existingRows(true);
    streams.create(stream);
    client("INSERT INTO t VALUES (2, 2); UPDATE t SET v = 9; DELETE FROM t;");
    streams.create(stream);

    assertThat(consume("id, v")).containsExactly("INSERT 1 1", "INSERT 2 2");
    assertThatThrownBy(() -> streams.create(STREAM)).hasMessageContaining("appendOnly true");
  }

  @ParameterizedTest
  @CsvSource({"1, PRIMARY KEY", "2, PRIMARY KEY", "3, ''", "4, ''"})
  void applyingTheStreamReproducesTheTable(long seed, String key) {
    Random random = new Random(seed);
    createStream("id INT " + key + ", v INT");
    List<String> copy = new ArrayList<>();
    for (int round = 0; round < 8; round++) {
      for (int i = 0; i < 25; i++) {
        db.execute(
            List.of(
                    "REPLACE INTO t (v, id) VALUES (?, ?)",
                    "INSERT IGNORE INTO t (v, id) VALUES (?, ?)",
                    "UPDATE t SET v = ? WHERE id = ?",
                    "UPDATE IGNORE t SET id = ? WHERE id = ?",
                    "DELETE FROM t WHERE v <> ? AND id = ?")
                .get(random.nextInt(5)),
            random.nextInt(4),
            random.nextInt(6));
      }
      List<String> rows = consume("id, v");
      assertThat(rows.stream().filter(row -> row.startsWith("DELETE update")).count())
          .isEqualTo(rows.stream().filter(row -> row.startsWith("INSERT update")).count());
      for (String row : rows) {
        String values = row.replaceFirst("\\D+", "");
        assertThat(row.startsWith("INSERT") ? copy.add(values) : copy.remove(values)).isTrue();
      }
      assertThat(copy)
          .containsExactlyInAnyOrderElementsOf(db.strings("SELECT CONCAT(id, ' ', v) FROM t"));
    }
  }

  @Test
  void everyTypeArrivesExactlyAndAsItself() {
    Map<String, String> values = awkwardValues();
    List<String> types = List.copyOf(values.keySet());
    List<String> names =
        IntStream.range(0, types.size()).mapToObj(i -> "`c``%s " + i + "`").toList();
    createStream(
        IntStream.range(0, types.size())
            .mapToObj(i -> names.get(i) + " " + types.get(i))
            .collect(joining(", ")));
    client(
        "SET time_zone = '+05:30'; INSERT INTO t VALUES (%s), (%s)"
            .formatted(
                String.join(", ", values.values()),
                String.join(", ", Collections.nCopies(types.size(), "NULL"))));
    String select =
        names.stream()
            .map(name -> "MD5(CAST(" + name + " AS BINARY))")
            .collect(joining(", ", "SELECT ", ", `c``%s 5` + 0e0 FROM "));

    assertThat(db.number("SELECT COUNT(*) FROM afterword_stream_s")).isEqualTo(2);
    assertThat(
            client(
                "BEGIN; CALL afterword_consume('s'); "
                    + select
                    + "s; CREATE TABLE copy SELECT * FROM s"))
        .isEqualTo(client(select + "t"));
    String columnTypes =
        "SELECT COLUMN_TYPE FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION LIMIT "
            + types.size();
    assertThat(db.strings(columnTypes, "copy")).isEqualTo(db.strings(columnTypes, "t"));
  }

  @Test
  void generatedInvisibleAndAutomaticColumnsAreOrdinaryOnes() {
    createStream(
        "id INT AUTO_INCREMENT PRIMARY KEY, v INT NOT NULL, twice INT AS (2 * v), hidden INT INVISIBLE DEFAULT 7");
    client("INSERT INTO t (v) VALUES (2); UPDATE t SET v = 3;");

    assertThat(client("BEGIN; CALL afterword_consume('s'); SELECT * FROM s; COMMIT;"))
        .isEqualTo("1\t3\t6\t7\tINSERT\t0");
  }

  @Test
  void theWidestTableTakesItsWorstRow() {
    List<String> names = IntStream.range(0, 180).mapToObj(i -> "c" + i).toList();
    createStream(
        String.join(" CHAR(40), ", names) + " CHAR(40)) CHARACTER SET latin1 PARTITION BY KEY (c0");
    db.execute(
        "INSERT INTO t VALUES ("
            + String.join(", ", Collections.nCopies(names.size(), "REPEAT('x', 40)"))
            + ")");
    assertThat(consume("LENGTH(c179)")).containsExactly("INSERT 40");

    db.execute("ALTER TABLE t ADD more INT");
    assertThatThrownBy(() -> streams.create(STREAM)).hasMessageContaining("at most 180 columns");
  }

  @ParameterizedTest
  @ValueSource(strings = {"id INT PRIMARY KEY, v INT UNIQUE", "id INT, v INT UNIQUE"})
  void aRowThatUpdateIgnoreSkippedIsNoChange(String columns) {
    createStream(columns);
    db.execute("INSERT INTO t VALUES (1, 1), (2, 2)");
    consume("id");

    client("UPDATE IGNORE t SET v = 2 WHERE id = 1; UPDATE IGNORE t SET v = 3 WHERE id = 2");

    assertThat(consume("id, v")).containsExactly("DELETE update 2 2", "INSERT update 2 3");
  }

  @ParameterizedTest
  @CsvSource({"2, 1", "NULL, 1", "NULL, 2"})
  void aSkippedRowIsNoChangeThoughAnEqualRowExists(String old, int copies) {
    createStream("u INT UNIQUE, a CHAR(1)");
    db.execute("INSERT INTO t VALUES (1, 'x')");
    db.execute("INSERT INTO t SELECT " + old + ", 'x' FROM seq_1_to_" + copies);
    consume("u");

    db.execute("UPDATE IGNORE t SET u = 1 WHERE u <=> " + old);
    assertThat(consume("u, a")).isEmpty();

    db.execute("UPDATE IGNORE t SET u = 5 WHERE u <=> " + old);
    assertThat(consume("u + 0"))
        .containsExactly(("DELETE update " + old).replace(" NULL", ""), "INSERT update 5");
  }

  @ParameterizedTest
  @ValueSource(strings = {"PRIMARY KEY", "NULL UNIQUE"})
  void anUpdateOfAUniqueColumnBesideAUniqueTimestampIsAChange(String key) {
    createStream("at TIMESTAMP(6) DEFAULT 0 " + key + ", v INT UNIQUE");
    db.execute("INSERT INTO t VALUES ('2020-10-25 01:30:00.5', 1)");
    consume("v");

    db.execute("UPDATE t SET v = 2");

    assertThat(consume("v")).containsExactly("DELETE update 1", "INSERT update 2");
  }

  @Test
  void aStreamThatLacksItsCountingHookGetsItWithNoGap() {
    createStream("u INT UNIQUE");
    db.execute("DROP TRIGGER afterword_stream_s_bu"); // as release 0.1 made it
    db.execute("INSERT INTO t VALUES (1), (2)");

    streams.create(STREAM);
    db.execute("UPDATE IGNORE t SET u = 1");

    assertThat(streams.status("s").problem()).isNull();
    assertThat(consume("u")).containsExactlyInAnyOrder("INSERT 1", "INSERT 2");
  }

  @Test
  void anUpdateThatMakesAnEqualRowIsAChange() {
    createStream("u INT UNIQUE, v INT UNIQUE");
    db.execute("INSERT INTO t VALUES (NULL, NULL), (NULL, 2)");
    consume("v");

    db.execute("UPDATE IGNORE t SET v = NULL");

    assertThat(consume("v")).containsExactly("DELETE update 2", "INSERT update");
  }

  @Test
  void everyTypeIsCapturedFromACascadeAsFromAStatement() {
    Map<String, String> values = awkwardValues();
    values.put("DATE NULL", "'2021-02-31'");
    values.put("ENUM('a')", "'none'");
    values.put("VARCHAR(9) CHARACTER SET cp1250", "X'41FF81'");
    values.put("TEXT COMPRESSED", "REPEAT('z', 500)");
    IntStream.rangeClosed(1, 12).forEach(i -> values.put("CHAR(" + i + ")", "'c'"));
    List<String> types = List.copyOf(values.keySet());
    List<String> names =
        IntStream.range(0, types.size()).mapToObj(i -> "`c``%s " + i + "`").toList();
    db.execute("CREATE TABLE p (id INT PRIMARY KEY) SELECT 1 AS id");
    createStream(
        IntStream.range(0, types.size())
            .mapToObj(i -> names.get(i) + " " + types.get(i))
            .collect(
                joining(
                    ", ",
                    "id TIMESTAMP(6) PRIMARY KEY, p INT REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE, ",
                    "")));

    client(
        """
        SET time_zone = '+05:30', sql_mode = 'ALLOW_INVALID_DATES';
        INSERT INTO t VALUES ('2020-10-25 01:30:00.5', 1, %s);
        UPDATE p SET id = 2; DELETE FROM p;
        """
            .formatted(String.join(", ", values.values())));

    List<List<Object>> images =
        db.rows(
            names.stream()
                .map(name -> "MD5(" + name + ")")
                .collect(
                    joining(
                        ", ",
                        "SELECT MD5(id), ",
                        " FROM afterword_changes_s WHERE metadata$sign <> 0")));
    assertThat(images).hasSize(4).containsOnly(images.get(0));
  }

  private static Map<String, String> awkwardValues() {
    Map<String, String> values = new LinkedHashMap<>();
    values.put("BIGINT UNSIGNED", "18446744073709551615");
    values.put("INT(6) ZEROFILL", "42");
    values.put("BIT(64)", "18446744073709551615");
    values.put("YEAR", "0");
    values.put("DECIMAL(65,30)", "-1234567890123456789012345.123456789012345678901234567891");
    values.put("FLOAT", "16777216");
    values.put("DOUBLE", "1.2345678901234567e-300");
    values.put("DATE", "'0000-00-00'");
    values.put("TIME(6)", "'-838:59:58.000001'");
    values.put("DATETIME(3)", "'2020-02-29 01:02:03.456'");
    values.put("TIMESTAMP(6) NULL", "'2020-10-25 01:30:00.000001'");
    values.put("TIMESTAMP NULL", "0");
    values.put("VARCHAR(9) CHARACTER SET latin1", "'é '");
    values.put("TEXT CHARACTER SET cp1251", "'ж'");
    values.put("VARCHAR(9) CHARACTER SET cp1250", "X'C581'"); // 0x81 is no character
    values.put("CHAR(2) CHARACTER SET utf16", "'🌱'");
    values.put("ENUM('2', '1')", "'1'");
    values.put("SET('a', 'b')", "'a,b'");
    values.put("ENUM('a', 'é') CHARACTER SET binary", "'é'");
    if (MariaDbServer.shared().isAtLeast(11, 7)) {
      values.put("VECTOR(2)", "VEC_FromText('[0.1,-2]')");
    }
    values.put("JSON", "'{\"a\":  null}'");
    values.put("UUID", "'123e4567-e89b-12d3-a456-426614174000'");
    values.put("INET6", "'::1'");
    values.put("POINT", "ST_GeomFromText('POINT(1 2)', 4326)");
    values.put("BINARY(3)", "X'00FF'");
    values.put("LONGBLOB", "REPEAT(X'FF', 9000000)");
    return values;
  }
}
