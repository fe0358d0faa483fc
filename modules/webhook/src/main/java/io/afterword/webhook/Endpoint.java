package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Row;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One call as a builder describes it: what it needs, what it sends, and what is written back.
 *
 * @param lookups those that its templates use
 * @param secrets those that placeholders can name
 * @param credentials all its secrets, to be masked
 */
record Endpoint(
    Service service,
    WriteBack writeBack,
    List<Lookup> lookups,
    Map<String, Supplier<String>> secrets,
    Supplier<Stream<String>> credentials,
    @Nullable Callback callback) {

  Stream<Template> templates() {
    return Stream.of(
            service.template().templates(),
            writeBack.templates(),
            lookups.stream().map(lookup -> lookup.query().template()))
        .flatMap(each -> each);
  }

  /** The same, with lookups whose rows must suit all these templates. */
  Endpoint withLookupsFor(List<Template> templates) {
    List<Lookup> checked = lookups.stream().map(lookup -> lookup.usedBy(templates)).toList();
    return new Endpoint(service, writeBack, checked, secrets, credentials, callback);
  }

  /** The change's values, once its lookups have been stored. It throws nothing itself. */
  CompletableFuture<TemplateValues> values(Change<Row> change, CallContext context) {
    TemplateValues own = TemplateValues.of(change);
    if (lookups.isEmpty()) {
      return CompletableFuture.completedFuture(own.withSettings(secrets, Map.of()));
    }
    try {
      List<CompletableFuture<LookupRows>> read =
          lookups.stream().map(lookup -> lookup.rows(own, context.inputs(change))).toList();
      return CompletableFuture.allOf(read.toArray(CompletableFuture<?>[]::new))
          .thenApply(
              all ->
                  own.withSettings(
                      secrets,
                      read.stream()
                          .map(CompletableFuture::join)
                          .collect(Collectors.toMap(LookupRows::name, rows -> rows))));
    } catch (EarlyOutcome early) {
      return CompletableFuture.failedFuture(early);
    }
  }

  CompletableFuture<ReplyContent> call(
      List<TemplateValues> changes, Map<String, String> callHeaders, Caller caller) {
    return service.call(service.template().render(changes, callHeaders), changes.size(), caller);
  }
}
