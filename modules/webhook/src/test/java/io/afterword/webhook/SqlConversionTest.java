package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.afterword.Outcome;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.SQLDataException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A reply's value is converted for the column that a statement assigns it to. */
class SqlConversionTest extends WebhookFixture {
  private TestDatabase database = closing(MariaDbServer.shared().newDatabase());

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO t VALUES (2, {{reply:}})",
        "insert ignore `t` (`v`, id) value (NULL, 3), (({{reply:}}), 2)",
        "INSERT INTO DB.t SET id = 2, /* , id = */ v := {{reply:}}",
        "REPLACE t (id, v) SELECT DISTINCT id, {{reply:}} AS v FROM t WHERE id = 1",
        "INSERT t SELECT 3, NULL UNION ALL SELECT 2, {{reply:}} v",
        "INSERT t SELECT * FROM (SELECT 2, {{reply:}}) x WHERE NOT EXISTS (SELECT 1 FROM t WHERE id = 2)",
        "INSERT t (id) VALUES (1) ON DUPLICATE KEY UPDATE id = 1, v = {{reply:}};",
        "UPDATE t SET id = LENGTH(',v='), V = {{reply:}} WHERE id = 1",
        "UPDATE other o LEFT JOIN t AS x ON x.id = 1 SET o.v = 'a', x.v = {{reply:}}",
        "UPDATE (SELECT 1 n) one, t SET v = {{reply:}} WHERE id = n",
        "UPDATE t SET v = COALESCE({{reply?:}}, v)",
        "UPDATE t SET v = NULLIF({{reply:}}, '')",
        "UPDATE t SET v = IF({{reply:}} = '', NULL, {{reply:}})",
        "UPDATE t SET v = CASE WHEN id = 2 THEN v WHEN id = 1 THEN {{reply:}} END",
        "BEGIN NOT ATOMIC DO 1; IF TRUE THEN UPDATE t SET v = {{reply:}}; END IF; END",
        "INSERT t VALUES (2, (SELECT {{reply:}}))",
        "UPDATE t SET v = (SELECT COALESCE({{reply:}}, NOW()) AS at FROM other LIMIT 1)",
        "CALL store(1, {{reply:}})",
        "CALL DB.store_alike({{reply:}})"
      })
  void theColumnIsFoundInEveryKindOfStatement(String sql) throws Exception {
    database.execute("CREATE TABLE t (id INT PRIMARY KEY, hidden INT INVISIBLE, v DATETIME)");
    database.execute("CREATE TABLE other (v TEXT) SELECT 'x' AS v");
    database.execute("CREATE PROCEDURE store(n INT, at DATETIME) UPDATE t SET v = at");
    database.execute("CREATE PROCEDURE store_alike(at TYPE OF t.v) UPDATE t SET v = at");
    database.execute("INSERT t (id) VALUES (1)");
    String statement = sql.replace("DB", database.name());

    assertRefused(statement, "\"04/03/24\"");
    run(statement, "\"2024-03-04T15:30:00+0200\"");

    assertThat(values()).containsExactly("2024-03-04 13:30:00");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      DATETIME(6)  | "2024-03-04T15:30:00.123456789Z" | 2024-03-04 15:30:00.123456
      DATE         | "2024-03-04"                     | 2024-03-04
      DECIMAL(9,6) | 53.8007554                       | 53.800755
      BOOLEAN      | "true"                           | 1
      YEAR         | "2024"                           | 2024
      VARCHAR(20)  | 0.00000001                       | 0.00000001
      VARCHAR(20)  | true                             | true
      VARBINARY(9) | "wikitext"                       | wikitext
      BLOB         | 12.50                            | 12.50
      FLOAT        | "0.1"                            | 0.1
      JSON         | {"a":[1]}                        | {"a":[1]}
      ENUM('2','1')| 1                                | 1
      """)
  void aValueIsStoredAsByColumn(String type, String reply, String stored) throws Exception {
    database.execute("CREATE TABLE t (v " + type + ")");

    run("INSERT INTO t VALUES ({{reply:}})", reply);

    assertThat(values()).containsExactly(stored);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      DATE           | "04/03/24"
      DATE           | 20240304
      INT            | 12.5
      INT            | "12.5"
      TIME           | 1530
      DECIMAL(9,6)   | 1234.5
      ENUM('a','b')  | 2
      TIMESTAMP NULL | "2024-03-04 15:30:00"
      TIMESTAMP NULL | "1960-03-04T15:30:00Z"
      TIMESTAMP NULL | "2200-03-04T15:30:00Z"
      """)
  void aValueIsRefusedAsByColumn(String type, String reply) {
    database.execute("CREATE TABLE t (v " + type + ")");

    assertRefused("INSERT INTO t VALUES ({{reply:}})", reply);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "NULLIF({{reply:}}, 'n/a')",
        "IF({{reply:}} = 'n/a', NULL, {{reply:}})",
        "(SELECT {{reply:}} FROM DUAL WHERE {{reply:}} <> 'n/a')",
        "CASE {{reply:}} WHEN 'n/a' THEN NULL ELSE {{reply:}} END"
      })
  void aValueThatTheStatementSetsAsideNeedNotFit(String expression) throws Exception {
    database.execute("CREATE TABLE t (v INT) SELECT 1 AS v");

    run("UPDATE t SET v = " + expression, "\"n/a\"");

    assertThat(values()).isEmpty();
  }

  @Test
  void anAmountIsCheckedBeforeItIsAddedButAnExpressionOfOnesOwnDecides() throws Exception {
    database.execute("CREATE TABLE t (v INT) SELECT 1 AS v");

    assertRefused("UPDATE t SET v = v + {{reply:}}", "12.5");
    run("UPDATE t SET v = v + ROUND({{reply:}} * 2)", "12.5");

    assertThat(values()).containsExactly("26");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO o(i,d) SELECT x.i,x.d FROM (SELECT {{reply:/i}} i, {{reply:/d}} d) x",
        "INSERT o (i) WITH x AS (SELECT 1 i UNION SELECT DISTINCT {{reply:/i}}) SELECT i FROM x",
        "INSERT o (i) WITH x (i) AS (VALUES (1), ({{reply:/i}})) SELECT i FROM x",
        "UPDATE o JOIN (SELECT p.*, IFNULL({{reply?:/i}}, 0) AS n FROM p) x SET o.i = x.n",
        "UPDATE o SET i = (SELECT n FROM (SELECT {{reply:/i}} n) x)"
      })
  void aValueThatASubqueryPassesOnIsRefusedAtStartUp(String sql) {
    assertThatThrownBy(() -> Webhook.to("http://localhost/").sql(sql).build())
        .isInstanceOf(InvalidSettingException.class)
        .hasMessageContainingAll("statement 1", "subquery", "CAST(");
  }

  @Test
  void aSubqueryCanSayHowToReadAValue() throws Exception {
    database.execute("CREATE TABLE t (v DATE)");

    run(
        "INSERT t SELECT d FROM (SELECT STR_TO_DATE({{reply:}}, '%d/%m/%y') d, {{change.id}} c) x",
        "\"04/03/24\"");

    assertThat(values()).containsExactly("2024-03-04");
  }

  @Test
  void aJsonColumnTakesAStringAsJsonTextUnlessItIsExtracted() throws Exception {
    database.execute("CREATE TABLE t (v JSON)");

    run("INSERT t VALUES ({{reply:/x}}), (JSON_EXTRACT({{reply:}}, '$.x'))", "{\"x\":\"123\"}");

    assertThat(values()).containsExactly("123", "\"123\"");
    assertThatThrownBy(() -> run("INSERT t VALUES ({{reply:}})", "\"hello\""))
        .hasMessageContaining("constraint refuses");
  }

  @Test
  void aTemporaryTableIsKnownOnceItExists() throws Exception {
    database.execute("CREATE TABLE t (v TEXT)");

    run(
        call(
            Webhook.to(answering(200, "1.239"))
                .sql(
                    "CREATE OR REPLACE TEMPORARY TABLE x (v DECIMAL(4,2)) SELECT {{reply:}} AS raw")
                .sql("UPDATE x SET v = {{reply:}}")
                .sql("INSERT INTO t SELECT CONCAT(raw, ' ', v) FROM x")));

    assertThat(values()).containsExactly("1.239 1.24");
  }

  @Test
  void aJsonArrayBecomesAVector() throws Exception {
    assumeTrue(MariaDbServer.shared().isAtLeast(11, 7), "VECTOR came with MariaDB 11.7");
    database.execute("CREATE TABLE t (v VECTOR(3))");

    assertRefused("INSERT INTO t VALUES ({{reply:}})", "[1.25,22.25]");
    run("INSERT INTO t VALUES ({{reply:}}), (VEC_FromText({{reply:}}))", "[1.5,22,333]");

    assertThat(database.strings("SELECT VEC_ToText(v) FROM t"))
        .containsExactly("[1.5,22,333]", "[1.5,22,333]");
  }

  /** The clocks go back at 01:00 UTC on that day, so both times read 01:30. */
  @Test
  void aTimestampIsExactInTheHourThatRepeats() throws Exception {
    database.execute("REPLACE mysql.time_zone VALUES (1, 'N')");
    database.execute("REPLACE mysql.time_zone_name VALUES ('Autumn', 1)");
    database.execute(
        "REPLACE mysql.time_zone_transition_type VALUES (1, 0, 0, 0, 'W'), (1, 1, 3600, 1, 'S')");
    database.execute(
        "REPLACE mysql.time_zone_transition VALUES (1, 1616893200, 1), (1, 1635642000, 0)");
    database.execute("CREATE TABLE t (a TIMESTAMP(6) NULL, b TIMESTAMP(6) NULL)");

    for (String time : List.of("2021-10-31T00:30:00.5Z", "2021-10-31T01:30:00.5Z")) {
      run(
          call(
              Webhook.to(answering(200, '"' + time + '"'))
                  .sql("SET time_zone = 'Autumn'")
                  .sql("INSERT INTO t VALUES ({{reply:}}, {{at}})"),
              "at",
              Instant.parse(time)));
    }

    assertThat(database.strings("SELECT CONCAT(UNIX_TIMESTAMP(a), ' ', UNIX_TIMESTAMP(b)) FROM t"))
        .containsExactly(
            "1635640200.500000 1635640200.500000", "1635643800.500000 1635643800.500000");
  }

  @Test
  void h2ConvertsInTheSameWay() throws Exception {
    database = closing(TestDatabase.h2());
    database.execute("CREATE TABLE t (n INT, v TIMESTAMP)");

    assertRefused("INSERT INTO t (n) VALUES ({{reply:}})", "12.5");
    assertRefused("INSERT INTO t (n) VALUES (COALESCE({{reply:}}, 0))", "12.5");
    run("INSERT INTO t VALUES (1, {{reply:}})", "\"2024-03-04T15:30:00+0200\"");

    assertThat(database.strings("SELECT CAST(v AS VARCHAR) FROM t"))
        .containsExactly("2024-03-04 13:30:00");
  }

  private List<String> values() {
    return database.strings("SELECT CAST(v AS CHAR) FROM t WHERE v IS NOT NULL");
  }

  private void assertRefused(String sql, String reply) {
    assertThatThrownBy(() -> run(sql, reply))
        .isInstanceOf(SQLDataException.class)
        .hasMessageContainingAll("Statement 1", "column")
        .hasMessageNotContaining(reply.replace("\"", ""));
  }

  private void run(String sql, String reply) throws Exception {
    run(call(Webhook.to(answering(200, reply)).sql(sql)));
  }

  private void run(Outcome outcome) throws Exception {
    try (Connection connection = database.dataSource().getConnection()) {
      ((Outcome.Transaction) outcome).work().run(connection);
    }
  }
}
