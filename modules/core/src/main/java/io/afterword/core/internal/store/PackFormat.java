package io.afterword.core.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.util.Codes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of a pack: runs of one mailbox, whose numbers lie in one block. Each number is
 * stored as its difference from the run before, and each text as what it adds to a shared start.
 */
final class PackFormat {
  /** How many sequence numbers a block has. */
  static final int BLOCK = 1024;

  /** Six bits to a character, none of which needs an escape in SQL. */
  static final String DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

  private static final byte VERSION = 1;
  private static final int NUMBERS = 9;
  private static final int TEXTS = 3;
  private static final int MAX_NUMBER_BYTES = 10;
  private static final byte[] VALUES = new byte[128];

  static {
    for (byte i = 0; i < DIGITS.length(); i++) {
      VALUES[DIGITS.charAt(i)] = i;
    }
  }

  private final ByteBuffer bytes;
  private final long[] numbers = new long[NUMBERS];
  private final byte[][] texts = new byte[TEXTS][0];

  private PackFormat(ByteBuffer bytes) {
    this.bytes = bytes;
  }

  /** The first number of the block that has this one. */
  static long block(long seq) {
    return seq - seq % BLOCK;
  }

  static int valueOf(char digit) {
    return VALUES[digit];
  }

  /**
   * A number's place in its block, as two characters. They come from different halves of the
   * digits, so that SQL can search a list of them as text.
   */
  static String member(long seq) {
    return appendMember(new StringBuilder(), seq).toString();
  }

  static String members(List<StoredRun> runs) {
    StringBuilder members = new StringBuilder(2 * runs.size());
    runs.forEach(run -> appendMember(members, run.seq()));
    return members.toString();
  }

  /** Undoes {@link #members} for the pack with this number. */
  static LongStream seqs(long pack, String members) {
    return IntStream.range(0, members.length() / 2).mapToLong(i -> seq(pack, members, i));
  }

  /** The characters of a run's texts. */
  static int chars(StoredRun run) {
    return run.rowKey().length() + length(run.summary()) + length(run.written());
  }

  /** All but the mailbox and the sequence numbers. */
  static byte[] write(List<StoredRun> runs) {
    int most = 1;
    for (StoredRun run : runs) {
      most += (NUMBERS + 2 * TEXTS) * MAX_NUMBER_BYTES + 3 * chars(run);
    }
    byte[] content = new byte[most];
    PackFormat out = new PackFormat(ByteBuffer.wrap(content).put(VERSION));
    runs.forEach(out::put);
    return Arrays.copyOf(content, out.bytes.position());
  }

  static List<StoredRun> read(long mailboxId, long pack, String members, byte[] content) {
    PackFormat in = new PackFormat(ByteBuffer.wrap(content));
    byte version = in.bytes.get();
    if (version != VERSION) {
      throw new IllegalStateException(
          "Expected runs packed in format "
              + VERSION
              + ", found "
              + version
              + "; upgrade Afterword");
    }
    List<StoredRun> runs = new ArrayList<>(members.length() / 2);
    while (2 * runs.size() < members.length()) {
      runs.add(in.run(mailboxId, seq(pack, members, runs.size())));
    }
    return runs;
  }

  private void put(StoredRun run) {
    long[] next = {
      run.event(),
      run.outboxId(),
      run.capturedAt(),
      run.endedAt(),
      Codes.of(run.operation()),
      Codes.of(run.origin()),
      run.job(),
      Codes.of(run.status()),
      run.attempts()
    };
    for (int i = 0; i < NUMBERS; i++) {
      putNumber(next[i] - numbers[i]);
      numbers[i] = next[i];
    }
    @Nullable String[] words = {run.rowKey(), run.summary(), run.written()};
    for (int i = 0; i < TEXTS; i++) {
      putText(i, words[i]);
    }
  }

  private StoredRun run(long mailboxId, long seq) {
    for (int i = 0; i < NUMBERS; i++) {
      numbers[i] += number();
    }
    @Nullable String[] words = new String[TEXTS];
    for (int i = 0; i < TEXTS; i++) {
      words[i] = text(i);
    }
    return new StoredRun(
        mailboxId,
        seq,
        numbers[0],
        requireNonNull(words[0]),
        numbers[1],
        numbers[2],
        numbers[3],
        Codes.read(Operation.class, (int) numbers[4]),
        Codes.read(Origin.class, (int) numbers[5]),
        numbers[6],
        Codes.read(RunStatus.class, (int) numbers[7]),
        (int) numbers[8],
        words[1],
        words[2]);
  }

  /** The length of the shared start or -1 for null, then the length and the bytes of the rest. */
  private void putText(int index, @Nullable String text) {
    if (text == null) {
      putNumber(-1);
      return;
    }
    byte[] next = text.getBytes(UTF_8);
    int mismatch = Arrays.mismatch(texts[index], next);
    int shared = mismatch < 0 ? next.length : mismatch;
    putNumber(shared);
    putNumber(next.length - shared);
    bytes.put(next, shared, next.length - shared);
    texts[index] = next;
  }

  private @Nullable String text(int index) {
    int shared = (int) number();
    if (shared < 0) {
      return null;
    }
    int rest = (int) number();
    texts[index] = Arrays.copyOf(texts[index], shared + rest);
    bytes.get(texts[index], shared, rest);
    return new String(texts[index], UTF_8);
  }

  /** Seven bits to a byte, with the sign in the lowest bit. */
  private void putNumber(long value) {
    long rest = (value << 1) ^ (value >> 63);
    for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
      bytes.put((byte) (rest | 0x80));
    }
    bytes.put((byte) rest);
  }

  private long number() {
    long value = 0;
    for (int shift = 0, next = -1; next < 0; shift += 7) {
      next = bytes.get();
      value |= (next & 0x7FL) << shift;
    }
    return (value >>> 1) ^ -(value & 1);
  }

  private static StringBuilder appendMember(StringBuilder members, long seq) {
    int place = (int) (seq % BLOCK);
    return members.append(DIGITS.charAt(place / 32)).append(DIGITS.charAt(32 + place % 32));
  }

  private static long seq(long pack, String members, int index) {
    return block(pack)
        + 32L * valueOf(members.charAt(2 * index))
        + valueOf(members.charAt(2 * index + 1))
        - 32;
  }

  private static int length(@Nullable String text) {
    return text == null ? 0 : text.length();
  }
}
