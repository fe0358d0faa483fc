package io.afterword.core.internal.mailbox;

import io.afterword.Operation;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.PendingChanges.Open;

/** Changes for tests that have no database. */
final class Changes {
  static final Owner OWNER = new Owner(1, 1, deliveries -> {}, () -> {});

  private Changes() {}

  static Captured captured(long id, long orderGroup, int priority, int bytes) {
    return new Captured(
        id,
        1,
        Operation.UPDATE,
        ChangeKind.Live.PLAIN,
        1,
        orderGroup,
        orderGroup,
        0,
        priority,
        0,
        0,
        0,
        null,
        new byte[bytes]);
  }

  /** One that the journal has just accepted. */
  static Delivery accepted(long seq, long orderGroup, int priority) {
    return new Delivery(
        OWNER, new Open(1, seq, 0, captured(seq, orderGroup, priority, (int) seq % 50)));
  }

  /** The same change, as it comes back from the waiting table. */
  static Delivery stored(Delivery parked) {
    return new Delivery(
        OWNER,
        new Parked(
            1,
            parked.seq(),
            Parked.State.FIRST,
            0,
            parked.priority(),
            "",
            1,
            0,
            0,
            0,
            0,
            Parked.Revival.NONE,
            null,
            null,
            parked.change()));
  }
}
