package io.afterword.core.internal.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.Origin;
import io.afterword.core.internal.util.Json;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Why there is a change. It is stored as an origin, a remark and a position. */
public sealed interface ChangeKind {

  /** A writer's change. The trigger's {@code when} may have raised an error for its row. */
  record Live(boolean whenFailed) implements ChangeKind {
    public static final Live PLAIN = new Live(false);
  }

  /** A copy of the change that had this outbox id. */
  record Replay(long original, boolean whenFailed) implements ChangeKind {}

  /** A row that was read from its table, when this was the id of its latest note. */
  record Backfill(long latestNote) implements ChangeKind {}

  /**
   * Asks for a run on the current row, if a superseded change had no successor.
   *
   * @param origin that of the superseded change
   * @param superseded its outbox id
   * @param edits the written columns that had been edited by then
   * @param doubts those that may have been, in a gap
   */
  record Recheck(Origin origin, long superseded, List<String> edits, List<String> doubts)
      implements ChangeKind {
    /** The most bytes that its columns take as JSON, where an escaped character takes six. */
    int weight() {
      return 8
          + Stream.concat(edits.stream(), doubts.stream())
              .mapToInt(name -> 3 + 6 * name.length())
              .sum();
    }
  }

  /** Asks for a run on the current row, in which a writer has set a result back to NULL. */
  record Erasure() implements ChangeKind {}

  /** The stored form of what the origin leaves open. */
  enum Remark {
    NONE,
    WHEN_FAILED,
    RECHECK,
    ERASED
  }

  /** Reads the stored form. A recheck has its columns in the place of an old image. */
  static ChangeKind of(Origin origin, Remark remark, long position, byte @Nullable [] oldImage) {
    if (remark == Remark.RECHECK) {
      List<List<String>> columns =
          oldImage == null
              ? List.of(List.of(), List.of())
              : Json.readNested(new String(oldImage, UTF_8));
      return new Recheck(origin, position, columns.get(0), columns.get(1));
    } else if (remark == Remark.ERASED) {
      return new Erasure();
    }
    return switch (origin) {
      case LIVE -> remark == Remark.NONE ? Live.PLAIN : new Live(true);
      case REPLAY -> new Replay(position, remark == Remark.WHEN_FAILED);
      case BACKFILL -> new Backfill(position);
    };
  }

  default boolean whenFailed() {
    return false;
  }

  default Origin origin() {
    if (this instanceof Replay) {
      return Origin.REPLAY;
    }
    return this instanceof Backfill ? Origin.BACKFILL : Origin.LIVE;
  }

  default Remark remark() {
    if (this instanceof Recheck) {
      return Remark.RECHECK;
    } else if (this instanceof Erasure) {
      return Remark.ERASED;
    }
    return whenFailed() ? Remark.WHEN_FAILED : Remark.NONE;
  }

  /** The outbox id that it refers to; 0 if none. */
  default long position() {
    if (this instanceof Replay replay) {
      return replay.original();
    } else if (this instanceof Backfill backfill) {
      return backfill.latestNote();
    }
    return this instanceof Recheck recheck ? recheck.superseded() : 0;
  }
}
