package io.afterword.server.config;

import io.afterword.core.TriggerSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/** The keys of {@link TriggerSettings}. */
final class Tuning {
  private static final String TIME = "a time such as 2s";

  private TriggerSettings settings = TriggerSettings.defaults();

  private Tuning() {}

  static TriggerSettings read(Section section) {
    Tuning tuning = new Tuning();
    tuning.readSingles(section);
    tuning.readPairs(section);
    return tuning.settings;
  }

  private void readSingles(Section section) {
    Section retry = section.section("retry");
    set(retry.integer("attempts"), TriggerSettings::attempts);
    set(retry.duration("min-backoff"), TriggerSettings::minBackoff);
    set(retry.duration("max-backoff"), TriggerSettings::maxBackoff);
    for (String key : List.of("attempts", "min-backoff", "max-backoff")) {
      section.misplaced(key, "retry");
    }
    set(section.integer("concurrency"), TriggerSettings::concurrency);
    set(section.duration("timeout"), TriggerSettings::timeout);
    set(section.text("service"), TriggerSettings::service);
    set(section.flag("breaker"), TriggerSettings::breaker);
    set(section.flag("latest-only"), TriggerSettings::latestOnly);
    set(section.duration("delay"), TriggerSettings::delay);
    set(section.duration("expiry"), TriggerSettings::expiry);
    set(section.text("priority"), TriggerSettings::priority);
    set(section.text("order-by"), TriggerSettings::orderBy);
    set(section.flag("clear-on-change"), TriggerSettings::clearOnChange);
    set(section.flag("strict"), TriggerSettings::strict);
    set(section.flag("manual"), TriggerSettings::manual);
    set(section.integer("max-depth"), TriggerSettings::maxDepth);
    set(section.integer("mailboxes"), TriggerSettings::mailboxes);
  }

  private void readPairs(Section section) {
    if (section.has("rate")) {
      Section rate = section.section("rate").require("calls", "a number").require("period", TIME);
      settings =
          settings.rate(
              rate.whole("calls").orElse(0L), rate.duration("period").orElse(Duration.ZERO));
    }
    if (section.has("debounce")) {
      Section debounce =
          section.section("debounce").require("quiet", TIME).require("max-wait", TIME);
      settings =
          settings.debounce(
              debounce.duration("quiet").orElse(Duration.ZERO),
              debounce.duration("max-wait").orElse(Duration.ZERO));
    }
    if (section.has("batch")) {
      Section batch = section.section("batch");
      settings =
          settings.batch(
              batch.integer("size").orElse(TriggerSettings.Batch.DEFAULT.size()),
              batch.duration("max-wait").orElse(TriggerSettings.Batch.DEFAULT.maxWait()));
    }
    Section retention = section.section("retention");
    settings =
        settings.retention(
            retention.duration("age").orElse(settings.retention().age()),
            retention.whole("runs").orElse(settings.retention().runs()));
    set(retention.bytes("bytes"), TriggerSettings::retentionBytes);
  }

  private <T> void set(Optional<T> value, BiFunction<TriggerSettings, T, TriggerSettings> setter) {
    value.ifPresent(given -> settings = setter.apply(settings, given));
  }
}
