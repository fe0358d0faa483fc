package io.afterword.core.internal.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Operation;
import io.afterword.Origin;
import java.util.List;
import org.junit.jupiter.api.Test;

class StoredFormatTest {
  @Test
  void aRecheckFitsItsWeightWhateverItsColumnsAreCalled() {
    for (String name : List.of("", "lat", "\"\\", "\u20ac".repeat(64), "\1".repeat(64))) {
      ChangeKind kind =
          new ChangeKind.Recheck(Origin.BACKFILL, 7, List.of(name, name), List.of(name));
      Captured recheck =
          new Captured(9, 1, Operation.UPDATE, kind, 0, 0, 0, 0, 0, 0, 0, 0, null, new byte[3]);

      assertThat(StoredFormat.readChange(StoredFormat.write(recheck)).kind()).isEqualTo(kind);
    }
  }
}
