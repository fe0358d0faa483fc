package io.afterword.core.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Digests that are stored, so they must never change. */
public final class Hashes {
  private static final ThreadLocal<MessageDigest> SHA_256 =
      ThreadLocal.withInitial(Hashes::newDigest);

  private Hashes() {}

  /** The same text as SQL's {@code SHA2(bytes, 256)}. */
  public static String sha256(byte[] bytes) {
    return HexFormat.of().formatHex(SHA_256.get().digest(bytes));
  }

  private static MessageDigest newDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }

  public static String sha256(String text) {
    return sha256(text.getBytes(UTF_8));
  }

  /** A positive number of 60 bits. */
  public static long of(String text) {
    return Long.parseLong(sha256(text), 0, 15, 16);
  }

  /** A number above zero that fits an INT column. */
  public static int small(String text) {
    return (int) (of(text) % Integer.MAX_VALUE) + 1;
  }
}
