package io.afterword.webhook;

import static java.util.stream.Collectors.joining;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.TableCheck;
import java.sql.Connection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What the webhook for one change and the webhook for batches have in common. */
abstract class ServiceHandler implements ColumnUse, TableCheck, AutoCloseable {
  final List<Endpoint> endpoints;
  private final Set<String> reads;
  private final String description;

  ServiceHandler(List<Endpoint> endpoints) {
    this.endpoints = endpoints;
    reads = Placeholder.columns(endpoints.stream().flatMap(Endpoint::templates));
    description =
        templates().map(each -> each.method() + " " + each.url().get()).collect(joining(", "));
  }

  /** Handles one change. */
  abstract CompletableFuture<Outcome> handle(Change<Row> change, CallContext context);

  @Override
  public Set<String> reads() {
    return reads;
  }

  @Override
  public Set<String> writes() {
    Set<String> names = new LinkedHashSet<>();
    endpoints.forEach(endpoint -> names.addAll(endpoint.writeBack().writes()));
    return Collections.unmodifiableSet(names);
  }

  @Override
  public void checkTable(List<Destination> columns, Consumer<String> problems) {
    endpoints.forEach(endpoint -> endpoint.writeBack().checkTable(columns, problems));
  }

  @Override
  public void checkQueries(Connection connection, Consumer<String> problems) {
    for (Lookup lookup :
        endpoints.stream().flatMap(each -> each.lookups().stream()).distinct().toList()) {
      lookup.check(connection, problems);
    }
  }

  /** Whether requests have the default body, which holds every captured column. */
  public boolean sendsWholeChange() {
    return templates().anyMatch(template -> template.body() instanceof Body.Envelope);
  }

  /** Closes the connections. Calls in flight, and any later ones, end as unavailable. */
  @Override
  public void close() {
    endpoints.forEach(endpoint -> endpoint.service().transport().close());
  }

  /** The method and the origin; the rest of the URL may be a secret. */
  @Override
  public String toString() {
    return description;
  }

  private Stream<RequestTemplate> templates() {
    return endpoints.stream().map(endpoint -> endpoint.service().template());
  }
}
