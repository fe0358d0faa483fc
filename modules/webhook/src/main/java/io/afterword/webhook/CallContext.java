package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.core.spi.shared.Inputs;
import java.util.concurrent.CompletableFuture;

/** How a call reaches the database and the service. A {@link Trial} puts itself in between. */
interface CallContext {
  CallContext ENGINE = new CallContext() {};

  /** If not, no request may leave the process, not even one for a token. */
  default boolean sends() {
    return true;
  }

  default Inputs inputs(Change<Row> change) {
    if (change instanceof Inputs inputs) {
      return inputs;
    }
    throw EarlyOutcome.fail(
        "A lookup needs a database, and this change does not come from an engine");
  }

  default CompletableFuture<Reply> send(Transport transport, Request request, Caller caller) {
    return transport.send(request, caller);
  }
}
