package io.afterword.core.internal.install;

import io.afterword.core.StartupException;
import io.afterword.core.Trigger;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.ForeignKey;
import io.afterword.core.internal.schema.MailboxIds;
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
  private final Startup startup;
  private final Session session;
  private final boolean afterOutage;
  private final Map<Integer, String> takenIds = new HashMap<>();

  StartupCheck(Startup startup, Session session, boolean afterOutage) {
    this.stores = startup.stores();
    this.catalog = stores.dialect().catalog();
    this.migrations = stores.migrations();
    this.startup = startup;
    this.session = session;
    this.afterOutage = afterOutage;
  }

  /**
   * Unless the triggers are to run, what only an installation would mend is no problem.
   *
   * @param before what was running before the outage
   */
  Startup.Checked run(boolean toRun, List<BoundTrigger<?>> before) throws SQLException {
    Set<String> problems = new LinkedHashSet<>(startup.declared().problems());
    startup.settings().check(problems::add);
    catalog.checkServer(session, problems::add);
    Survey survey = Survey.of(stores, session);
    if (toRun) {
      checkMigrations(problems::add);
    }
    List<BoundTrigger<?>> boundTriggers = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    Map<String, String> misfits = new HashMap<>();
    for (DeclaredTriggers.Member<?> member : startup.declared().members()) {
      Trigger<?> trigger = member.trigger();
      String subject = "trigger " + trigger.name() + ": ";
      Consumer<String> own = problem -> problems.add(subject + problem);
      BoundTrigger<?> running =
          before.stream()
              .filter(each -> each.trigger().name().equals(trigger.name()))
              .filter(each -> survey.installed(each.definition()) != null)
              .findFirst()
              .orElse(null);
      List<String> drift = new ArrayList<>();
      Consumer<String> misfit = running == null ? own : drift::add;
      BoundTrigger<?> bound =
          new TriggerBinder(stores.dialect())
              .bind(session, trigger, firstName(survey, trigger, own), member.settings(), misfit)
              .orElse(null);
      if (!drift.isEmpty()) {
        bound = running;
      }
      if (bound != null) {
        Definition definition = bound.definition();
        boundTriggers.add(bound);
        checkAgainstInstalled(survey, definition, own);
        if (toRun && drift.isEmpty() && !definition.table().key().isEmpty()) {
          checkHooks(survey, wanted(survey, definition), misfit);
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
    return new Startup.Checked(boundTriggers, warnings, misfits, afterOutage);
  }

  /** What the hooks must be made from for this instance to start. */
  Definition wanted(Survey survey, Definition own) throws SQLException {
    TriggerStore.Installed installed = survey.installed(own);
    return startup.settings().runDdl() || installed == null
        ? withRunning(own)
        : Versions.asInstalled(own, installed.declaration());
  }

  Definition withRunning(Definition own) throws SQLException {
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

  /** Hooks whose definer we cannot vouch for become ours, if we may replace them. */
  boolean shouldAdopt(Survey survey, Definition definition) throws SQLException {
    return Catalog.Definer.UNKNOWN.ownsAny(survey.hooksOf(definition.firstName()))
        && obstacles(definition).isEmpty();
  }

  private List<String> obstacles(Definition definition) throws SQLException {
    List<String> obstacles = new ArrayList<>();
    catalog.checkCanInstall(session, definition.table(), obstacles::add);
    catalog.checkCanInstallOnParents(session, definition, obstacles::add);
    return obstacles;
  }

  /**
   * Which installed trigger this is, through whatever renames. In a new database it is the former
   * name too, so that printed DDL fits an old one.
   */
  private String firstName(Survey survey, Trigger<?> trigger, Consumer<String> problems) {
    Optional<String> present = survey.firstName(trigger.name());
    Optional<String> former = survey.firstName(trigger.formerName());
    if (present.isPresent() && former.isPresent() && !present.equals(former)) {
      problems.accept(
          "it was formerly %1$s, but both are installed, each with its own changes; drain and uninstall one of them, or remove formerly"
              .formatted(trigger.formerName()));
    }
    String first =
        present
            .or(() -> former)
            .orElse(trigger.formerName().isEmpty() ? trigger.name() : trigger.formerName());
    String other = takenIds.putIfAbsent(MailboxIds.triggerId(first), trigger.name());
    if (other != null && !other.equalsIgnoreCase(trigger.name())) {
      problems.accept(
          "it and trigger %s both have or had the name %s, which cannot be used again; choose another"
              .formatted(other, first));
    }
    return first;
  }

  private void checkMigrations(Consumer<String> problems) throws SQLException {
    int version = migrations.current(session);
    migrations.refusal(version).ifPresent(problems);
    if (version < migrations.latest() && startup.settings().runDdl()) {
      catalog.checkCanMigrate(session, problems);
      if (version > 0 && isEarlierReleaseRunning()) {
        problems.accept(
            "an engine of an earlier release is running on this database, and would misread what this one stores; stop it first, which loses no change");
      }
    } else if (version < migrations.latest()) {
      problems.accept(
          "Afterword's tables are missing or old, and DDL is switched off" + APPLY_PLAN);
    }
  }

  /** One that was killed is given the time for its lease to run out. */
  private boolean isEarlierReleaseRunning() throws SQLException {
    long deadline = System.nanoTime() + NodeStore.LEASE.plusSeconds(1).toNanos();
    while (stores.nodes().anyAlive(session) && migrations.current(session) < migrations.latest()) {
      if (System.nanoTime() - deadline > 0) {
        return true;
      }
      LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
    }
    return false;
  }

  private void checkHooks(Survey survey, Definition definition, Consumer<String> problems)
      throws SQLException {
    Optional<String> fault = new Installer(stores, survey, definition).fault();
    if (fault.isPresent() && startup.settings().runDdl()) {
      obstacles(definition).forEach(problems);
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
