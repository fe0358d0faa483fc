package io.afterword.core.internal.install;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.trigger.DeclaredTriggers;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks everything, and only then installs anything. */
public record Startup(Stores stores, Settings settings, DeclaredTriggers declared) {
  private static final Logger LOG = LoggerFactory.getLogger(Startup.class);

  /** Those of an engine's settings that bear on installing. */
  public interface Settings {
    int connections();

    boolean runDdl();

    Duration installTimeout();

    /** Reports what is wrong with any of the engine's settings. */
    void check(Consumer<String> problems);
  }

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

  public Startup(DataSource dataSource, Settings settings, DeclaredTriggers declared) {
    this(
        Stores.of(Database.open(dataSource, Math.max(1, settings.connections()))),
        settings,
        declared);
  }

  public Checked check() {
    return administer(session -> new StartupCheck(this, session, false).run(true, List.of()));
  }

  /** The warnings of {@link #check}, and what is wrong for writers until an installation. */
  public List<String> review() {
    Checked checked = check();
    Survey survey = survey();
    List<String> warnings = new ArrayList<>(checked.warnings());
    for (BoundTrigger<?> bound : checked.boundTriggers()) {
      String subject = "trigger " + bound.definition().name() + ": ";
      List<Catalog.Hook> hooks = survey.hooksOf(bound.definition().firstName());
      if (Catalog.Definer.MISSING.ownsAny(hooks)) {
        warnings.add(
            subject + Catalog.Definer.GONE + "; start an engine, or run `afterword install`");
      } else if (Catalog.Definer.UNKNOWN.ownsAny(hooks)) {
        warnings.add(
            subject
                + "the definer of its database triggers is another account, and writes fail if that was dropped; to have this checked, grant SELECT (User, Host) ON mysql.user");
      }
    }
    return warnings;
  }

  public String script() {
    return administer(
        session -> {
          List<String> statements = new ArrayList<>(stores.migrations().statementsAfter(0));
          Survey survey = Survey.of(stores, session);
          StartupCheck check = new StartupCheck(this, session, false);
          for (BoundTrigger<?> bound : check.run(false, List.of()).boundTriggers()) {
            statements.addAll(
                new Installer(stores, survey, check.withRunning(bound.definition())).statements());
          }
          return survey.capture().script(statements);
        });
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
    Checked checked =
        administer(session -> new StartupCheck(this, session, true).run(true, running));
    Map<Definition, Long> behind =
        CaptureGaps.behind(survey(), running.stream().map(BoundTrigger::definition).toList());
    // Hooks that are behind are replaced now, so that their gap has an end.
    install(checked, behind.isEmpty());
    try {
      stores.database().run(session -> new CaptureGaps(stores).reportBehind(session, behind));
    } catch (SQLException e) {
      throw cannotStart(e);
    }
    return checked;
  }

  public static AfterwordException cannotStart(SQLException cause) {
    return new AfterwordException("Afterword cannot start: " + cause.getMessage(), cause);
  }

  private Checked install(Checked checked, boolean starting) {
    checked.warnings().forEach(LOG::warn);
    try {
      stores.database().exclusively(session -> install(session, checked, starting));
      return checked;
    } catch (SQLException e) {
      throw cannotStart(e);
    }
  }

  private void install(Session session, Checked checked, boolean starting) throws SQLException {
    stores.migrations().apply(session);
    StartupCheck check = new StartupCheck(this, session, checked.afterOutage());
    Survey survey = Survey.of(stores, session);
    for (BoundTrigger<?> bound : checked.boundTriggers()) {
      if (checked.misfits().containsKey(bound.definition().name())) {
        continue;
      }
      Definition definition = check.wanted(survey, bound.definition());
      Installer installer = new Installer(stores, survey, definition);
      installer.register(session);
      stores.layouts().storeIfAbsent(session, bound.definition().layout());
      boolean joins = starting && !definition.declaration().combines().isEmpty();
      if (settings.runDdl()
          && !joins
          && (installer.fault().isPresent() || check.shouldAdopt(survey, definition))) {
        installer.install(session, settings.installTimeout());
      }
    }
  }

  private Survey survey() {
    return administer(session -> Survey.of(stores, session));
  }

  private <T> T administer(Database.Work<T> work) {
    try {
      return stores.database().administer(work);
    } catch (SQLException e) {
      throw cannotStart(e);
    }
  }
}
