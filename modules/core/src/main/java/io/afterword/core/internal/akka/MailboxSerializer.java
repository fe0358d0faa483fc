package io.afterword.core.internal.akka;

import akka.serialization.SerializerWithStringManifest;
import io.afterword.core.internal.change.MailboxEvent;
import io.afterword.core.internal.change.MailboxState;
import io.afterword.core.internal.change.StoredFormat;

/** Gives Akka the {@code StoredFormat}. Akka creates it by name. */
public final class MailboxSerializer extends SerializerWithStringManifest {
  private static final String EVENT = "event";
  private static final String STATE = "state";

  @Override
  public int identifier() {
    return 0x41465457;
  }

  @Override
  public String manifest(Object value) {
    return value instanceof MailboxEvent ? EVENT : STATE;
  }

  @Override
  public byte[] toBinary(Object value) {
    return value instanceof MailboxEvent event
        ? StoredFormat.write(event)
        : StoredFormat.write((MailboxState) value);
  }

  @Override
  public Object fromBinary(byte[] bytes, String manifest) {
    return manifest.equals(EVENT) ? StoredFormat.readEvent(bytes) : StoredFormat.readState(bytes);
  }
}
