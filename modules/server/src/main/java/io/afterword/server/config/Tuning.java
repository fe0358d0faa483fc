package io.afterword.server.config;

import io.afterword.core.TriggerSettings;
import io.afterword.core.TriggerSettings.Batch;
import java.time.Duration;
import java.util.List;

/** The keys of {@link TriggerSettings}. */
final class Tuning {
  private static final String TIME = "a time such as 2s";

  private Tuning() {}

  static TriggerSettings read(Section section) {
    Steps<TriggerSettings> steps = new Steps<>();
    Section retry = section.section("retry");
    steps.add(retry.integer("attempts"), TriggerSettings::attempts);
    steps.add(retry.duration("min-backoff"), TriggerSettings::minBackoff);
    steps.add(retry.duration("max-backoff"), TriggerSettings::maxBackoff);
    for (String key : List.of("attempts", "min-backoff", "max-backoff")) {
      section.misplaced(key, "retry");
    }
    steps.add(section.integer("concurrency"), TriggerSettings::concurrency);
    steps.add(section.duration("timeout"), TriggerSettings::timeout);
    steps.add(section.text("service"), TriggerSettings::service);
    steps.add(section.flag("breaker"), TriggerSettings::breaker);
    steps.add(section.flag("latest-only"), TriggerSettings::latestOnly);
    steps.add(section.duration("delay"), TriggerSettings::delay);
    steps.add(section.duration("expiry"), TriggerSettings::expiry);
    steps.add(section.text("priority"), TriggerSettings::priority);
    steps.add(section.text("order-by"), TriggerSettings::orderBy);
    steps.add(section.flag("clear-on-change"), TriggerSettings::clearOnChange);
    steps.add(section.flag("strict"), TriggerSettings::strict);
    steps.add(section.flag("manual"), TriggerSettings::manual);
    steps.add(section.integer("max-depth"), TriggerSettings::maxDepth);
    steps.add(section.integer("mailboxes"), TriggerSettings::mailboxes);
    TriggerSettings settings = steps.applyTo(TriggerSettings.defaults());

    if (section.has("rate")) {
      Section rate = section.section("rate").require("calls", "a number").require("period", TIME);
      settings = settings.rate(rate.whole("calls").orElse(0L), time(rate, "period"));
    }
    if (section.has("debounce")) {
      Section debounce =
          section.section("debounce").require("quiet", TIME).require("max-wait", TIME);
      settings = settings.debounce(time(debounce, "quiet"), time(debounce, "max-wait"));
    }
    if (section.has("batch")) {
      Section batch = section.section("batch");
      int size = batch.integer("size").orElse(Batch.DEFAULT.size());
      settings = settings.batch(size, batch.duration("max-wait").orElse(Batch.DEFAULT.maxWait()));
    }
    Section retention = section.section("retention");
    Duration age = retention.duration("age").orElse(settings.retention().age());
    settings = settings.retention(age, retention.whole("runs").orElse(settings.retention().runs()));
    return retention.bytes("bytes").map(settings::retentionBytes).orElse(settings);
  }

  /** Zero if it is absent, which has been noted as a problem. */
  private static Duration time(Section block, String key) {
    return block.duration(key).orElse(Duration.ZERO);
  }
}
