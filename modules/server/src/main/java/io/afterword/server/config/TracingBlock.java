package io.afterword.server.config;

import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.SdkTracerProviderBuilder;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.export.BatchSpanProcessor;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import io.opentelemetry.sdk.trace.samplers.Sampler;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Gives each call a trace, and exports the spans if the file names a collector. */
final class TracingBlock {
  private final boolean enabled;
  private final String serviceName;
  private final double sample;
  private final Optional<String> endpoint;
  private final Map<String, Supplier<String>> headers = new LinkedHashMap<>();

  TracingBlock(Section section) {
    enabled = section.flag("enabled").orElse(true);
    serviceName = section.text("service-name").orElse("afterword");
    sample = section.get("sample", Values::share).orElse(1.0);
    endpoint = section.text("endpoint");
    section.check(
        endpoint.isEmpty() || endpoint.get().matches("https?://[\\w.:\\[\\]-]+/[\\w./~-]+"),
        "endpoint",
        "expected an OTLP/HTTP URL with its path, such as \"http://127.0.0.1:4318/v1/traces\"");
    Section given = section.section("headers");
    for (String key : given.names()) {
      String name = key.replaceFirst(SecretKeys.FILE + "$", "");
      SecretKeys.changing(given, name)
          .<Supplier<String>>map(latest -> () -> headerValue(name, latest.get()))
          .filter(latest -> given.attempt(key, latest).isPresent())
          .ifPresent(latest -> headers.put(name, latest));
    }
  }

  /** Checked here because the HTTP client would quote a bad value in its error. */
  private static String headerValue(String name, String value) {
    if (!value.matches("[ -~]*")) {
      throw new IllegalArgumentException("expected one line of ASCII for header " + name);
    }
    return value;
  }

  private Map<String, String> currentHeaders() {
    Map<String, String> current = new LinkedHashMap<>();
    headers.forEach((name, value) -> current.put(name, value.get()));
    return current;
  }

  Optional<OpenTelemetrySdk> open() {
    if (!enabled) {
      return Optional.empty();
    }
    SdkTracerProviderBuilder tracer =
        SdkTracerProvider.builder()
            .setSampler(Sampler.parentBased(Sampler.traceIdRatioBased(sample)))
            .addResource(
                Resource.create(
                    Attributes.of(AttributeKey.stringKey("service.name"), serviceName)));
    // With no processor at all the SDK makes no ids, and so there would be no header.
    tracer.addSpanProcessor(
        endpoint
            .map(
                url ->
                    OtlpHttpSpanExporter.builder()
                        .setEndpoint(url)
                        .setHeaders(this::currentHeaders))
            .<SpanProcessor>map(exporter -> BatchSpanProcessor.builder(exporter.build()).build())
            .orElseGet(() -> SimpleSpanProcessor.create(SpanExporter.composite())));
    return Optional.of(OpenTelemetrySdk.builder().setTracerProvider(tracer.build()).build());
  }
}
