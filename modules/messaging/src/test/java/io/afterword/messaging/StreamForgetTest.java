package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Operations;
import io.afterword.core.Trigger;
import io.afterword.core.operations.Erasure;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StreamForgetTest extends StreamCase {
  @Test
  void forgettingARowRemovesItFromEveryStreamOfItsTable() {
    createStream("id INT PRIMARY KEY, v VARCHAR(9)");
    streams.create(ChangeStream.named("added", "t").appendOnly(true));
    Afterword.builder(db.dataSource())
        .trigger(Trigger.named("note").table("t").handle(change -> Outcome.done()))
        .install();
    client("INSERT INTO t VALUES (1, 'secret'), (2, 'b'); UPDATE t SET v = 'secret2' WHERE id = 1");

    Erasure erasure = forget(1);

    assertThat(erasure).isEqualTo(new Erasure(List.of("note"), List.of("added", "s"), 4, 4));
    for (String table : List.of("afterword_changes_s", "afterword_changes_added")) {
      assertThat(
              db.strings("SELECT CONVERT(v USING utf8mb4) FROM " + table + " WHERE v IS NOT NULL"))
          .containsExactly("b");
    }
    assertThat(consume("id, v")).containsExactly("INSERT 2 b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          VARCHAR(9) PRIMARY KEY                          | 'José '  | 'Joe'  | JOSE
          VARCHAR(9) COLLATE latin1_bin PRIMARY KEY       | 'é'      | 'É'    | é
          BIGINT UNSIGNED PRIMARY KEY | 18446744073709551615 | 18446744073709551614 | 18446744073709551615
          INT NOT NULL UNIQUE                             | 7        | 8      | 7
          DECIMAL(6,2) PRIMARY KEY                        | 1.5      | 1.55   | 1.5
          BINARY(3) PRIMARY KEY                           | X'FF01'  | X'FF'  | ff01
          DATETIME(3) PRIMARY KEY | '2024-03-04 15:30:00' | '2024-03-04' | 2024-03-04T15:30:00
          TIMESTAMP(3) PRIMARY KEY | FROM_UNIXTIME(1000) | FROM_UNIXTIME(1000.5) | 1000
          UUID PRIMARY KEY | '123e4567-e89b-12d3-a456-426614174000' | UUID() | 123E4567-E89B-12D3-A456-426614174000
          """)
  void aTableWithOnlyAStreamForgetsAKeyOfAnyType(
      String type, String key, String other, String given) {
    createStream("id " + type + ", v INT");
    client("INSERT INTO t VALUES (%s, 1), (%s, 2)".formatted(key, other));

    assertThat(forget(given).changes()).isEqualTo(1);

    assertThat(consume("v")).containsExactly("INSERT 2");
  }

  @Test
  void aRowThatLeftTheKeyStaysUnderItsNewOne() {
    createStream("a INT, b CHAR(1), PRIMARY KEY (b, a)");
    db.execute("INSERT INTO t VALUES (1, 'x')");
    consume("a");
    db.execute("UPDATE t SET a = 2");

    forget("x", 1);

    assertThat(consume("a, b")).containsExactly("INSERT 2 x");
  }

  @Test
  void aTableWithoutAKeyIsRefused() {
    createStream("v INT");

    assertThatThrownBy(() -> forget(1)).hasMessageContainingAll("no key", "consume stream s");
  }

  private Erasure forget(Object... key) {
    return Operations.connect(db.dataSource()).history().forget("t", key);
  }
}
