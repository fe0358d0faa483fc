package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlTest extends WebhookFixture {
  private final TestDatabase database = closing(MariaDbServer.shared().newDatabase());

  @Test
  void replyAndRowValuesReachASideTable() throws Exception {
    database.execute(
        "CREATE TABLE side (id INT, amount DECIMAL(30,10), ok BOOL, doc JSON, note TEXT)");
    String url =
        answering(
            200, "{\"amount\": 12345678901234567890.0123456789, \"ok\": true, \"tags\": [1]}");

    run(
        call(
            Webhook.to(url)
                .sql(
                    "INSERT INTO side VALUES ({{id}}, {{reply:/amount}}, {{reply:/ok}}, {{reply:/tags}}, {{reply?:/note}});")
                .sql("UPDATE side SET id = id + {{change.attempt}}"),
            "id",
            7L));

    assertThat(
            database.strings("SELECT CONCAT_WS(' ', id, amount, ok, doc, note IS NULL) FROM side"))
        .containsExactly("8 12345678901234567890.0123456789 1 [1] 1");
  }

  @Test
  void aMissingReplyValueFailsBeforeAnyTransaction() {
    assertFails(call(Webhook.to(answering(200, "{}")).sql("DO {{reply:/a}}")), "\"/a\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "NO_BACKSLASH_ESCAPES"})
  void textStaysTextInAStoredProcedureCall(String mode) throws Exception {
    database.execute("CREATE TABLE log (n SERIAL, line TEXT) CHARSET utf8mb4");
    database.execute(
        "CREATE PROCEDURE note(t TEXT CHARSET utf8mb4) BEGIN SELECT 1; INSERT INTO log (line) VALUES (t); END");
    SqlHandler handler = SqlHandler.of("SET sql_mode = '" + mode + "'", "CALL note({{v}})");
    Random random = new Random(mode.length());
    List<String> texts = Stream.generate(() -> awkwardText(random)).limit(40).toList();
    for (String text : texts) {
      run(handler.handle(insert("v", text)));
    }
    assertThat(database.strings("SELECT line FROM log ORDER BY n")).isEqualTo(texts);
  }

  @Test
  void everyRowTypeIsBoundExactlyInAnyTimeZone() throws Exception {
    database.execute(
        "CREATE TABLE t (a BIGINT UNSIGNED, b BLOB, c DATE, d TIME(6), e DATETIME(6), f TIMESTAMP(6), g DOUBLE, h FLOAT)");
    run(
        SqlHandler.of(
                "SET time_zone = '+05:45'",
                "INSERT INTO t VALUES ({{a}}, {{b}}, {{c}}, {{d}}, {{e}}, {{f}}, {{g}}, {{h}})")
            .handle(
                insert(
                    "a",
                    new BigInteger("18446744073709551615"),
                    "b",
                    new byte[] {0, -1, 39},
                    "c",
                    LocalDate.of(2024, 2, 29),
                    "d",
                    LocalTime.of(1, 2, 3, 4000),
                    "e",
                    LocalDateTime.of(2024, 3, 31, 1, 30),
                    "f",
                    Instant.ofEpochSecond(1_700_000_000, 5000),
                    "g",
                    0.1 + 0.2,
                    "h",
                    0.1f)));
    assertThat(
            database.strings(
                "SELECT CONCAT_WS('|', a, HEX(b), c, d, e, UNIX_TIMESTAMP(f), g, h) FROM t"))
        .containsExactly(
            "18446744073709551615|00FF27|2024-02-29|01:02:03.000004|2024-03-31 01:30:00.000000|1700000000.000005|0.30000000000000004|0.1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "STRICT_ALL_TABLES"})
  void aValueThatDoesNotFitIsADataErrorThatNamesTheColumn(String mode) {
    database.execute(
        "CREATE TABLE t (short VARCHAR(3), whole TINYINT, price DECIMAL(5,2), born DATE, needed INT NOT NULL DEFAULT 0)");
    Object[][] misfits = {
      {"short", "hunter2"},
      {"whole", "hunter2"},
      {"whole", 777L},
      {"price", new BigDecimal("1.777")},
      {"born", "hunter2"},
      {"needed", null}
    };
    for (Object[] misfit : misfits) {
      SqlHandler handler =
          SqlHandler.of(
              "SET sql_mode = '" + mode + "'", "INSERT INTO t SET " + misfit[0] + " = {{v}}");
      assertThatThrownBy(() -> run(handler.handle(insert("v", misfit[1]))))
          .isInstanceOf(SQLDataException.class)
          .hasNoCause()
          .hasMessageContainingAll("Statement 2", (String) misfit[0])
          .hasMessageNotContaining("hunter2");
    }
  }

  @Test
  void otherErrorsKeepTheirCodeAndUseAnAttempt() {
    database.execute("CREATE TABLE t (v VARCHAR(9) PRIMARY KEY)");
    assertThatThrownBy(
            () ->
                run(
                    SqlHandler.of("INSERT INTO t VALUES ({{v}}), ({{v}})")
                        .handle(insert("v", "hunter2"))))
        .isNotInstanceOf(SQLDataException.class)
        .hasMessage(
            "Statement 1: a key or constraint refuses a value (for key 'PRIMARY', error 1062)");
    assertThatThrownBy(() -> run(SqlHandler.of("SELCT {{v}}").handle(insert("v", "hunter2"))))
        .hasMessage("Statement 1 has a syntax error");
    assertThatThrownBy(() -> run(SqlHandler.of("DELETE FROM absent").handle(insert())))
        .isNotInstanceOf(SQLDataException.class)
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getErrorCode()).isEqualTo(1146));
  }

  private void run(Outcome outcome) throws Exception {
    try (Connection connection = database.dataSource().getConnection()) {
      ((Outcome.Transaction) outcome).work().run(connection);
    }
  }
}
