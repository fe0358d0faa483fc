package io.afterword.core.internal.trigger;

import io.afterword.BatchHandler;
import io.afterword.Operation;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.trigger.DeclaredTriggers.Member;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Refuses senseless and conflicting settings, by name. */
record SettingsCheck(Trigger<?> trigger, TriggerSettings settings, Consumer<String> problems) {
  private static final int MAX_CONCURRENCY = 100_000;
  private static final int MAX_BATCH = 10_000;

  static void check(List<Member<?>> members, Consumer<String> problems) {
    Map<String, Member<?>> services = new HashMap<>();
    for (Member<?> member : members) {
      SettingsCheck check = new SettingsCheck(member.trigger(), member.settings(), problems);
      check.values();
      check.combinations();
      String service = member.settings().service().orElse(member.trigger().name());
      Member<?> first = services.computeIfAbsent(service, name -> member);
      check.require(
          shared(first.settings()).equals(shared(member.settings())),
          "it shares a service with trigger "
              + first.trigger().name()
              + "; give both the same concurrency, rate and breaker");
    }
  }

  private static List<Object> shared(TriggerSettings settings) {
    return List.of(settings.concurrency(), settings.rate(), settings.breaker());
  }

  private void values() {
    between("concurrency", settings.concurrency(), MAX_CONCURRENCY);
    between("attempts", settings.attempts(), Integer.MAX_VALUE);
    between("mailboxes", settings.mailboxes(), MailboxIds.MAX_COUNT);
    between("maxDepth", settings.maxDepth(), 1_000_000);
    between("retention runs", settings.retention().runs(), Long.MAX_VALUE);
    settings.retentionBytes().ifPresent(bytes -> between("retention bytes", bytes, Long.MAX_VALUE));
    positive("retention age", settings.retention().age());
    positive("timeout", settings.timeout());
    positive("minBackoff", settings.minBackoff());
    notNegative("delay", settings.delay());
    settings.expiry().ifPresent(expiry -> positive("expiry", expiry));
    require(
        settings.service().stream().allMatch(DeclaredTriggers.NAME.asMatchPredicate()),
        "service must be 1 to 40 letters, digits, hyphens and underscores");
    if (settings.rate().isPresent()) {
      between("rate calls", settings.rate().get().calls(), 1_000_000);
      Duration period = settings.rate().get().period();
      require(
          period.compareTo(Duration.ofMillis(1)) >= 0
              && period.compareTo(Duration.ofDays(366)) <= 0,
          "rate period must be from 1 ms to a year, found " + period);
    }
    settings.batch().ifPresent(batch -> between("batch size", batch.size(), MAX_BATCH));
    settings.batch().ifPresent(batch -> notNegative("batch maxWait", batch.maxWait()));
    settings.debounce().ifPresent(debounce -> positive("debounce", debounce.quiet()));
  }

  private void combinations() {
    require(
        trigger.fetchedAssociations().isEmpty(),
        "fetch needs a JPA entity that is added with JpaTriggers; leave it out, and query in the handler");
    require(
        settings.maxBackoff().compareTo(settings.minBackoff()) >= 0,
        "maxBackoff is below minBackoff; raise it");
    Duration firstCall = settings.delay();
    if (settings.debounce().isPresent()) {
      TriggerSettings.Debounce debounce = settings.debounce().get();
      require(
          debounce.maxWait().compareTo(debounce.quiet()) >= 0,
          "debounce maxWait is below its quiet time; raise it");
      require(settings.delay().isZero(), "debounce and delay both say when to call; keep one");
      firstCall = debounce.quiet();
    }
    require(
        settings.expiry().isEmpty() || settings.expiry().get().compareTo(firstCall) > 0,
        "expiry is not above the delay or debounce, so every change would expire; raise it");
    require(
        settings.batch().isEmpty()
            || trigger.handler().map(BatchHandler.class::isInstance).orElse(true),
        "batch needs a BatchHandler; remove the setting or change the handler");
    if (settings.latestOnly()) {
      String name = settings.debounce().isPresent() ? "debounce" : "latestOnly";
      require(
          trigger.operations().contains(Operation.UPDATE),
          name + " needs a trigger that fires on UPDATE; give it a watch");
      require(
          settings.orderBy().isEmpty(),
          name + " is by row, and orderBy puts several rows in one line; keep one");
      require(
          !settings.strict(),
          name + " skips changes, and strict promises every one in order; keep one");
    }
  }

  private void between(String name, long value, long max) {
    String range = max >= Integer.MAX_VALUE ? "at least 1" : "from 1 to " + max;
    require(value >= 1 && value <= max, "%s must be %s, found %s".formatted(name, range, value));
  }

  private void positive(String name, Duration value) {
    require(!value.isNegative() && !value.isZero(), name + " must be above zero, found " + value);
  }

  private void notNegative(String name, Duration value) {
    require(!value.isNegative(), name + " must not be negative, found " + value);
  }

  private void require(boolean holds, String problem) {
    if (!holds) {
      problems.accept("trigger " + trigger.name() + ": " + problem);
    }
  }
}
