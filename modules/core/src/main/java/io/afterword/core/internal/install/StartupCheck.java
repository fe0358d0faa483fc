package io.afterword.core.internal.install;

import io.afterword.core.StartupException;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.ForeignKey;
import io.afterword.core.internal.schema.Versions;
import io.afterword.core.internal.store.Migrations;
import io.afterword.core.internal.store.NodeStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import io.afterword.core.internal.store.VersionStore;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.trigger.DeclaredTriggers;
import io.afterword.core.internal.trigger.TriggerBinder;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Finds every reason why an engine cannot start on this database, and changes nothing. */
final class StartupCheck {
  private static final String APPLY_PLAN =
      "; have an administrator run the DDL that plan() or `afterword plan` prints";

  private final Stores stores;
  private final Catalog catalog;
  private final Migrations migrations;
  private final Startup.Settings settings;
  private final DeclaredTriggers declared;
  private final Installer installer;

  /** Whether the checks follow an outage of the database, and what was running before it. */
  record Occasion(boolean afterOutage, List<BoundTrigger<?>> running) {
    static final Occasion FRESH = new Occasion(false, List.of());

    Optional<BoundTrigger<?>> installed(Survey survey, String trigger) {
      return running.stream()
          .filter(each -> each.trigger().name().equals(trigger))
          .filter(each -> survey.installed(each.definition()) != null)
          .findFirst();
    }
  }

  StartupCheck(
      Stores stores, Startup.Settings settings, DeclaredTriggers declared, Installer installer) {
    this.stores = stores;
    this.catalog = stores.dialect().catalog();
    this.migrations = stores.migrations();
    this.settings = settings;
    this.declared = declared;
    this.installer = installer;
  }

  /** Unless the triggers are to run, what only an installation would mend is no problem. */
  Startup.Checked run(Session session, boolean toRun, Occasion occasion) throws SQLException {
    Set<String> problems = new LinkedHashSet<>(declared.problems());
    settings.check(problems::add);
    catalog.checkServer(session, problems::add);
    Survey survey = installer.survey(session);
    if (toRun) {
      checkMigrations(session, problems::add);
    }
    List<BoundTrigger<?>> boundTriggers = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    Map<String, String> misfits = new HashMap<>();
    FirstNames firstNames = new FirstNames(survey);
    for (DeclaredTriggers.Member<?> member : declared.members()) {
      String subject = "trigger " + member.trigger().name() + ": ";
      Consumer<String> own = problem -> problems.add(subject + problem);
      BoundTrigger<?> running = occasion.installed(survey, member.trigger().name()).orElse(null);
      List<String> drift = new ArrayList<>();
      Consumer<String> misfit = running == null ? own : drift::add;
      BoundTrigger<?> bound =
          new TriggerBinder(stores.dialect())
              .bind(
                  session,
                  member.trigger(),
                  firstNames.of(member.trigger(), own),
                  member.settings(),
                  misfit)
              .orElse(null);
      if (!drift.isEmpty()) {
        bound = running;
      }
      if (bound != null) {
        Definition definition = bound.definition();
        boundTriggers.add(bound);
        checkAgainstInstalled(survey, definition, own);
        if (toRun && drift.isEmpty() && !definition.table().key().isEmpty()) {
          checkHooks(
              session, survey, wanted(session, survey, definition, occasion.afterOutage()), misfit);
        }
        if (!drift.isEmpty()) {
          misfits.put(definition.name(), String.join("; ", drift));
        }
        for (ForeignKey key : definition.table().cascades()) {
          if (key.isAmong(definition.declaration().acceptedGaps())) {
            warnings.add(
                "%swhat foreign key %s does to rows of %s is not captured, as acceptGaps allows"
                    .formatted(subject, key.name(), definition.table().name()));
          }
        }
      }
    }
    if (!problems.isEmpty()) {
      throw new StartupException(problems);
    }
    return new Startup.Checked(boundTriggers, warnings, misfits, occasion.afterOutage());
  }

  /** What the hooks must be made from for this instance to start. */
  Definition wanted(Session session, Survey survey, Definition own, boolean afterOutage)
      throws SQLException {
    TriggerStore.Installed installed = survey.installed(own);
    return settings.runDdl() || installed == null
        ? withRunning(session, own, afterOutage)
        : Versions.asInstalled(own, installed.declaration());
  }

  Definition withRunning(Session session, Definition own, boolean afterOutage) throws SQLException {
    if (migrations.current(session) < migrations.latest()) {
      return own;
    }
    return Versions.combine(
        own,
        stores.versions().all(session).stream()
            .filter(
                entry ->
                    (entry.alive() || afterOutage) && entry.trigger() == own.mailboxIds().trigger())
            .map(VersionStore.Entry::declaration)
            .toList());
  }

  private void checkMigrations(Session session, Consumer<String> problems) throws SQLException {
    int version = migrations.current(session);
    if (version > migrations.latest()) {
      problems.accept(
          "Afterword's tables are at version %s, and this release knows %s; upgrade Afterword"
              .formatted(version, migrations.latest()));
    } else if (version < migrations.latest() && settings.runDdl()) {
      catalog.checkCanMigrate(session, problems);
      if (version > 0 && isEarlierReleaseRunning(session)) {
        problems.accept(
            "an engine of an earlier release is running on this database, and would misread what this one stores; stop it first, which loses no change");
      }
    } else if (version < migrations.latest()) {
      problems.accept(
          "Afterword's tables are missing or old, and DDL is switched off" + APPLY_PLAN);
    }
  }

  /** One that was killed is given the time for its lease to run out. */
  private boolean isEarlierReleaseRunning(Session session) throws SQLException {
    long deadline = System.nanoTime() + NodeStore.LEASE.plusSeconds(1).toNanos();
    while (stores.nodes().anyAlive(session) && migrations.current(session) < migrations.latest()) {
      if (System.nanoTime() - deadline > 0) {
        return true;
      }
      LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
    }
    return false;
  }

  private void checkHooks(
      Session session, Survey survey, Definition definition, Consumer<String> problems)
      throws SQLException {
    Optional<String> fault = survey.fault(definition);
    if (fault.isPresent() && settings.runDdl()) {
      catalog.checkCanInstall(session, definition.table(), problems);
      catalog.checkCanInstallOnParents(session, definition, problems);
    } else {
      fault.ifPresent(reason -> problems.accept(reason + ", and DDL is switched off" + APPLY_PLAN));
    }
  }

  /** Pending changes and history belong to the table and the mailboxes they were captured for. */
  private static void checkAgainstInstalled(
      Survey survey, Definition definition, Consumer<String> problems) {
    TriggerStore.Installed installed = survey.installed(definition);
    if (installed == null) {
      return;
    }
    Declaration before = installed.declaration();
    String table = definition.table().name();
    boolean renamed =
        survey.hooksOf(definition.firstName()).stream()
            .anyMatch(hook -> hook.table().equals(table) && !ParentHooks.includes(hook.name()));
    if (!before.firstName().equalsIgnoreCase(definition.firstName())) {
      problems.accept("its id collides with that of trigger " + before.name() + "; rename it");
    } else if (before.mailboxes() != definition.mailboxIds().count()) {
      problems.accept(
          "it was installed with %s mailboxes, and now has %s; keep the number, or drain and uninstall it first"
              .formatted(before.mailboxes(), definition.mailboxIds().count()));
    } else if (!before.table().equals(table) && !renamed) {
      problems.accept(
          "it was installed on table %s, and now names %s; give it a new name, or uninstall it first"
              .formatted(before.table(), table));
    }
  }
}
