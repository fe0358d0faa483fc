package io.afterword.webhook;

import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.TableCheck;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What the webhook for one change and the webhook for batches have in common. */
abstract class ServiceHandler implements ColumnUse, TableCheck, AutoCloseable {
  final Service service;
  final WriteBack writeBack;
  final boolean readsReply;

  ServiceHandler(Service service, WriteBack writeBack) {
    this.service = service;
    this.writeBack = writeBack;
    readsReply = writeBack.readsReply();
  }

  @Override
  public Set<String> reads() {
    return Placeholder.columns(
        Stream.concat(service.template().templates(), writeBack.templates()));
  }

  @Override
  public Set<String> writes() {
    return writeBack.writes();
  }

  @Override
  public void checkTable(List<Destination> columns, Consumer<String> problems) {
    writeBack.checkTable(columns, problems);
  }

  /** Whether requests have the default body, which holds every captured column. */
  public boolean sendsWholeChange() {
    return service.template().body() instanceof Body.Envelope;
  }

  /** Closes the connections. Calls in flight, and any later ones, end as unavailable. */
  @Override
  public void close() {
    service.transport().close();
  }

  /** The method and the origin; the rest of the URL may be a secret. */
  @Override
  public String toString() {
    return service.template().method() + " " + service.template().url();
  }
}
