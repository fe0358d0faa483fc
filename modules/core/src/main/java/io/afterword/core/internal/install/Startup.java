package io.afterword.core.internal.install;

import io.afterword.core.AfterwordException;
import io.afterword.core.StartupException;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.engine.EngineSettings;
import io.afterword.core.internal.install.Installer.Survey;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.ForeignKey;
import io.afterword.core.internal.schema.Versions;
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
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks everything, and only then installs anything. */
public final class Startup {
  private static final Logger LOG = LoggerFactory.getLogger(Startup.class);
  private static final String APPLY_PLAN =
      "; have an administrator run the DDL that plan() or `afterword plan` prints";

  private final EngineSettings settings;
  private final DeclaredTriggers declared;
  private final Stores stores;
  private final Dialect dialect;
  private final Migrations migrations;
  private final Installer installer;

  /**
   * Triggers that an engine may start with.
   *
   * @param misfits by trigger, why one that ran before an outage must wait
   * @param afterOutage whether other instances may be running though their leases have run out
   */
  public record Checked(
      List<BoundTrigger<?>> boundTriggers,
      List<String> warnings,
      Map<String, String> misfits,
      boolean afterOutage) {}

  /** Whether the checks follow an outage of the database, and what was running before it. */
  private record Occasion(boolean afterOutage, List<BoundTrigger<?>> running) {
    static final Occasion FRESH = new Occasion(false, List.of());

    Optional<BoundTrigger<?>> installed(Survey survey, String trigger) {
      return running.stream()
          .filter(each -> each.trigger().name().equals(trigger))
          .filter(each -> survey.installed().containsKey(each.definition().mailboxIds().trigger()))
          .findFirst();
    }
  }

  public Startup(DataSource dataSource, EngineSettings settings, DeclaredTriggers declared) {
    this.settings = settings;
    this.declared = declared;
    this.stores = Stores.of(Database.open(dataSource, Math.max(1, settings.connections())));
    this.dialect = stores.dialect();
    this.migrations = new Migrations(dialect);
    this.installer = new Installer(stores, settings.installTimeout());
  }

  public EngineSettings settings() {
    return settings;
  }

  public Stores stores() {
    return stores;
  }

  public Checked check() {
    return check(Occasion.FRESH);
  }

  private Checked check(Occasion occasion) {
    return attempt(() -> stores.database().administer(session -> check(session, true, occasion)));
  }

  /** The warnings of {@link #check}, and what is wrong for writers until an installation. */
  public List<String> review() {
    Checked checked = check();
    Survey survey = attempt(() -> stores.database().administer(installer::survey));
    List<String> warnings = new ArrayList<>(checked.warnings());
    for (BoundTrigger<?> bound : checked.boundTriggers()) {
      String rowRef = "trigger " + bound.definition().name() + ": ";
      List<Catalog.Hook> hooks = survey.hooksOf(bound.definition().firstName());
      if (Catalog.Definer.MISSING.ownsAny(hooks)) {
        warnings.add(
            rowRef + Catalog.Definer.GONE + "; start an engine, or run `afterword install`");
      } else if (Catalog.Definer.UNKNOWN.ownsAny(hooks)) {
        warnings.add(
            rowRef
                + "the definer of its database triggers is another account, and writes fail if that was dropped; to have this checked, grant SELECT (User, Host) ON mysql.user");
      }
    }
    return warnings;
  }

  public String script() {
    return attempt(
        () ->
            stores
                .database()
                .administer(
                    session -> {
                      List<String> statements = new ArrayList<>(migrations.statementsAfter(0));
                      Survey survey = installer.survey(session);
                      for (BoundTrigger<?> bound :
                          check(session, false, Occasion.FRESH).boundTriggers()) {
                        statements.addAll(
                            installer.statements(
                                survey, withRunning(session, bound.definition(), false)));
                      }
                      return dialect.capture().script(statements);
                    }));
  }

  public Checked install() {
    return install(check(), false);
  }

  /** The same for an engine, which joins the versions that are running once it has a lease. */
  public Checked prepare() {
    return install(check(), true);
  }

  /**
   * The same after an outage. Every stored version counts, and a trigger that was running but no
   * longer fits its table keeps its binding, so that it does not hold up the others.
   */
  public Checked prepareAfterOutage(List<BoundTrigger<?>> running) {
    Checked checked = check(new Occasion(true, running));
    return attempt(
        () -> {
          Map<Definition, Long> behind =
              stores
                  .database()
                  .administer(
                      session ->
                          installer.behind(
                              session, running.stream().map(BoundTrigger::definition).toList()));
          // Hooks that are behind are replaced now, so that their gap has an end.
          install(checked, behind.isEmpty());
          stores.database().run(session -> installer.reportBehind(session, behind));
          return checked;
        });
  }

  private Checked install(Checked checked, boolean starting) {
    checked.warnings().forEach(LOG::warn);
    return attempt(
        () -> {
          stores.database().exclusively(session -> install(session, checked, starting));
          return checked;
        });
  }

  private void install(Session session, Checked checked, boolean starting) throws SQLException {
    migrations.apply(session);
    Survey survey = installer.survey(session);
    for (BoundTrigger<?> bound : checked.boundTriggers()) {
      if (checked.misfits().containsKey(bound.definition().name())) {
        continue;
      }
      Definition definition = wanted(session, survey, bound.definition(), checked.afterOutage());
      installer.register(session, survey, definition);
      installer.storeLayout(session, bound.definition());
      boolean joins = starting && !definition.declaration().combines().isEmpty();
      if (settings.runDdl()
          && !joins
          && (installer.fault(survey, definition).isPresent()
              || shouldAdopt(session, survey, definition))) {
        installer.install(session, survey, definition);
      }
    }
  }

  /** What the hooks must be made from for this instance to start. */
  private Definition wanted(Session session, Survey survey, Definition own, boolean afterOutage)
      throws SQLException {
    TriggerStore.Installed installed = survey.installed().get(own.mailboxIds().trigger());
    return settings.runDdl() || installed == null
        ? withRunning(session, own, afterOutage)
        : Versions.asInstalled(own, installed.declaration());
  }

  private Definition withRunning(Session session, Definition own, boolean afterOutage)
      throws SQLException {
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
  private boolean shouldAdopt(Session session, Survey survey, Definition definition)
      throws SQLException {
    if (!Catalog.Definer.UNKNOWN.ownsAny(survey.hooksOf(definition.firstName()))) {
      return false;
    }
    List<String> obstacles = new ArrayList<>();
    dialect.catalog().checkCanInstall(session, definition.table(), obstacles::add);
    dialect.catalog().checkCanInstallOnParents(session, definition, obstacles::add);
    return obstacles.isEmpty();
  }

  private Checked check(Session session, boolean toRun, Occasion occasion) throws SQLException {
    Set<String> problems = new LinkedHashSet<>(declared.problems());
    settings.check(problems::add);
    dialect.catalog().checkServer(session, problems::add);
    Survey survey = installer.survey(session);
    if (toRun) {
      checkMigrations(session, problems::add);
    }
    List<BoundTrigger<?>> boundTriggers = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    Map<String, String> misfits = new HashMap<>();
    FirstNames firstNames = new FirstNames(survey);
    for (DeclaredTriggers.Member<?> member : declared.members()) {
      String rowRef = "trigger " + member.trigger().name() + ": ";
      Consumer<String> own = problem -> problems.add(rowRef + problem);
      BoundTrigger<?> running = occasion.installed(survey, member.trigger().name()).orElse(null);
      List<String> drift = new ArrayList<>();
      Consumer<String> misfit = running == null ? own : drift::add;
      BoundTrigger<?> bound =
          new TriggerBinder(dialect)
              .fit(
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
                    .formatted(rowRef, key.name(), definition.table().name()));
          }
        }
      }
    }
    if (!problems.isEmpty()) {
      throw new StartupException(problems);
    }
    return new Checked(boundTriggers, warnings, misfits, occasion.afterOutage());
  }

  private void checkMigrations(Session session, Consumer<String> problems) throws SQLException {
    int version = migrations.current(session);
    if (version > migrations.latest()) {
      problems.accept(
          "Afterword's tables are at version %s, and this release knows %s; upgrade Afterword"
              .formatted(version, migrations.latest()));
    } else if (version < migrations.latest() && settings.runDdl()) {
      dialect.catalog().checkCanMigrate(session, problems);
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
    Optional<String> fault = installer.fault(survey, definition);
    if (fault.isPresent() && settings.runDdl()) {
      dialect.catalog().checkCanInstall(session, definition.table(), problems);
      dialect.catalog().checkCanInstallOnParents(session, definition, problems);
    } else {
      fault.ifPresent(reason -> problems.accept(reason + ", and DDL is switched off" + APPLY_PLAN));
    }
  }

  /** Pending changes and history belong to the table and the mailboxes they were captured for. */
  private static void checkAgainstInstalled(
      Survey survey, Definition definition, Consumer<String> problems) {
    TriggerStore.Installed installed = survey.installed().get(definition.mailboxIds().trigger());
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

  private interface Step<T> {
    T run() throws SQLException;
  }

  private static <T> T attempt(Step<T> step) {
    try {
      return step.run();
    } catch (SQLException e) {
      throw new AfterwordException("Afterword cannot start: " + e.getMessage(), e);
    }
  }
}
