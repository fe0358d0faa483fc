package io.afterword.core.internal.engine;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.delivery.Binding;
import io.afterword.core.internal.install.Fitter;
import io.afterword.core.internal.install.Installer;
import io.afterword.core.internal.install.Installer.Survey;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Micros;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.model.Versions;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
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
  private final List<Station> stations;
  private final boolean runDdl;
  private final Installer installer;
  private final Map<String, List<String>> gaps = new ConcurrentHashMap<>();
  private String examined = "";

  DriftWatch(Stores stores, List<Station> stations, boolean runDdl) {
    this.stores = stores;
    this.stations = stations;
    this.runDdl = runDdl;
    this.installer = new Installer(stores, REPAIR_PATIENCE);
  }

  List<String> gaps() {
    return gaps.values().stream().flatMap(List::stream).toList();
  }

  Duration check() throws SQLException {
    List<Station> held = stations.stream().filter(Station::isHeld).toList();
    Set<String> tables =
        held.stream()
            .flatMap(station -> station.binding().definition().table().andParents())
            .collect(toSet());
    Optional<String> checksum =
        held.isEmpty()
            ? Optional.empty()
            : stores.database().direct(session -> checksum(session, tables));
    if (checksum.isPresent()) {
      String state = checksum.get() + held.stream().map(Station::name).toList();
      if (!state.equals(examined)
          || held.stream().anyMatch(station -> station.drift().isPresent())) {
        stores.database().exclusively(session -> examine(session, held));
        examined = state;
      }
      if (held.stream()
          .anyMatch(each -> !each.binding().definition().table().cascades().isEmpty())) {
        stores.database().administer(session -> tidy(session, held));
      }
      for (Station station : held) {
        // A backfill closes gaps.
        if (!gaps.getOrDefault(station.name(), List.of()).isEmpty()) {
          stores.database().direct(session -> readGaps(session, station));
        }
      }
      List<Long> sound =
          held.stream()
              .filter(station -> station.drift().isEmpty())
              .map(station -> (long) station.id())
              .toList();
      stores.database().direct(session -> stores.triggers().verified(session, sound, MIN_INTERVAL));
    }
    boolean drifted = held.stream().anyMatch(station -> station.drift().isPresent());
    Duration scaled =
        Collections.min(List.of(INTERVAL_PER_TABLE.multipliedBy(tables.size()), MAX_INTERVAL));
    return drifted ? MIN_INTERVAL : Collections.max(List.of(scaled, MIN_INTERVAL));
  }

  private boolean tidy(Session session, List<Station> held) throws SQLException {
    stores.dialect().capture().tidy(session);
    for (Station station : held) {
      Definition definition = station.binding().definition();
      // While a drift lasts, its misses add up to one gap.
      if (station.drift().isEmpty()
          && !definition.table().cascades().isEmpty()
          && installer.reportMisses(session, definition)) {
        readGaps(session, station);
      }
    }
    return true;
  }

  private Optional<String> checksum(Session session, Set<String> tables) throws SQLException {
    Optional<String> checksum = stores.dialect().catalog().checksum(session, tables);
    if (checksum.isPresent() && !stores.outbox().hasSentinel(session)) {
      LOG.warn("afterword_outbox was emptied; changes that were in it are lost");
      stores.outbox().restoreSentinel(session, session.number("SELECT " + stores.dialect().now()));
    }
    return checksum;
  }

  private void examine(Session session, List<Station> held) throws SQLException {
    Survey survey = installer.survey(session);
    for (Station station : held) {
      Optional<String> before = station.drift();
      examine(session, survey, station);
      Optional<String> after = station.drift();
      if (!after.equals(before)) {
        LOG.warn("Trigger {}: {}", station.name(), after.orElse("its drift is over"));
      }
      stores.triggers().recordDrift(session, station.id(), after.map(Texts::line).orElse(null));
      if (after.isEmpty()) {
        installer.reportMisses(session, station.binding().definition());
      }
      readGaps(session, station);
    }
  }

  private void examine(Session session, Survey survey, Station station) throws SQLException {
    List<String> problems = new ArrayList<>();
    Binding<?> old = station.binding();
    Binding<?> fitted =
        new Fitter(stores.dialect())
            .fit(
                session,
                old.trigger(),
                old.definition().declaration().firstName(),
                old.settings(),
                problems::add)
            .orElse(null);
    if (fitted == null || !problems.isEmpty()) {
      station.markUnfit(String.join("; ", problems));
      return;
    }
    Definition definition = fitted.definition();
    TriggerStore.Installed installed = survey.installed().get(station.id());

    Definition wanted = definition;
    String fault = null;
    // Hooks that were made for other versions alone are for the roll-out to replace.
    if (installed != null
        && installed.declaration().table().equals(definition.table().name())
        && installed.declaration().serves(old.definition().declaration())) {
      wanted =
          runDdl
              ? Versions.combine(definition, stores.versions().of(session, station.id()))
              : Versions.asInstalled(definition, installed.declaration());
      fault = installer.fault(survey, wanted).orElse(null);
    }
    if (fault != null && runDdl) {
      try {
        installer.install(session, survey, wanted);
        fault = null;
      } catch (SQLException e) {
        fault += ", and the repair failed: " + e.getMessage();
      }
    }
    installer.storeLayout(session, definition);
    // The same instance makes the comparison at each heartbeat free.
    station.markFit(definition.equals(old.definition()) ? old : fitted, fault);
  }

  private List<String> readGaps(Session session, Station station) throws SQLException {
    List<TriggerStore.Gap> stored = stores.triggers().gaps(session, station.id());
    TriggerStore.Control control =
        stored.isEmpty() ? null : stores.triggers().controls(session).get(station.id());
    List<String> open = new ArrayList<>();
    for (TriggerStore.Gap gap : stored) {
      boolean lasting = control != null && !control.capturing() && open.size() == stored.size() - 1;
      open.add(
          "trigger "
              + station.name()
              + ": "
              + (lasting
                  ? "capture has been switched off since " + Micros.instant(gap.beganAt())
                  : Installer.describe(station.name(), gap)));
    }
    gaps.put(station.name(), open);
    return open;
  }
}
