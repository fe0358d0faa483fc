package io.afterword.dashboard;

import io.afterword.messaging.Messaging;
import java.util.List;
import java.util.function.Supplier;
import javax.sql.DataSource;

/** The queues and streams. Their module is optional, and without it none are shown. */
record Listings(Supplier<List<?>> queues, Supplier<List<?>> streams) {

  static Listings of(DataSource dataSource) {
    return Listings.class.getResource("/io/afterword/messaging/Messaging.class") == null
        ? new Listings(List::of, List::of)
        : Present.of(dataSource);
  }

  /** A class of its own, loaded only if the module is there. */
  private static final class Present {
    static Listings of(DataSource dataSource) {
      // Only listing, it starts no thread and so needs no closing.
      Messaging messaging = Messaging.in(dataSource);
      return new Listings(messaging.queues()::list, messaging.streams()::list);
    }
  }
}
