package io.afterword.core.internal.engine;

import io.afterword.core.internal.install.Installer;
import io.afterword.core.internal.install.Survey;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Resolver;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.schema.Versions;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.store.TriggerStore.Installed;
import io.afterword.core.internal.store.VersionStore.Entry;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each trigger's hooks those of the {@code Versions} that instances have, clustered or not,
 * running or standing by. With one version it asks the database nothing until a revision rises.
 */
final class Rollout {
  private static final Logger LOG = LoggerFactory.getLogger(Rollout.class);
  private static final Duration INTERVAL = Duration.ofMillis(500);
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  /** After an outage of the database, every lease has run out and needs this long to be renewed. */
  private static final Duration ABSENCE = Duration.ofSeconds(2);

  /** When this engine had to start again, so have the others, and none is given up for so long. */
  private static final Duration RESTART_GRACE = Duration.ofMinutes(1);

  private final Stores stores;
  private final MailboxGroup.Identity identity;
  private final List<TriggerRuntime> runtimes;
  private final EngineSettings settings;
  private final Instant graceEnds;
  private final Map<Entry, Long> absentSince = new HashMap<>();
  private final Map<String, String> problems = new ConcurrentHashMap<>();
  private final Map<String, String> warnings = new ConcurrentHashMap<>();
  private List<Seen> settledAt = List.of();

  private record Seen(long revision, Declaration declaration, boolean drifted) {}

  Rollout(
      Stores stores,
      MailboxGroup.Identity identity,
      List<TriggerRuntime> runtimes,
      EngineSettings settings,
      boolean afterOutage) {
    this.stores = stores;
    this.identity = identity;
    this.runtimes = runtimes;
    this.settings = settings;
    this.graceEnds = afterOutage ? settings.clock().instant().plus(RESTART_GRACE) : Instant.MIN;
  }

  /** The triggers whose changes this instance may be missing, with the cause. */
  Collection<String> problems() {
    return problems.values();
  }

  Collection<String> warnings() {
    return warnings.values();
  }

  /** Makes a starting instance's versions known, and forgets those of instances that are gone. */
  void enter() throws SQLException {
    stores.database().runDirect(this::enter);
  }

  private void enter(Session session) throws SQLException {
    stores.nodes().beat(session, identity.node(), identity.ownerGroup());
    currentEntries(session, Duration.ZERO);
  }

  /** Returns once the hooks capture a starting instance's changes. */
  void install() throws SQLException {
    settle(settings.installTimeout());
  }

  Duration turn() throws SQLException {
    List<Seen> seen = new ArrayList<>();
    for (TriggerRuntime runtime : runtimes) {
      long revision = runtime.control().map(Control::revision).orElse(0L);
      seen.add(new Seen(revision, runtime.definition().declaration(), runtime.drift().isPresent()));
    }
    if (!seen.equals(settledAt) && settle(PATIENCE)) {
      settledAt = seen;
    }
    return INTERVAL;
  }

  /** Whether nothing is left to watch. A table that is busy does not hold up the others. */
  private synchronized boolean settle(Duration patience) throws SQLException {
    List<Entry> entries = stores.database().direct(session -> currentEntries(session, ABSENCE));
    Map<Integer, Installed> installed = stores.database().direct(stores.triggers()::installed);
    boolean settled = entries.stream().allMatch(Entry::alive);
    SQLException failure = null;
    for (TriggerRuntime runtime : runtimes) {
      List<Declaration> versions =
          entries.stream()
              .filter(entry -> entry.trigger() == runtime.id())
              .map(Entry::declaration)
              .distinct()
              .toList();
      settled &= versions.size() == 1;
      String several =
          "instances have %s definitions of it; a change that only another's includes waits for that instance";
      report(warnings, runtime, versions.size() == 1 ? null : several.formatted(versions.size()));
      try {
        follow(runtime, versions, installed.get(runtime.id()), patience);
      } catch (SQLException e) {
        report(problems, runtime, "its database triggers cannot be replaced: " + e.getMessage());
        failure = e;
      }
    }
    if (failure != null) {
      throw failure;
    }
    return settled;
  }

  private void follow(
      TriggerRuntime runtime,
      List<Declaration> versions,
      @Nullable Installed installed,
      Duration patience)
      throws SQLException {
    String problem = null;
    if (installed != null && settings.runDdl()) {
      if (!installed.declaration().versions().equals(Versions.digests(versions))
          || (installed.checksum().isEmpty()
              && runtime.control().map(Control::capturing).orElse(true))) {
        stores.database().exclusively(session -> replace(session, runtime, patience));
      }
    } else if (installed != null
        && !installed.declaration().serves(runtime.definition().declaration())) {
      problem =
          "its database triggers were made for another definition, and DDL is switched off; print and run the plan again";
    }
    report(problems, runtime, problem);
  }

  /** Reads the table afresh, since a new version may have come with new columns. */
  private void replace(Session session, TriggerRuntime runtime, Duration patience)
      throws SQLException {
    Declaration own = runtime.definition().declaration();
    List<String> misfits = new ArrayList<>();
    Optional<Table> table = stores.dialect().catalog().table(session, own.table());
    Definition definition = table.map(now -> Resolver.resolve(own, now, misfits::add)).orElse(null);
    if (definition != null && misfits.isEmpty()) {
      Definition wanted = Versions.combine(definition, stores.versions().of(session, runtime.id()));
      Installer installer = new Installer(stores, Survey.of(stores, session), wanted);
      installer.register(session);
      if (installer.fault().isPresent()) {
        installer.install(session, patience);
      }
    }
  }

  /** The entries that count, once ours are among them and those absent for so long are removed. */
  private List<Entry> currentEntries(Session session, Duration absence) throws SQLException {
    List<Entry> stored = stores.versions().all(session);
    List<Entry> counted = new ArrayList<>();
    for (TriggerRuntime runtime : runtimes) {
      Entry own =
          new Entry(identity.node(), runtime.id(), runtime.definition().declaration(), true);
      if (!stored.contains(own)) {
        stores.versions().put(session, own.node(), own.declaration());
      }
      counted.add(own);
    }
    absentSince.keySet().retainAll(stored);
    long now = System.nanoTime();
    boolean inGrace = settings.clock().instant().isBefore(graceEnds);
    for (Entry entry : stored) {
      if (entry.node().equals(identity.node())) {
        continue;
      }
      if (entry.alive()
          || inGrace
          || now - absentSince.computeIfAbsent(entry, absent -> now) < absence.toNanos()) {
        counted.add(entry);
      } else {
        stores.versions().remove(session, entry);
      }
    }
    return counted;
  }

  private static void report(
      Map<String, String> reports, TriggerRuntime runtime, @Nullable String text) {
    if (text == null) {
      reports.remove(runtime.name());
      return;
    }
    String report = "trigger " + runtime.name() + ": " + text;
    if (reports.put(runtime.name(), report) == null) {
      LOG.warn(report);
    }
  }
}
