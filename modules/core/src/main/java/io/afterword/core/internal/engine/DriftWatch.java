package io.afterword.core.internal.engine;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.install.CaptureGaps;
import io.afterword.core.internal.install.Installer;
import io.afterword.core.internal.install.Survey;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Versions;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.trigger.TriggerBinder;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notices altered tables and lost hooks, repairs what is safe to repair, and reports the rest. */
final class DriftWatch {
  private static final Logger LOG = LoggerFactory.getLogger(DriftWatch.class);
  private static final Duration MIN_INTERVAL = Duration.ofSeconds(3);
  private static final Duration MAX_INTERVAL = Duration.ofSeconds(30);

  /** The server opens each table to list its triggers, so more tables are looked at less often. */
  private static final Duration INTERVAL_PER_TABLE = Duration.ofMillis(400);

  private static final Duration REPAIR_PATIENCE = Duration.ofSeconds(2);

  private final Stores stores;
  private final List<TriggerRuntime> runtimes;
  private final boolean runDdl;
  private final CaptureGaps captureGaps;
  private final Map<String, List<String>> gaps = new ConcurrentHashMap<>();
  private String examined = "";

  DriftWatch(Stores stores, List<TriggerRuntime> runtimes, boolean runDdl) {
    this.stores = stores;
    this.runtimes = runtimes;
    this.runDdl = runDdl;
    this.captureGaps = new CaptureGaps(stores);
  }

  List<String> gaps() {
    return gaps.values().stream().flatMap(List::stream).toList();
  }

  Duration check() throws SQLException {
    List<TriggerRuntime> held = runtimes.stream().filter(TriggerRuntime::isHeld).toList();
    Set<String> tables =
        held.stream()
            .flatMap(runtime -> runtime.definition().table().andParents())
            .collect(toSet());
    Optional<String> checksum =
        held.isEmpty()
            ? Optional.empty()
            : stores.database().direct(session -> checksum(session, tables));
    if (checksum.isPresent()) {
      String state = checksum.get() + held.stream().map(TriggerRuntime::name).toList();
      if (!state.equals(examined)
          || held.stream().anyMatch(runtime -> runtime.drift().isPresent())) {
        stores.database().exclusively(session -> examine(session, held));
        examined = state;
      }
      if (held.stream().anyMatch(each -> !each.definition().table().cascades().isEmpty())) {
        stores.database().administer(session -> tidy(session, held));
      }
      for (TriggerRuntime runtime : held) {
        // A backfill closes gaps.
        if (!gaps.getOrDefault(runtime.name(), List.of()).isEmpty()) {
          stores.database().runDirect(session -> readGaps(session, runtime));
        }
      }
      List<Long> sound =
          held.stream()
              .filter(runtime -> runtime.drift().isEmpty())
              .map(runtime -> (long) runtime.id())
              .toList();
      stores.database().direct(session -> stores.triggers().verified(session, sound, MIN_INTERVAL));
    }
    boolean drifted = held.stream().anyMatch(runtime -> runtime.drift().isPresent());
    Duration scaled =
        Collections.min(List.of(INTERVAL_PER_TABLE.multipliedBy(tables.size()), MAX_INTERVAL));
    return drifted ? MIN_INTERVAL : Collections.max(List.of(scaled, MIN_INTERVAL));
  }

  private boolean tidy(Session session, List<TriggerRuntime> held) throws SQLException {
    stores.dialect().capture().tidy(session);
    for (TriggerRuntime runtime : held) {
      Definition definition = runtime.definition();
      // While a drift lasts, its misses add up to one gap.
      if (runtime.drift().isEmpty()
          && !definition.table().cascades().isEmpty()
          && captureGaps.reportMisses(session, definition)) {
        readGaps(session, runtime);
      }
    }
    return true;
  }

  private Optional<String> checksum(Session session, Set<String> tables) throws SQLException {
    Optional<String> checksum = stores.dialect().catalog().checksum(session, tables);
    if (checksum.isPresent() && !stores.outbox().hasSentinel(session)) {
      LOG.warn("afterword_outbox was emptied; changes that were in it are lost");
      stores.outbox().restoreSentinel(session);
    }
    return checksum;
  }

  private void examine(Session session, List<TriggerRuntime> held) throws SQLException {
    Survey survey = Survey.of(stores, session);
    for (TriggerRuntime runtime : held) {
      Optional<String> before = runtime.drift();
      examine(session, survey, runtime);
      Optional<String> after = runtime.drift();
      if (!after.equals(before)) {
        LOG.warn("Trigger {}: {}", runtime.name(), after.orElse("its drift is over"));
      }
      stores.triggers().recordDrift(session, runtime.id(), after.map(Texts::line).orElse(null));
      if (after.isEmpty()) {
        captureGaps.reportMisses(session, runtime.definition());
      }
      readGaps(session, runtime);
    }
  }

  private void examine(Session session, Survey survey, TriggerRuntime runtime) throws SQLException {
    List<String> problems = new ArrayList<>();
    BoundTrigger<?> old = runtime.bound();
    String firstName = old.definition().declaration().firstName();
    BoundTrigger<?> fitted =
        new TriggerBinder(stores.dialect())
            .bind(session, old.trigger(), firstName, old.settings(), problems::add)
            .orElse(null);
    if (fitted == null || !problems.isEmpty()) {
      runtime.markUnfit(String.join("; ", problems));
      return;
    }
    Definition definition = fitted.definition();
    TriggerStore.Installed installed = survey.installed().get(runtime.id());

    String fault = null;
    // Hooks that were made for other versions alone are for the roll-out to replace.
    if (installed != null
        && installed.declaration().table().equals(definition.table().name())
        && installed.declaration().serves(old.definition().declaration())) {
      Definition wanted =
          runDdl
              ? Versions.combine(definition, stores.versions().of(session, runtime.id()))
              : Versions.asInstalled(definition, installed.declaration());
      Installer installer = new Installer(stores, survey, wanted);
      fault = installer.fault().orElse(null);
      if (fault != null && runDdl) {
        try {
          installer.install(session, REPAIR_PATIENCE);
          fault = null;
        } catch (SQLException e) {
          fault += ", and the repair failed: " + e.getMessage();
        }
      }
    }
    stores.layouts().storeIfAbsent(session, definition.layout());
    // The same instance makes the comparison at each heartbeat free.
    runtime.markFit(definition.equals(old.definition()) ? old : fitted, fault);
  }

  private void readGaps(Session session, TriggerRuntime runtime) throws SQLException {
    List<String> open = captureGaps.describeOpen(session, runtime.definition());
    String subject = "trigger " + runtime.name() + ": ";
    gaps.put(runtime.name(), open.stream().map(subject::concat).toList());
  }
}
