package io.afterword.xml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.core.spi.Tables;
import io.afterword.core.spi.shared.Destination;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A load refuses the values that a write-back refuses, which MariaDB would store as others. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ConversionTest {
  private final TestDatabase database = MariaDbServer.shared().newDatabase();

  @AfterAll
  void close() {
    database.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          YEAR           | 24                     |
          YEAR           | 0024                   |
          YEAR           | 24                     | TEXT
          ENUM('b','a')  | 1                      |
          ENUM('b','a')  | ~ +2 ~                 |
          ENUM('b','a')  | 1                      | INTEGER
          SET('b','a')   | 3                      |
          SET('b','a')   | 0                      |
          INT            | 12.5                   |
          INT            | 12.5                   | DOUBLE
          INT            | 12.5                   | TEXT
          DATE           | 04/03/24               |
          DATE           | +67560-01-01           |
          DATETIME       | -2024-01-01T00:00:00   |
          DATETIME       | +67560-01-01T00:00:00Z |
          TIME           | 1530                   |
          FLOAT          | 1E39                   |
          VARCHAR(2)     | ~ab  ~                 |
          TIMESTAMP NULL | 1970-01-01T00:00:00Z   |
          TIMESTAMP NULL | 1969-12-31T23:00:00Z   |
          """)
  void aValueIsRefusedAsByAWriteBack(String column, String text, @Nullable XmlType type)
      throws Exception {
    database.execute("CREATE OR REPLACE TABLE t (v " + column + ")");
    try (Connection connection = database.dataSource().getConnection()) {
      Destination destination = Tables.destinations(connection).columns(null, "t").get(0);
      assertThatThrownBy(() -> destination.convert(text))
          .isInstanceOf(IllegalArgumentException.class);
    }

    for (int rows : new int[] {1, 200}) {
      assertThatThrownBy(() -> load(text, type, rows))
          .isInstanceOf(InvalidXmlException.class)
          .hasMessageContaining("line 1");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          YEAR                         | 2024                   |         | 2024
          YEAR                         | 0000                   |         | 0000
          YEAR                         | 0                      | TEXT    | 0000
          ENUM('2','1')                | 1                      |         | 1
          ENUM('2','1')                | 1                      | INTEGER | 1
          ENUM('word') CHARSET binary  | word                   |         | word
          SET('2','1')                 | 1,2                    |         | 2,1
          INT                          | 1.2E1                  | DOUBLE  | 12
          TIMESTAMP(1) NULL            | 2024-03-04T15:30:00.5Z |         | 2024-03-04 15:30:00.5
          """)
  void aValueThatFitsIsStored(String column, String text, @Nullable XmlType type, String stored)
      throws Exception {
    database.execute("CREATE OR REPLACE TABLE t (v " + column + ")");

    load(text, type, 1);
    load(text, type, 200);

    assertThat(
            database.strings(
                "SET STATEMENT time_zone = '+00:00' FOR SELECT DISTINCT CAST(v AS CHAR) FROM t"))
        .containsExactly(stored);
  }

  private void load(String text, @Nullable XmlType type, int rows) throws Exception {
    XmlLevel level = XmlLevel.rows("/r/v").into("t");
    XmlMapping mapping =
        XmlMapping.of(type == null ? level.column("v", ".") : level.column("v", ".", type));
    Transactions.run(
        database,
        connection -> {
          connection.createStatement().execute("SET time_zone = '-05:00'");
          mapping.load(connection, "<r>" + ("<v>" + text + "</v>").repeat(rows) + "</r>");
        });
  }
}
