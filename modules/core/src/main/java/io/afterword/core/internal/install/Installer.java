package io.afterword.core.internal.install;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Catalog.Hook;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.store.NoteStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.store.TriggerStore.Installed;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings one trigger's hooks in line with its definition. Each step can be repeated. */
public final class Installer {
  private static final Logger LOG = LoggerFactory.getLogger(Installer.class);

  private final Stores stores;
  private final TriggerStore triggers;
  private final Catalog catalog;
  private final Capture capture;
  private final Duration patience;

  public Installer(Stores stores, Duration patience) {
    this.stores = stores;
    this.triggers = stores.triggers();
    this.catalog = stores.dialect().catalog();
    this.capture = stores.dialect().capture();
    this.patience = patience;
  }

  /** Makes the rows that an engine needs. The caller holds the schema lock. */
  public void register(Session session, Survey survey, Definition definition) throws SQLException {
    int id = definition.mailboxIds().trigger();
    if (survey.control(definition) == null) {
      triggers.create(session, id, definition.name());
    }
    stores.mailboxes().create(session, definition.mailboxIds());
    if (!survey.isCapturing(definition)) {
      session.execute(
          stores.layouts().storing(definition.layout()),
          triggers.installing(definition.declaration(), ""),
          triggers.announcing(id, definition.name()));
    }
  }

  /**
   * Creates or replaces the hooks, and records a gap if any was gone. The caller holds the lock.
   */
  public void install(Session session, Survey listed, Definition definition) throws SQLException {
    List<Hook> hooks = confirmed(session, listed.hooks(), definition.table());
    Survey survey = new Survey(capture, hooks, listed.installed(), listed.controls());
    int id = definition.mailboxIds().trigger();
    Control control = survey.control(definition);
    String reason = CaptureGaps.reason(session, survey, definition).orElse(null);
    if (reason != null && control != null) {
      triggers.recordGap(session, id, control.verifiedAt(), reason);
    }
    // The notes are made before the hooks, for write-backs in between, and again after.
    String[] gapNotes = CaptureGaps.notes(survey, definition).toArray(String[]::new);
    session.execute(gapNotes);
    session.execute(beginning(survey, definition));
    survey.hookSet(definition).replace(session, capture, patience);
    session.execute(gapNotes);
    if (reason != null && control != null) {
      new CaptureGaps(stores).report(session, definition, control.verifiedAt(), reason);
    }
    for (String statement : reordering(survey, definition)) {
      session.execute(statement);
    }
    session.execute(ending(survey, definition));
    triggers.verified(session, List.of((long) id), Duration.ZERO);
    LOG.info("Installed trigger {} on table {}", definition.name(), definition.table().name());
  }

  /** What an administrator runs in place of {@link #install}. */
  List<String> statements(Survey survey, Definition definition) {
    List<String> gapNotes = CaptureGaps.notes(survey, definition);
    List<String> statements = new ArrayList<>(gapNotes);
    statements.addAll(List.of(beginning(survey, definition)));
    Map<String, List<String>> wanted = capture.create(definition);
    for (String name : hookNames(definition.firstName(), survey.hooks())) {
      boolean strayed =
          survey.hooks().stream()
              .anyMatch(hook -> hook.name().equals(name) && !hook.isInPlace(definition.table()));
      if (strayed || !wanted.containsKey(name)) {
        statements.add(capture.drop(name));
      }
    }
    wanted.values().forEach(statements::addAll);
    statements.addAll(gapNotes);
    statements.addAll(reordering(survey, definition));
    statements.addAll(List.of(ending(survey, definition)));
    return statements;
  }

  /** Drops a trigger's hooks, wherever they are. */
  public void dropHooks(Session session, Declaration declaration) throws SQLException {
    List<Hook> listed = catalog.hooks(session);
    Table table = catalog.table(session, declaration.table()).orElse(null);
    List<Hook> hooks = table == null ? listed : confirmed(session, listed, table);
    for (String name : hookNames(declaration.firstName(), hooks)) {
      HookSet.drop(
          session,
          capture,
          hooks.stream().filter(each -> each.name().equals(name)).toList(),
          patience);
    }
  }

  /** A list of all hooks misses a table that is being altered. Asked by name, the server waits. */
  private List<Hook> confirmed(Session session, List<Hook> listed, Table table)
      throws SQLException {
    Set<String> tables = table.andParents().collect(toSet());
    List<Hook> hooks = new ArrayList<>(catalog.hooksOn(session, tables));
    listed.stream().filter(hook -> !tables.contains(hook.table())).forEach(hooks::add);
    return hooks;
  }

  /** While a gap is open the old declaration stays, so that a second attempt finds the gap too. */
  private String[] beginning(Survey survey, Definition definition) {
    return new String[] {
      stores.layouts().storing(definition.layout()),
      CaptureGaps.notes(survey, definition).isEmpty()
          ? triggers.installing(definition.declaration(), "")
          : triggers.unfinishing(definition.mailboxIds().trigger())
    };
  }

  private String[] ending(Survey survey, Definition definition) {
    return new String[] {
      triggers.installing(definition.declaration(), survey.checksum(definition)),
      triggers.announcing(definition.mailboxIds().trigger(), definition.name())
    };
  }

  /**
   * Tells engines that pending changes may be in other order groups. An unfinished installation may
   * hide that.
   */
  private List<String> reordering(Survey survey, Definition definition) {
    int id = definition.mailboxIds().trigger();
    Installed installed = survey.installed(definition);
    boolean same =
        installed == null
            || (!installed.checksum().isEmpty()
                && installed.declaration().orderBy().equals(definition.declaration().orderBy()));
    return same ? List.of() : List.of(NoteStore.reordering(id), triggers.restarting(id));
  }

  /** Every name on the trigger's own table, and the present ones on its parents. */
  private static List<String> hookNames(String trigger, List<Hook> present) {
    List<String> names = new ArrayList<>(Capture.hookNames(trigger));
    present.stream()
        .map(Hook::name)
        .filter(name -> ParentHooks.belongsTo(trigger, name))
        .sorted()
        .forEach(names::add);
    return names;
  }
}
