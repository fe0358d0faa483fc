package io.afterword.dashboard;

import static io.opentelemetry.api.common.AttributeKey.longKey;
import static io.opentelemetry.api.common.AttributeKey.stringKey;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.core.Listener;
import io.afterword.core.RunStatus;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Makes an OpenTelemetry trace of each attempt, with its write-back as a child span. The attempt is
 * the current span inside the handler. Above 200 attempts a second, a sample is traced. Spans carry
 * the change's id, and no row key or column.
 *
 * <pre>{@code
 * Afterword.builder(dataSource).listener(new Tracing(openTelemetry))
 * Webhook.to(url).callHeaders(Tracing::headers)
 * }</pre>
 */
public final class Tracing implements Listener {
  private static final AttributeKey<String> TRIGGER = stringKey("afterword.trigger");
  private static final AttributeKey<String> CHANGE = stringKey("afterword.change.id");
  private static final AttributeKey<String> OPERATION = stringKey("afterword.operation");
  private static final AttributeKey<String> ORIGIN = stringKey("afterword.origin");
  private static final AttributeKey<Long> ATTEMPT = longKey("afterword.attempt");
  private static final AttributeKey<String> OUTCOME = stringKey("afterword.outcome");
  private static final AttributeKey<String> STATUS = stringKey("afterword.status");
  private static final AttributeKey<Long> BATCH = longKey("afterword.batch.size");
  private static final int MAX_REMEMBERED = 50_000;

  private final Tracer tracer;
  private final Allowance allowance;

  /** Sampled attempts by change id. A change may end on another node, so the oldest are dropped. */
  private final Map<String, SpanContext> attempts =
      new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, SpanContext> eldest) {
          return size() > MAX_REMEMBERED;
        }
      };

  public Tracing(OpenTelemetry openTelemetry) {
    this(openTelemetry, Allowance.DEFAULT_PER_SECOND);
  }

  /**
   * Traces this many attempts a second, in bursts of up to ten seconds' worth; all of them with
   * {@link Integer#MAX_VALUE}.
   */
  public Tracing(OpenTelemetry openTelemetry, int perSecond) {
    if (perSecond < 1) {
      throw new IllegalArgumentException("Expected 1 or more traces a second, found " + perSecond);
    }
    this.tracer = openTelemetry.getTracer("io.afterword");
    this.allowance = new Allowance(perSecond);
  }

  /** The W3C {@code traceparent} header of the current span; empty if there is none. */
  public static Map<String, String> headers() {
    Map<String, String> headers = new HashMap<>(2);
    W3CTraceContextPropagator.getInstance()
        .inject(Context.current(), headers, (unused, name, value) -> headers.put(name, value));
    return headers;
  }

  @Override
  public @Nullable CallObserver calling(String trigger, List<? extends Change<?>> changes) {
    return allowance.take(1) == 0 ? null : begin(trigger, changes);
  }

  @SuppressWarnings("MustBeClosedChecker") // Attempt.returned closes the scope.
  private @Nullable CallObserver begin(String trigger, List<? extends Change<?>> changes) {
    Span span =
        tracer
            .spanBuilder("attempt " + trigger)
            .setNoParent()
            .setSpanKind(SpanKind.CONSUMER)
            .startSpan();
    if (span.isRecording()) {
      describe(span.setAttribute(TRIGGER, trigger), changes);
      List<String> ids = changes.stream().map(Change::id).toList();
      synchronized (attempts) {
        ids.forEach(id -> attempts.put(id, span.getSpanContext()));
      }
    }
    return span.getSpanContext().isValid() ? new Attempt(span, span.makeCurrent()) : null;
  }

  @Override
  public void committed(String trigger, List<Ending> endings, Instant began) {
    Instant ended = Instant.now();
    takeAttempts(endings)
        .forEach(
            (ending, attempt) -> {
              Span span =
                  tracer
                      .spanBuilder("write-back " + trigger)
                      .setParent(Context.root().with(Span.wrap(attempt)))
                      .setStartTimestamp(began)
                      .setAttribute(TRIGGER, trigger)
                      .setAttribute(CHANGE, ending.changeId())
                      .setAttribute(STATUS, Words.of(ending.status()))
                      .setAttribute(BATCH, (long) endings.size())
                      .startSpan();
              if (ending.status() == RunStatus.DEAD) {
                span.setStatus(StatusCode.ERROR, String.valueOf(ending.summary()));
              }
              span.end(ended);
            });
  }

  private Map<Ending, SpanContext> takeAttempts(List<Ending> endings) {
    Map<Ending, SpanContext> traced = new LinkedHashMap<>();
    synchronized (attempts) {
      for (int i = 0; i < endings.size() && !attempts.isEmpty(); i++) {
        SpanContext attempt = attempts.remove(endings.get(i).changeId());
        if (attempt != null) {
          traced.put(endings.get(i), attempt);
        }
      }
    }
    return traced;
  }

  private static void describe(Span span, List<? extends Change<?>> changes) {
    if (changes.size() > 1) {
      span.setAttribute(BATCH, changes.size());
      return;
    }
    Change<?> change = changes.get(0);
    span.setAttribute(CHANGE, change.id())
        .setAttribute(OPERATION, Words.of(change.operation()))
        .setAttribute(ORIGIN, Words.of(change.origin()))
        .setAttribute(ATTEMPT, change.attempt());
  }

  private record Attempt(Span span, Scope scope) implements CallObserver {
    @Override
    public void returned() {
      scope.close();
    }

    @Override
    public void answered(List<Outcome> outcomes) {
      if (outcomes.size() == 1) {
        span.setAttribute(OUTCOME, Words.of(outcomes.get(0)));
      }
      for (Outcome outcome : outcomes) {
        if (outcome instanceof Outcome.Fail
            || outcome instanceof Outcome.Retry
            || outcome instanceof Outcome.SplitBatch
            || outcome instanceof Outcome.Unavailable) {
          span.setStatus(StatusCode.ERROR, String.valueOf(outcome.summary()));
        }
      }
      span.end();
    }

    @Override
    public void failed(Throwable error) {
      span.recordException(error).setStatus(StatusCode.ERROR, error.toString()).end();
    }
  }
}
