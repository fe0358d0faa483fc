package io.afterword.core.internal.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.spi.shared.Texts;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Names one callback of one change. Its text is signed with the trigger's secret, so it needs no
 * storing before it is given out, and is the same on every attempt.
 */
public record CallbackToken(
    long mailboxId, long outboxId, long capturedAt, long orderGroup, String name) {
  private static final int NUMBER_BYTES = 4 * Long.BYTES;
  private static final int SIGNATURE_BYTES = 16;
  private static final int MAX_LENGTH = 200;
  private static final String ALGORITHM = "HmacSHA256";

  /** What a text claims to be. Only {@link #isSignedAs} tells whether it is. */
  public static Optional<CallbackToken> claimedBy(String text) {
    try {
      byte[] bytes = Base64.getUrlDecoder().decode(Texts.cut(text, MAX_LENGTH));
      int length = bytes.length - NUMBER_BYTES - SIGNATURE_BYTES;
      if (length < 1) {
        return Optional.empty();
      }
      String name = new String(bytes, NUMBER_BYTES, length, UTF_8);
      ByteBuffer in = ByteBuffer.wrap(bytes);
      return Optional.of(
          new CallbackToken(in.getLong(), in.getLong(), in.getLong(), in.getLong(), name));
    } catch (IllegalArgumentException notBase64) {
      return Optional.empty();
    }
  }

  public int trigger() {
    return (int) (mailboxId / MailboxIds.MAX_COUNT);
  }

  public boolean names(Captured change) {
    return change.outboxId() == outboxId && change.capturedAt() == capturedAt;
  }

  public boolean isSignedAs(String text, byte[] secret) {
    return MessageDigest.isEqual(text(secret).getBytes(UTF_8), text.getBytes(UTF_8));
  }

  public String text(byte[] secret) {
    byte[] label = name.getBytes(UTF_8);
    ByteBuffer out = ByteBuffer.allocate(NUMBER_BYTES + label.length + SIGNATURE_BYTES);
    out.putLong(mailboxId).putLong(outboxId).putLong(capturedAt).putLong(orderGroup).put(label);
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(secret, ALGORITHM));
      mac.update(out.array(), 0, out.position());
      out.put(mac.doFinal(), 0, SIGNATURE_BYTES);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
    return Base64.getUrlEncoder().withoutPadding().encodeToString(out.array());
  }
}
