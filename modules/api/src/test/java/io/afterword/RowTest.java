package io.afterword;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Collections;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class RowTest {
  enum Size {
    SMALL
  }

  private static <V> V read(Object value, Class<V> type) {
    return Row.of(Map.of("c", value)).get("C", type);
  }

  @Test
  void aColumnThatWasNotCapturedIsAnErrorAndNullIsAValue() {
    Row row = Row.of(Collections.singletonMap("a", null));
    assertThat(row.get("a", int.class)).isNull();
    assertThatThrownBy(() -> row.get("b")).hasMessageContaining("b was not captured");
  }

  @Test
  void valuesConvertToTheTypesThatFieldsHave() {
    UUID id = new UUID(1, 2);
    assertThat(read(5L, boolean.class)).isTrue();
    assertThat(read("small", Size.class)).isEqualTo(Size.SMALL);
    assertThat(read(id.toString(), UUID.class)).isEqualTo(id);
    assertThat(read(ByteBuffer.allocate(16).putLong(1).putLong(2).array(), UUID.class))
        .isEqualTo(id);
    assertThat(read("-838:59:59.5", Duration.class))
        .isEqualTo(Duration.ofHours(-839).plusMillis(500));
    assertThat(read(Instant.EPOCH, OffsetDateTime.class)).hasToString("1970-01-01T00:00Z");
  }

  @Test
  void wholeNumbersConvertExactlyOrNotAtAllAndErrorsHoldNoValue() {
    Random random = new Random(1);
    for (int i = 0; i < 500; i++) {
      long number = random.nextLong() >> random.nextInt(64);
      if (number == (int) number) {
        assertThat(read(number, int.class)).isEqualTo((int) number);
      } else {
        assertThatThrownBy(() -> read(number, int.class))
            .hasMessage("Column C holds a Long that does not fit int")
            .hasNoCause();
      }
    }
  }
}
