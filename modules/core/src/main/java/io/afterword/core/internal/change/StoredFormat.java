package io.afterword.core.internal.change;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.internal.change.MailboxEvent.Accepted;
import io.afterword.core.internal.change.MailboxEvent.Settled;
import io.afterword.core.internal.util.Codes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The bytes of events, snapshots and parked changes. Each begins with its format version. */
public final class StoredFormat {
  private static final byte VERSION = 1;
  private static final byte ACCEPTED = 'A';
  private static final byte SETTLED = 'S';

  private StoredFormat() {}

  public static byte[] write(MailboxEvent event) {
    if (event instanceof Accepted accepted) {
      ByteBuffer out = start(32 + accepted.changes().stream().mapToInt(Captured::weight).sum());
      out.put(ACCEPTED).putLong(accepted.firstSeq()).putLong(accepted.skew());
      accepted.changes().forEach(change -> put(out, change));
      return finish(out);
    }
    List<Long> events = ((Settled) event).events();
    ByteBuffer out = start(1 + Long.BYTES * events.size()).put(SETTLED);
    events.forEach(out::putLong);
    return finish(out);
  }

  public static byte[] write(MailboxState state) {
    ByteBuffer out = start(2 * Long.BYTES * (1 + state.open().size()));
    out.putLong(state.events()).putLong(state.nextSeq());
    state.open().forEach((event, firstSeq) -> out.putLong(event).putLong(firstSeq));
    return finish(out);
  }

  public static byte[] write(Captured change) {
    ByteBuffer out = start(change.weight());
    put(out, change);
    return finish(out);
  }

  /** SQL for the eight bytes of the key hash in a column that holds a stored change. */
  public static String keyHashIn(String column) {
    return "SUBSTRING(" + column + " FROM 29 FOR 8)";
  }

  /** SQL for the byte that holds the operation of a stored change. */
  public static String operationIn(String column) {
    return "SUBSTRING(" + column + " FROM 18 FOR 1)";
  }

  public static MailboxEvent readEvent(byte[] bytes) {
    ByteBuffer in = open(bytes);
    return in.get() == ACCEPTED
        ? new Accepted(in.getLong(), in.getLong(), rest(in, StoredFormat::change))
        : new Settled(rest(in, ByteBuffer::getLong));
  }

  public static MailboxState readState(byte[] bytes) {
    ByteBuffer in = open(bytes);
    MailboxState state = new MailboxState(in.getLong(), in.getLong(), new TreeMap<>());
    while (in.hasRemaining()) {
      state.open().put(in.getLong(), in.getLong());
    }
    return state;
  }

  public static Captured readChange(byte[] bytes) {
    return change(open(bytes));
  }

  private static void put(ByteBuffer out, Captured change) {
    out.putLong(change.outboxId()).putLong(change.capturedAt());
    out.put((byte) Codes.of(change.operation()))
        .put((byte) Codes.of(change.origin()))
        .put((byte) Codes.of(change.kind().remark()));
    out.putLong(change.layout()).putLong(change.keyHash()).putLong(change.orderGroup());
    out.putLong(change.follows()).putLong(change.kind().position());
    out.putInt(change.priority()).putInt(change.depth());
    out.putLong(change.job()).putLong(change.size());
    put(out, change.storedOldImage());
    put(out, change.newImage());
  }

  private static void put(ByteBuffer out, byte @Nullable [] image) {
    if (image == null) {
      out.putInt(-1);
    } else {
      out.putInt(image.length).put(image);
    }
  }

  private static Captured change(ByteBuffer in) {
    long outboxId = in.getLong();
    long capturedAt = in.getLong();
    Operation operation = Codes.read(Operation.class, in.get());
    Origin origin = Codes.read(Origin.class, in.get());
    ChangeKind.Remark remark = Codes.read(ChangeKind.Remark.class, in.get());
    long layout = in.getLong();
    long keyHash = in.getLong();
    long orderGroup = in.getLong();
    long follows = in.getLong();
    long position = in.getLong();
    int priority = in.getInt();
    int depth = in.getInt();
    long job = in.getLong();
    long size = in.getLong();
    byte[] oldImage = image(in);
    ChangeKind kind = ChangeKind.of(origin, remark, position, oldImage);
    return new Captured(
        outboxId,
        capturedAt,
        operation,
        kind,
        layout,
        keyHash,
        orderGroup,
        follows,
        priority,
        depth,
        job,
        size,
        oldImage,
        image(in));
  }

  private static byte @Nullable [] image(ByteBuffer in) {
    int length = in.getInt();
    if (length < 0) {
      return null;
    }
    byte[] image = new byte[length];
    in.get(image);
    return image;
  }

  private static <T> List<T> rest(ByteBuffer in, Function<ByteBuffer, T> reader) {
    List<T> items = new ArrayList<>();
    while (in.hasRemaining()) {
      items.add(reader.apply(in));
    }
    return items;
  }

  private static ByteBuffer start(int bytes) {
    return ByteBuffer.allocate(1 + bytes).put(VERSION);
  }

  private static byte[] finish(ByteBuffer out) {
    byte[] bytes = new byte[out.position()];
    out.get(0, bytes);
    return bytes;
  }

  private static ByteBuffer open(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    byte version = in.get();
    if (version != VERSION) {
      throw new IllegalStateException(
          "Expected stored format " + VERSION + ", found " + version + "; upgrade Afterword");
    }
    return in;
  }
}
