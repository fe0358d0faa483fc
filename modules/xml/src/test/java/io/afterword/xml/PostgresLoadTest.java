package io.afterword.xml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.TestDatabase;
import org.junit.jupiter.api.Test;

class PostgresLoadTest {
  private static final XmlMapping MAPPING =
      XmlMapping.of(
          XmlLevel.rows("/r/v")
              .into("t")
              .column("id", "@id")
              .column("ok", "@ok")
              .column("n", "@n")
              .column("at", "@at")
              .column("doc", "."));

  @Test
  void itsOwnTypesAreFilledAndARefusedRowIsTraced() throws Exception {
    try (TestDatabase database = PostgresServer.shared().newDatabase()) {
      database.execute(
          "CREATE TABLE t (id INT PRIMARY KEY, ok BOOL, n NUMERIC, at TIMESTAMPTZ, doc JSONB)");

      Transactions.run(
          database,
          connection -> {
            connection.createStatement().execute("SET LOCAL TimeZone = 'Asia/Tokyo'");
            MAPPING.load(
                connection,
                "<r><v id='1' ok='true' n='1.250' at='1970-01-01T02:00:00+01:00'>[1]</v></r>");
          });

      assertThat(
              database.strings(
                  "SELECT concat_ws(' ', ok, n::float8, EXTRACT(EPOCH FROM at)::int, doc) FROM t"))
          .containsExactly("t 1.25 3600 [1]");
      assertThatThrownBy(
              () ->
                  Transactions.run(
                      database,
                      connection ->
                          MAPPING.load(connection, "<r><v id='2'>2</v>\n<v id='1'>3</v></r>")))
          .isInstanceOf(InvalidXmlException.class)
          .hasMessageContainingAll("line 2", "a duplicate key");
    }
  }
}
