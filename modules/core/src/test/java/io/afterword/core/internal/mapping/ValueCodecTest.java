package io.afterword.core.internal.mapping;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Row;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ValueCodecTest {
  enum Colour {
    RED,
    GREEN {
      @Override
      public String toString() {
        return "other";
      }
    }
  }

  private record Line(String text, BigDecimal price, double weight, Long count, Colour colour) {}

  private record Tree(ZonedDateTime at, List<Line> lines, Map<String, List<Tree>> children) {}

  record Before(int a, String gone) {}

  record After(int a) {}

  record Grown(int a, int b) {}

  record Loose(Object anything) {}

  @Test
  void seededValuesComeBackEqualThroughUtf8() {
    ValueCodec codec = ValueCodec.of(Tree.class);
    for (int seed = 0; seed < 500; seed++) {
      Tree tree = tree(new Random(seed), 3);
      String stored = new String(codec.write(tree).getBytes(UTF_8), UTF_8);
      assertThat(codec.read(stored)).as("seed %s", seed).isEqualTo(tree);
    }
  }

  @Test
  void aRecordMayLoseAComponentButNotGainOne() {
    String stored = ValueCodec.of(Before.class).write(new Before(1, "x"));
    assertThat(ValueCodec.of(After.class).read(stored)).isEqualTo(new After(1));
    assertThatThrownBy(() -> ValueCodec.of(Grown.class).read(stored))
        .hasMessageContaining("component b of Grown");
    assertThatThrownBy(() -> ValueCodec.of(Long.class).read(stored))
        .hasMessageContaining("another type");
  }

  @Test
  void aTypeThatWouldNotComeBackIsRefused() {
    for (Class<?> type : List.of(Loose.class, List.class, Object.class, StringBuilder.class)) {
      assertThatThrownBy(() -> ValueCodec.of(type)).hasMessageContaining("cannot be stored");
    }
  }

  @Test
  void aRowKeepsTheTypesOfItsValues() {
    Object[] values = {
      1L,
      new BigDecimal("1.50"),
      0.1f,
      0.1,
      true,
      "t",
      new byte[] {1},
      new float[] {2},
      LocalDate.EPOCH,
      LocalTime.NOON,
      LocalDateTime.MIN,
      Instant.MAX,
      BigInteger.TEN,
      null
    };
    List<String> names = IntStream.range(0, values.length).mapToObj(i -> "c" + i).toList();
    Row row = RowText.read(RowText.write(Row.of(names, Arrays.asList(values))));
    assertThat(names.stream().map(row::get).toArray()).isEqualTo(values);
  }

  private static Tree tree(Random random, int depth) {
    List<Line> lines = new ArrayList<>();
    Map<String, List<Tree>> children = new HashMap<>();
    for (int i = random.nextInt(3); i > 0; i--) {
      lines.add(
          new Line(
              text(random),
              new BigDecimal(new BigInteger(random.nextInt(500), random), random.nextInt(40) - 10),
              random.nextInt(9) == 0 ? Double.NaN : Double.longBitsToDouble(random.nextLong()),
              random.nextBoolean() ? null : random.nextLong(),
              Colour.values()[random.nextInt(2)]));
      children.put(
          text(random).replaceAll("\\p{Cs}", ""),
          depth == 0 ? null : List.of(tree(random, depth - 1)));
    }
    Instant at = Instant.ofEpochSecond(random.nextInt(), random.nextInt(1_000_000_000));
    return new Tree(at.atZone(ZoneId.of("Europe/Berlin")), lines, children);
  }

  private static String text(Random random) {
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(8), 0, random.nextBoolean() ? 128 : 65_536)
        .forEach(c -> text.append((char) c));
    return text.toString();
  }
}
