package io.afterword.dashboard;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.afterword.core.RunStatus;
import io.afterword.core.operations.Counters;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.dashboard.Reading.Watched;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/**
 * One trigger's meters that come from the database. While it cannot be read, gauges are NaN and
 * counters stand still.
 */
record ClusterMeters(MeterRegistry registry, Monitor monitor, String trigger) {

  void register() {
    gauge("pending", "Changes that have not ended", Tags.empty(), TriggerStatus::pending);
    gauge("running", "Changes in a call", Tags.empty(), TriggerStatus::running);
    gauge("retrying", "Changes that wait for another try", Tags.empty(), TriggerStatus::retrying);
    gauge("awaiting", "Changes that wait for a callback", Tags.empty(), TriggerStatus::awaiting);
    gauge("dead.letters", "Changes that failed for good", Tags.empty(), TriggerStatus::dead);
    gauge("capturing", "Whether capture is on", Tags.empty(), s -> s.capturing() ? 1 : 0);
    for (TriggerStatus.State state : TriggerStatus.State.values()) {
      Tags tags = Tags.of("state", Words.of(state));
      gauge("state", "1 for the trigger's state", tags, s -> s.state() == state ? 1 : 0);
    }
    age(
        "oldest.pending",
        "The age of the oldest pending change",
        watched -> requireNonNullElse(watched.status().oldestPending(), Duration.ZERO));
    age("stalled", "How long due changes have seen no progress", Watched::stalledFor);
    // Operators discard, and engines do the counting.
    for (RunStatus status : EnumSet.complementOf(EnumSet.of(RunStatus.DISCARDED))) {
      counter(
          "runs", "Changes that ended", Tags.of("status", Words.of(status)), c -> c.ended(status));
    }
    counter("failed.attempts", "Attempts that failed", Tags.empty(), Counters::failedAttempts);
  }

  private void gauge(String name, String help, Tags tags, ToLongFunction<TriggerStatus> value) {
    Gauge.builder(
            "afterword." + name, monitor, current(w -> (double) value.applyAsLong(w.status())))
        .description(help)
        .tags(tags.and("trigger", trigger))
        .register(registry);
  }

  private void age(String name, String help, Function<Watched, Duration> value) {
    ToDoubleFunction<Monitor> millis = current(w -> (double) value.apply(w).toMillis());
    TimeGauge.builder("afterword." + name, monitor, MILLISECONDS, millis)
        .description(help)
        .tag("trigger", trigger)
        .register(registry);
  }

  private void counter(String name, String help, Tags tags, ToLongFunction<Counters> value) {
    FunctionCounter.builder(
            "afterword." + name,
            monitor,
            source ->
                Optional.ofNullable(source.latest().triggers().get(trigger))
                    .map(watched -> (double) value.applyAsLong(watched.status().counters()))
                    .orElse(0.0))
        .description(help)
        .tags(tags.and("trigger", trigger))
        .register(registry);
  }

  private ToDoubleFunction<Monitor> current(Function<Watched, Double> value) {
    return source -> source.latest().current(trigger).map(value).orElse(Double.NaN);
  }
}
