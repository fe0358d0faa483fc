package io.afterword.dashboard;

import static io.opentelemetry.api.common.AttributeKey.longKey;
import static io.opentelemetry.api.common.AttributeKey.stringKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.Listener;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.TestDatabase;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.opentelemetry.sdk.trace.samplers.Sampler;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TracingTest {
  private static final TriggerSettings QUICK =
      TriggerSettings.defaults().minBackoff(Duration.ofMillis(1));

  @AutoClose private final TestDatabase db = TestDatabase.h2();
  private final InMemorySpanExporter exporter = InMemorySpanExporter.create();
  private final List<String> headers = new CopyOnWriteArrayList<>();
  private final Trigger<Row> trigger = Trigger.named("sum").table("sums").writes("total");

  @Test
  void eachAttemptIsASpanAndTheWriteBackIsAChildOfTheLast() {
    Trigger<Row> flaky =
        trigger.handle(
            change -> {
              headers.add(Tracing.headers().get("traceparent"));
              if (change.attempt() == 1) {
                throw new IllegalStateException("not yet");
              }
              return Outcome.update("total", 3);
            });

    List<SpanData> spans = trace(flaky, QUICK, Sampler.alwaysOn(), 1, 3);

    assertThat(spans)
        .extracting(SpanData::getName)
        .containsExactly("attempt sum", "attempt sum", "write-back sum");
    assertThat(spans.get(0).getStatus().getDescription()).contains("not yet");
    assertThat(spans.get(1).getStatus().getStatusCode()).isEqualTo(StatusCode.UNSET);
    assertThat(spans.get(1).getAttributes().get(longKey("afterword.attempt"))).isEqualTo(2);
    assertThat(spans.get(1).getAttributes().get(stringKey("afterword.outcome")))
        .isEqualTo("update");
    assertThat(spans.get(2).getParentSpanContext()).isEqualTo(spans.get(1).getSpanContext());
    assertThat(headers).hasSize(2);
    assertThat(headers.get(1))
        .startsWith("00-" + spans.get(1).getTraceId() + "-" + spans.get(1).getSpanId());
  }

  @Test
  void aRetryIsAnErrorAndAWaitForACallbackIsNot() {
    Trigger<Row> waiting =
        trigger.handle(
            change ->
                change.attempt() == 1
                    ? Outcome.retry("busy", Duration.ZERO)
                    : Outcome.awaitCallback(Duration.ofHours(1)));

    assertThat(trace(waiting, QUICK, Sampler.alwaysOn(), 1, 2))
        .extracting(
            span ->
                span.getAttributes().get(stringKey("afterword.outcome"))
                    + " "
                    + span.getStatus().getStatusCode())
        .containsExactly("retry ERROR", "await_callback UNSET");
  }

  @Test
  void aCallThatNeverAnswersEndsItsSpanAtTheTimeOut() {
    List<SpanData> spans =
        trace(
            trigger.handleAsync(change -> new CompletableFuture<>()),
            QUICK.attempts(1).timeout(Duration.ofMillis(500)),
            Sampler.alwaysOn(),
            1,
            2);

    assertThat(spans.get(0).getStatus().getDescription()).contains("timed out");
    assertThat(spans.get(1).getAttributes().get(stringKey("afterword.status"))).isEqualTo("dead");
  }

  @Test
  void aBatchIsOneAttemptWithAWriteBackForEachChange() {
    List<SpanData> spans =
        trace(
            trigger.handleBatch(changes -> changes.stream().map(c -> Outcome.done()).toList()),
            QUICK.batch(3, Duration.ofMinutes(1)),
            Sampler.alwaysOn(),
            3,
            4);

    assertThat(spans.get(0).getAttributes().get(longKey("afterword.batch.size"))).isEqualTo(3);
    assertThat(spans.subList(1, 4))
        .extracting(SpanData::getParentSpanId)
        .containsOnly(spans.get(0).getSpanId());
  }

  @Test
  void anUnsampledAttemptPassesItsDecisionOnAndRecordsNothing() {
    Trigger<Row> quiet =
        trigger.handle(
            change -> {
              headers.add(Tracing.headers().get("traceparent"));
              return Outcome.done();
            });

    assertThat(trace(quiet, QUICK, Sampler.alwaysOff(), 1, 0)).isEmpty();
    assertThat(headers).singleElement().asString().matches("00-\\w{32}-\\w{16}-0[02]");
    assertThat(Tracing.headers()).isEmpty();
  }

  @Test
  void aFloodOfAttemptsIsSampled() {
    SdkTracerProvider provider =
        SdkTracerProvider.builder().addSpanProcessor(SimpleSpanProcessor.create(exporter)).build();
    Tracing tracing =
        new Tracing(OpenTelemetrySdk.builder().setTracerProvider(provider).build(), 1);
    List<Change<Row>> call =
        List.of(Change.builder(Operation.INSERT, Row.of(Map.of("id", 1))).build());
    int traced = 0;
    for (int i = 0; i < 1000; i++) {
      Listener.CallObserver observer = tracing.calling("sum", call);
      if (observer != null) {
        observer.returned();
        traced++;
      }
    }

    assertThat(traced).as("ten seconds' worth at once, then one a second").isBetween(10, 200);
  }

  private List<SpanData> trace(
      Trigger<Row> handled, TriggerSettings settings, Sampler sampler, int rows, int spans) {
    SdkTracerProvider provider =
        SdkTracerProvider.builder()
            .setSampler(sampler)
            .addSpanProcessor(SimpleSpanProcessor.create(exporter))
            .build();
    db.execute("CREATE TABLE sums (id BIGINT PRIMARY KEY, total INT)");
    try (Afterword afterword =
        Afterword.builder(db.dataSource())
            .trigger(handled)
            .settings(settings)
            .listener(new Tracing(OpenTelemetrySdk.builder().setTracerProvider(provider).build()))
            .start()) {
      db.execute("INSERT INTO sums (id) SELECT x FROM SYSTEM_RANGE(1, " + rows + ")");
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> exporter.getFinishedSpanItems().size() >= spans);
      afterword.drain(Duration.ofMinutes(1));
    }
    return exporter.getFinishedSpanItems().stream()
        .sorted(Comparator.comparing(SpanData::getName).thenComparing(SpanData::getStartEpochNanos))
        .toList();
  }
}
