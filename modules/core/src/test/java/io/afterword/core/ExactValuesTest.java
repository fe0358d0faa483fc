package io.afterword.core;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.EncodedValue;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.internal.jdbc.Session;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded schemas and values go through capture, journal, handler and write-back unchanged. */
class ExactValuesTest extends EngineCase {
  private static final String[] NAMES = {
    "select",
    "a b",
    "x`y",
    "q?",
    "it's",
    "dq\"",
    "é漢",
    "aw_key",
    "NEW",
    "n",
    "v0",
    "p%s",
    "back\\slash",
    "--",
    "{fn}",
    "a.b",
    "1e5",
    "$$",
    "/*",
    ":name",
    "#"
  };

  private record Field(String name, ColumnType type) {
    String sql() {
      return quote(name);
    }

    String copy() {
      return name + "_copy";
    }
  }

  /** Every type is a watched value in every run, and a key in one of them. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void everyTypeNameAndKeyIsExact(int seed) throws Exception {
    Random random = new Random(seed);
    List<ColumnType> keyTypes =
        new ArrayList<>(ColumnType.ALL.stream().filter(ColumnType::canBeKey).toList());
    List<ColumnType> valueTypes = new ArrayList<>(ColumnType.ALL);
    Collections.shuffle(keyTypes, random);
    Collections.shuffle(valueTypes, random);
    int tables = new int[] {keyTypes.size(), 14, 20}[seed - 1];
    // With one call at a time, most rows are written back alone; otherwise most are in batches.
    AfterwordBuilder builder =
        builder().settings(settings().mailboxes(1).manual(true).concurrency(seed == 2 ? 1 : 100));
    Map<String, List<Field>> schema = new LinkedHashMap<>();
    Map<String, List<Field>> keys = new HashMap<>();
    for (int t = 0; t < tables; t++) {
      String table = NAMES[random.nextInt(NAMES.length)] + t;
      List<String> names = new ArrayList<>(List.of(NAMES));
      Collections.shuffle(names, random);
      List<Field> key = share(keyTypes, t, tables, names);
      List<Field> values = share(valueTypes, t, tables, names);
      create(table, key, values);
      schema.put(table, values);
      keys.put(table, key);
      builder.trigger(
          Trigger.named("t" + t)
              .table(table)
              .watch(values.stream().map(Field::name).toArray(String[]::new))
              .writes(values.stream().map(Field::copy).toArray(String[]::new))
              .handle(change -> echo(change, values)));
    }
    start(builder);

    try (Connection writer = DriverManager.getConnection(db.url());
        Statement statement = writer.createStatement()) {
      statement.setEscapeProcessing(false);
      for (String table : schema.keySet()) {
        List<Field> all =
            Stream.concat(keys.get(table).stream(), schema.get(table).stream()).toList();
        for (int row = 0; row < 25; row++) {
          statement.execute(
              "REPLACE %s SET %s"
                  .formatted(quote(table), assignments(all, keys.get(table), random)));
        }
        statement.execute(
            "UPDATE %s SET %s LIMIT 2"
                .formatted(quote(table), assignments(schema.get(table), List.of(), random)));
      }
      drain();
      assertThat(deadLetters()).isEmpty();
      for (String table : schema.keySet()) {
        for (Field field : schema.get(table)) {
          String same =
              field.type().sql().matches("(FLOAT|DOUBLE).*")
                  ? "%s <=> %s"
                  : "CAST(%s AS BINARY) <=> CAST(%s AS BINARY)";
          try (ResultSet wrong =
              statement.executeQuery(
                  "SELECT HEX(%1$s), HEX(%2$s) FROM %3$s WHERE NOT (%4$s)"
                      .formatted(
                          field.sql(),
                          quote(field.copy()),
                          quote(table),
                          same.formatted(field.sql(), quote(field.copy()))))) {
            assertThat(wrong.next() ? wrong.getString(1) + " became " + wrong.getString(2) : null)
                .as("%s under key %s", field, keys.get(table))
                .isNull();
          }
        }
      }
    }
    assertThat(calls).isNotEmpty().noneMatch(Change::incomplete);
  }

  @Test
  void everyCharacterSetKeepsItsText() {
    List<String> charsets =
        db.strings(
            "SELECT CHARACTER_SET_NAME FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME <> 'binary'");
    List<Field> fields =
        charsets.stream()
            .map(
                name ->
                    new Field(
                        name, new ColumnType("VARCHAR(20) CHARACTER SET " + name, false, null)))
            .toList();
    create("texts", List.of(new Field("id", new ColumnType("INT", true, null))), fields);
    start(
        Trigger.named("texts")
            .table("texts")
            .watch("*")
            .writes(fields.stream().map(Field::copy).toArray(String[]::new))
            .handle(change -> echo(change, fields)));
    String converted =
        charsets.stream()
            .map(name -> "`%1$s` = CONVERT('aZ é Ж ω ש 漢 あ 한 😀' USING %1$s)".formatted(name))
            .collect(joining(", "));
    for (int id = 1; id <= 3; id++) {
      db.execute("INSERT IGNORE texts SET id = " + id + ", " + converted);
    }
    drain();
    assertThat(deadLetters()).isEmpty();
    assertThat(charsets)
        .hasSizeGreaterThan(30)
        .allSatisfy(
            name ->
                assertThat(count("texts WHERE HEX(`%1$s`) = HEX(`%1$s_copy`)".formatted(name)))
                    .as(name)
                    .isEqualTo(3));
  }

  @Test
  void valuesArriveAsTheDocumentedTypes() {
    db.execute(
        "CREATE TABLE v (id BIGINT UNSIGNED PRIMARY KEY, i INT, d DECIMAL(5,2), f FLOAT, b BLOB, day DATE, zero DATE, t TIME, long_t TIME, dt DATETIME(3), ts TIMESTAMP(3))");
    start(Trigger.named("v").table("v").columns("*").handle(change -> echo(change, List.of())));
    db.execute(
        "INSERT v VALUES (18446744073709551615, 1, 1.5, 0.1, X'00ff', '2020-02-29', '0000-00-00', '01:02:03', '-100:00:00', '2020-01-01 10:00:00.25', FROM_UNIXTIME(1.5))");
    drain();
    assertThat(calls.get(0).row().toMap().values())
        .containsExactly(
            new BigInteger("18446744073709551615"),
            1L,
            new BigDecimal("1.50"),
            0.1f,
            new byte[] {0, -1},
            LocalDate.of(2020, 2, 29),
            "0000-00-00",
            LocalTime.of(1, 2, 3),
            "-100:00:00",
            LocalDateTime.parse("2020-01-01T10:00:00.25"),
            Instant.ofEpochMilli(1500));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      DECIMAL(5,2)                  | 999.995
      INT                           | 12.5
      INT                           | true
      YEAR                          | 24
      DATE                          | 04/03/24
      DATETIME                      | 2024-02-30T10:00:00+0200
      DECIMAL(5,2)                  | 1000
      INT                           | 12abc
      INT                           | 1e999999999
      TINYINT UNSIGNED              | -1
      BIT(2)                        | 4
      FLOAT                         | 1e39
      DATE                          | 2020-02-31
      DATE                          | 2020-01-01T10:00:00
      TIME                          | 900:00:00
      TIMESTAMP NULL                | 2020-01-01T10:00:00
      TIMESTAMP NULL                | 1960-01-01T10:00:00Z
      TIMESTAMP NULL                | 2200-01-01T10:00:00Z
      ENUM('a','b')                 | c
      ENUM('a','b')                 | 2
      SET('a','b')                  | 3
      CHAR(3) CHARACTER SET latin1  | 漢
      UUID                          | not-a-uuid
      JSON                          | {broken
      VARBINARY(9)                  | wikitext
      """)
  void aValueThatDoesNotFitIsADeadLetterAndNeverStoredOtherwise(String type, String value) {
    db.execute("CREATE TABLE v (id INT PRIMARY KEY, c " + type + ")");
    start(
        Trigger.named("v")
            .table("v")
            .writes("c")
            .handle(change -> Outcome.update("c", new EncodedValue(value))),
        settings().mailboxes(1));
    db.execute("INSERT v (id) SELECT seq FROM seq_1_to_4");
    drain();
    assertThat(count("v WHERE c IS NULL")).isEqualTo(4);
    assertThat(deadLetters()).hasSize(4);
  }

  private Outcome echo(Change<Row> change, List<Field> values) {
    calls.add(change);
    Map<String, Object> copies = new LinkedHashMap<>();
    values.forEach(field -> copies.put(field.copy(), change.row().get(field.name())));
    return new Outcome.Update(copies, null);
  }

  private void create(String table, List<Field> key, List<Field> values) {
    StringJoiner columns = new StringJoiner(", ");
    key.forEach(
        field ->
            columns.add(field.sql() + " " + field.type().sql().replace(" NULL", " DEFAULT 0")));
    values.forEach(
        field ->
            columns
                .add(field.sql() + " " + field.type().sql())
                .add(quote(field.copy()) + " " + field.type().sql()));
    try (Connection connection = db.dataSource().getConnection()) {
      new Session(connection)
          .execute(
              "CREATE TABLE %s (%s, PRIMARY KEY (%s))"
                  .formatted(
                      quote(table), columns, key.stream().map(Field::sql).collect(joining(", "))));
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private static List<Field> share(
      List<ColumnType> types, int index, int shares, List<String> names) {
    return IntStream.range(0, types.size())
        .filter(i -> i % shares == index)
        .mapToObj(i -> new Field(names.remove(0), types.get(i)))
        .toList();
  }

  private static String assignments(List<Field> fields, List<Field> key, Random random) {
    return fields.stream()
        .map(
            field ->
                field.sql()
                    + " = "
                    + (!key.contains(field) && random.nextInt(6) == 0
                        ? "NULL"
                        : field.type().literal().apply(random)))
        .collect(joining(", "));
  }

  private static String quote(String name) {
    return "`" + name.replace("`", "``") + "`";
  }
}
