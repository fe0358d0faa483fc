package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.TestDatabase;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A handler sees each of PostgreSQL's types exactly, and can write it back unchanged. */
class PostgresValuesTest extends EngineCase {
  private static final int ROWS = 40;
  private static final String ODD_SESSION =
      "SET extra_float_digits = -9; SET TimeZone = 'Asia/Kathmandu'; SET DateStyle = 'German, DMY'; SET IntervalStyle = 'sql_standard'; SET bytea_output = 'escape'";

  private final Random random = new Random(22);

  /** Types with their awkward values. */
  private static final Map<String, List<String>> TYPES = new LinkedHashMap<>();

  static {
    type("int8", "-9223372036854775808", "9223372036854775807", "0");
    type(
        "numeric",
        "1.00",
        "1.0",
        "0.000000000000000000000000000001",
        "-12345678901234567890123456789.5",
        "NaN",
        "Infinity",
        "-Infinity");
    type("numeric(6,2)", "1.5", "-9999.99", "NaN");
    type("float4", "0.1", "3.4028235e38", "1e-45", "-0", "NaN", "-Infinity");
    type("float8", "0.30000000000000004", "5e-324", "-0", "NaN", "Infinity");
    type("bool", "t", "f");
    type("text", "", " a ", "\"\\ \n é 😀", "NULL");
    type("char(4)", "a", "abcd");
    type("bytea", "\\x", "\\x00ff5c");
    type("date", "2024-02-29", "infinity", "0044-03-15 BC", "12345-01-01");
    type("time", "24:00:00", "01:02:03.000004", "00:00:00");
    type("timetz", "01:02:03+05:45");
    type("timestamp", "2024-03-31 02:30:00.000001", "-infinity", "2000-01-01 00:00:00");
    type(
        "timestamptz",
        "1970-01-01 00:00:00+00",
        "1969-12-31 23:59:59.999999+00",
        "0044-03-15 12:00:00+00 BC",
        "20000-01-01 00:00:00+00",
        "infinity");
    type("interval", "P-1Y2M-3DT4H-5.000006S", "PT0S");
    type("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11");
    type("json", "{ \"b\":1,  \"b\":1.50, \"z\":\"\\u0000\"}", "null");
    type("jsonb", "{\"a\": [1.50, null]}", "null");
    type("inet", "10.0.0.1", "::1/64");
    type("bit(3)", "101");
    type("mood", "sad", "1");
    type("short", "abc");
    type("pair", "(,)", "(0.1,\"2020-01-02 03:04:05+00\")");
    type("float8[]", "[0:1]={0.30000000000000004,NULL}", "{}");
    type("varchar(3)[]", "{{a,\"b,\"},{\"\",NULL}}");
    type("bytea[]", "{\"\\\\x00ff\"}");
    type("tstzrange", "[\"2020-01-02 03:04:05+00\",)", "empty");
    type("point", "(0.1,0.30000000000000004)");
  }

  private static void type(String name, String... values) {
    TYPES.put(name, List.of(values));
  }

  @Override
  protected TestDatabase createDatabase() {
    return PostgresServer.shared().newDatabase();
  }

  @Test
  void whatIsReadCanBeWrittenBack() throws SQLException {
    db.execute(
        "CREATE TYPE mood AS ENUM ('sad', '1'); CREATE DOMAIN short AS VARCHAR(3); CREATE TYPE pair AS (x FLOAT8, at TIMESTAMPTZ)");
    List<String> types = List.copyOf(TYPES.keySet());
    List<Integer> columns = IntStream.range(0, types.size()).boxed().toList();
    db.execute("CREATE TABLE items (id INT PRIMARY KEY)");
    columns.forEach(
        i ->
            db.execute(
                "ALTER TABLE items ADD v%1$s %2$s, ADD w%1$s %2$s".formatted(i, types.get(i))));
    start(
        Trigger.named("copy")
            .table("items")
            .watch(columns.stream().map(i -> "v" + i).toArray(String[]::new))
            .writes(columns.stream().map(i -> "w" + i).toArray(String[]::new))
            .handle(
                change -> {
                  Map<String, Object> values = new LinkedHashMap<>();
                  columns.forEach(i -> values.put("w" + i, change.row().get("v" + i)));
                  return new Outcome.Update(values, null);
                }));

    StringBuilder script = new StringBuilder(ODD_SESSION + ";\n");
    for (int id = 0; id < ROWS; id++) {
      script.append("INSERT INTO items VALUES (").append(id);
      for (List<String> values : TYPES.values()) {
        int chosen = id < values.size() ? id : random.nextInt(values.size() + 1);
        script
            .append(chosen == values.size() ? ", NULL" : ", '" + values.get(chosen) + "'")
            .append(", NULL");
      }
      script.append(");\n");
    }
    PostgresServer.shared().client(db.name(), script.toString());
    drain();

    assertThat(deadLetters()).isEmpty();
    assertThat(runs()).hasSize(ROWS).containsOnly(RunStatus.DONE);
    for (int i : columns) {
      assertThat(
              db.strings(
                  "SELECT v%1$s::text || ' became ' || w%1$s::text FROM items WHERE v%1$s::text IS DISTINCT FROM w%1$s::text"
                      .formatted(i)))
          .as(types.get(i))
          .isEmpty();
    }
  }

  @Test
  void valuesHaveTheirJavaTypesAndTheSlightestChangeFires() {
    db.execute(
        "CREATE TABLE items (id UUID PRIMARY KEY, n NUMERIC, ok BOOL, at TIMESTAMPTZ, doc JSON)");
    start(
        Trigger.named("see")
            .table("items")
            .watch("*")
            .handle(
                change -> {
                  calls.add(change);
                  return Outcome.done();
                }));

    db.execute("INSERT INTO items VALUES (gen_random_uuid(), 1.0, TRUE, 'epoch', '{ }')");
    db.execute("UPDATE items SET n = 1.00");
    db.execute("UPDATE items SET doc = '{ }'");
    db.execute("UPDATE items SET doc = '{}'");
    drain();

    assertThat(calls)
        .extracting(call -> call.row().get("n") + " " + call.row().get("doc"))
        .containsExactly("1.0 { }", "1.00 { }", "1.00 {}");
    assertThat(calls.get(0).row().toMap())
        .containsEntry("ok", true)
        .containsEntry("at", Instant.EPOCH)
        .containsEntry("n", new BigDecimal("1.0"));
  }

  @Test
  void aResultThatDoesNotFitIsNotCutShort() {
    db.execute(
        "CREATE DOMAIN short AS VARCHAR(3); ALTER TABLE sums ADD code short, ADD tags VARCHAR(3)[], ADD bits BIT(3)");
    List<Outcome> results =
        List.of(
            Outcome.update("code", "abcd"),
            Outcome.update("tags", "{abcd}"),
            Outcome.update("bits", "1010"),
            Outcome.update("code", "a\0"));
    start(sums().writes("code", "tags", "bits").handle(change -> results.get((int) id(change))));

    insertRange(0, 3);
    drain();
    assertThat(deadLetters()).hasSize(4);
    assertThat(count("sums WHERE num_nonnulls(code, tags, bits) > 0")).isZero();
  }
}
