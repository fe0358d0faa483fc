package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.EncodedValue;
import io.afterword.Outcome;
import io.afterword.Row;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A value in any common form is stored as it was meant. */
class ValueFormsTest extends EngineCase {
  private record Form(String type, Object given, String stored) {}

  private static final List<Form> FORMS =
      List.of(
          new Form("DECIMAL(9,6)", new BigDecimal("53.8007554"), "53.800755"),
          new Form("DECIMAL(9,6)", new EncodedValue("-1.5490775"), "-1.549078"),
          new Form("DECIMAL(9,6) UNSIGNED", new BigDecimal("-1E-9"), "0.000000"),
          new Form("INT", new EncodedValue(" 12.0 "), "12"),
          new Form("BOOLEAN", new EncodedValue("true"), "1"),
          new Form("BOOLEAN", new EncodedValue("False"), "0"),
          new Form("VARCHAR(30)", new BigDecimal("0.00000001"), "0.00000001"),
          new Form("VARCHAR(30)", new BigDecimal("1.5E+3"), "1500"),
          new Form("VARCHAR(30)", 0.00000001, "0.00000001"),
          new Form("VARCHAR(30)", 12345678.5, "12345678.5"),
          new Form("VARCHAR(30)", 2.0f, "2.0"),
          new Form("DATETIME", "2024-03-04T15:30:00+0200", "2024-03-04 13:30:00"),
          new Form("DATETIME", "2024-03-04 15:30:00+02", "2024-03-04 13:30:00"),
          new Form("DATETIME", "2024-03-04 15:30:00 -0530", "2024-03-04 21:00:00"),
          new Form("DATETIME", "2024-03-04 15:30:00 UTC", "2024-03-04 15:30:00"),
          new Form("DATETIME", "2024-03-04t15:30z", "2024-03-04 15:30:00"),
          new Form("DATETIME", "2024-03-04T15:30+01:00[Europe/Paris]", "2024-03-04 14:30:00"),
          new Form("DATETIME", "Mon, 04 Mar 2024 15:30:00 GMT", "2024-03-04 15:30:00"),
          new Form("TIMESTAMP NULL", "2024-03-04T15:30:00+0200", "1709559000"),
          new Form("TIMESTAMP NULL", Instant.ofEpochSecond(1709559000, 999999999), "1709559000"),
          new Form("ENUM('a','é') CHARSET binary", new EncodedValue("é"), "é"),
          new Form("SET('a','b') CHARSET binary", new EncodedValue("a,b"), "a,b"));

  @Test
  void eachFormIsStoredAsMeant() {
    db.execute("CREATE TABLE v (id INT PRIMARY KEY)");
    String[] columns =
        IntStream.range(0, FORMS.size()).mapToObj(i -> "c" + i).toArray(String[]::new);
    for (int i = 0; i < columns.length; i++) {
      db.execute("ALTER TABLE v ADD " + columns[i] + " " + FORMS.get(i).type());
    }
    start(Trigger.named("v").table("v").writes(columns).handle(ValueFormsTest::writeOwnColumn));

    db.execute("INSERT v (id) SELECT seq FROM seq_0_to_" + (FORMS.size() - 1));
    drain();

    assertThat(deadLetters()).isEmpty();
    for (int i = 0; i < columns.length; i++) {
      Form form = FORMS.get(i);
      String value = form.type().startsWith("TIMESTAMP") ? "UNIX_TIMESTAMP(%s)" : "%s";
      assertThat(
              db.strings(
                  "SELECT CAST("
                      + value.formatted(columns[i])
                      + " AS CHAR) FROM v WHERE id = "
                      + i))
          .as("%s", form)
          .containsExactly(form.stored());
    }
  }

  @Test
  void anEnumOfABinaryTableIsAStringAlsoAsAKey() {
    db.execute(
        "CREATE TABLE v (id ENUM('b','é') PRIMARY KEY, tags SET('x','y'), n INT) CHARSET binary");
    start(
        Trigger.named("v")
            .table("v")
            .watch("tags")
            .writes("n")
            .handle(
                change -> {
                  calls.add(change);
                  return Outcome.update("n", 1);
                }));

    db.execute("INSERT v (id, tags) VALUES ('é', 'x,y')");
    drain();

    assertThat(calls.get(0).row().toMap().values()).containsExactly("é", "x,y");
    assertThat(db.strings("SELECT n FROM v")).containsExactly("1");
    assertThat(engine.operations().history().timeline("v", "é").toString()).contains("DONE");
  }

  @Test
  void aKeyIsNeverRoundedToAnotherRows() {
    db.execute("CREATE TABLE v (id DECIMAL(5,2) PRIMARY KEY)");
    start(Trigger.named("v").table("v").handle(change -> Outcome.done()));

    assertThatThrownBy(() -> engine.operations().history().timeline("v", "1.234"))
        .hasMessageContaining("digits after the point");
  }

  private static Outcome writeOwnColumn(Change<Row> change) {
    return Outcome.update("c" + id(change), FORMS.get((int) id(change)).given());
  }
}
