package io.afterword.core.internal.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Catalog.Hook;
import io.afterword.core.internal.dialect.Dialect;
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
import io.afterword.core.internal.util.Hashes;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings one trigger's hooks in line with its definition. Each step can be repeated. */
public final class Installer {
  private static final Logger LOG = LoggerFactory.getLogger(Installer.class);

  private final Stores stores;
  private final Dialect dialect;
  private final Duration patience;

  /** What the database has now. */
  public record Survey(
      List<Hook> hooks, Map<Integer, Installed> installed, Map<Integer, Control> controls) {

    public List<Hook> hooksOf(String trigger) {
      List<String> names = Capture.hookNames(trigger);
      return hooks.stream()
          .filter(
              hook -> names.contains(hook.name()) || ParentHooks.belongsTo(trigger, hook.name()))
          .toList();
    }

    boolean isCapturing(int trigger) {
      Control control = controls.get(trigger);
      return control == null || control.capturing();
    }
  }

  public Installer(Stores stores, Duration patience) {
    this.stores = stores;
    this.dialect = stores.dialect();
    this.patience = patience;
  }

  public Survey survey(Session session) throws SQLException {
    boolean migrated =
        dialect.catalog().exists(session, "afterword_migration")
            && session.number("SELECT COUNT(*) FROM afterword_migration") > 0;
    return new Survey(
        dialect.catalog().hooks(session),
        migrated ? stores.triggers().installed(session) : Map.of(),
        migrated ? stores.triggers().controls(session) : Map.of());
  }

  /** Why the hooks need DDL; empty if they are right, or capture is switched off. */
  public Optional<String> fault(Survey survey, Definition definition) {
    Installed installed = survey.installed().get(definition.mailboxIds().trigger());
    List<Hook> hooks = survey.hooksOf(definition.firstName());
    if (!survey.isCapturing(definition.mailboxIds().trigger())) {
      return Optional.empty();
    } else if (installed == null) {
      return Optional.of("its database triggers are not installed");
    } else if (isUncaptured(survey, definition)) {
      return Optional.of(
          "its database triggers are missing from table " + unhooked(survey, definition));
    } else if (Catalog.Definer.MISSING.ownsAny(hooks)) {
      return Optional.of(Catalog.Definer.GONE);
    } else if (hooks.stream().anyMatch(Hook::disturbed)) {
      return Optional.of("its database triggers on a parent table must be made again");
    }
    boolean same =
        installed.checksum().equals(checksum(definition))
            && hooks.size() == dialect.capture().create(definition).size();
    return same
        ? Optional.empty()
        : Optional.of("its database triggers were made for another definition or schema");
  }

  /** Makes the rows that an engine needs. The caller holds the schema lock. */
  public void register(Session session, Survey survey, Definition definition) throws SQLException {
    if (!survey.controls().containsKey(definition.mailboxIds().trigger())) {
      stores.triggers().create(session, definition.mailboxIds().trigger(), definition.name());
    }
    stores.mailboxes().create(session, definition.mailboxIds());
    if (!survey.isCapturing(definition.mailboxIds().trigger())) {
      session.execute(layoutRow(definition), captureRow(definition, ""), announcement(definition));
    }
  }

  /** A version makes rechecks and backfills in its own layout, whichever the hooks write. */
  public void storeLayout(Session session, Definition definition) throws SQLException {
    if (session.number(
            "SELECT COUNT(*) FROM afterword_layout WHERE id = ?", definition.layout().id())
        == 0) {
      session.execute(layoutRow(definition));
    }
  }

  /**
   * Creates or replaces the hooks, and records a gap if any was gone. The caller holds the lock.
   */
  public void install(Session session, Survey listed, Definition definition) throws SQLException {
    Survey survey =
        new Survey(
            confirmed(session, listed.hooks(), definition.table()),
            listed.installed(),
            listed.controls());
    int id = definition.mailboxIds().trigger();
    Control control = survey.controls().get(id);
    String reason = gapReason(session, survey, definition).orElse(null);
    if (reason != null && control != null) {
      stores.triggers().recordGap(session, id, control.verifiedAt(), reason);
    }
    String[] gapNotes = gapNotes(survey, definition).toArray(String[]::new);
    session.execute(gapNotes);
    session.execute(layoutRow(definition), unfinishedRow(survey, definition));
    Map<String, List<String>> wanted = dialect.capture().create(definition);
    for (Hook hook : survey.hooksOf(definition.firstName())) {
      if (!wanted.containsKey(hook.name()) || !hook.isInPlace(definition.table())) {
        dialect
            .capture()
            .alter(session, hook.table(), dialect.capture().drop(hook.name()), patience);
      }
    }
    for (Map.Entry<String, List<String>> hook : wanted.entrySet()) {
      String table = ParentHooks.home(definition.table(), hook.getKey());
      for (String statement : hook.getValue()) {
        dialect.capture().alter(session, table, statement, patience);
      }
    }
    session.execute(gapNotes);
    if (reason != null && control != null) {
      reportGap(session, definition, control.verifiedAt(), reason);
    }
    for (String statement : reordering(survey, definition)) {
      session.execute(statement);
    }
    session.execute(captureRow(definition, checksum(definition)), announcement(definition));
    stores.triggers().verified(session, List.of((long) id), Duration.ZERO);
    LOG.info("Installed trigger {} on table {}", definition.name(), definition.table().name());
  }

  /** A list of all hooks misses a table that is being altered. Asked by name, the server waits. */
  private List<Hook> confirmed(Session session, List<Hook> listed, Table table)
      throws SQLException {
    Set<String> tables = table.andParents().collect(toSet());
    List<Hook> hooks = new ArrayList<>(dialect.catalog().hooksOn(session, tables));
    listed.stream().filter(hook -> !tables.contains(hook.table())).forEach(hooks::add);
    return hooks;
  }

  /**
   * Tells the rule for results which edits the installed hooks do not note. The statements run
   * before the hooks are made, for write-backs in between, and again after.
   */
  private List<String> gapNotes(Survey survey, Definition definition) {
    int id = definition.mailboxIds().trigger();
    Installed installed = survey.installed().get(id);
    if (installed == null || definition.writes().isEmpty()) {
      return List.of();
    } else if (isUncaptured(survey, definition)) {
      return List.of(NoteStore.gap(id, null));
    }
    return definition.writes().stream()
        .filter(column -> !installed.declaration().sets(column.name()))
        .map(column -> NoteStore.gap(id, column.name()))
        .toList();
  }

  /** Of definitions that were running, those that the hooks no longer serve, and since when. */
  Map<Definition, Long> behind(Session session, List<Definition> running) throws SQLException {
    Survey survey = survey(session);
    long lastSeen =
        survey.controls().values().stream().mapToLong(Control::verifiedAt).max().orElse(0);
    Map<Definition, Long> behind = new HashMap<>();
    for (Definition definition : running) {
      int id = definition.mailboxIds().trigger();
      Installed installed = survey.installed().get(id);
      Control control = survey.controls().get(id);
      if (survey.isCapturing(id)
          && (installed == null || !installed.declaration().serves(definition.declaration()))) {
        behind.put(definition, control == null ? lastSeen : control.verifiedAt());
      }
    }
    return behind;
  }

  void reportBehind(Session session, Map<Definition, Long> behind) throws SQLException {
    for (Map.Entry<Definition, Long> each : behind.entrySet()) {
      reportGap(
          session,
          each.getKey(),
          each.getValue(),
          "the database went back to before this definition was installed");
    }
  }

  /** Records a gap if the hooks on parent tables missed a cascade, and says whether they did. */
  public boolean reportMisses(Session session, Definition definition) throws SQLException {
    List<Long> gaps = new ArrayList<>();
    dialect
        .capture()
        .takeMisses(
            session,
            definition.firstName(),
            since -> {
              reportGap(session, definition, since, ParentHooks.MISSED);
              gaps.add(since);
            });
    return !gaps.isEmpty();
  }

  private void reportGap(Session session, Definition definition, long since, String reason)
      throws SQLException {
    session.execute(NoteStore.gap(definition.mailboxIds().trigger(), NoteStore.NO_COLUMN));
    TriggerStore.Gap gap =
        stores.triggers().recordGap(session, definition.mailboxIds().trigger(), since, reason);
    LOG.warn("Trigger {}: {}", definition.name(), describe(definition.name(), gap));
  }

  /** Why the installed hooks may have let changes pass. */
  private Optional<String> gapReason(Session session, Survey survey, Definition definition)
      throws SQLException {
    Installed installed = survey.installed().get(definition.mailboxIds().trigger());
    if (installed == null || installed.checksum().isEmpty()) {
      return Optional.empty();
    } else if (isUncaptured(survey, definition)) {
      return Optional.of(
          "the database triggers were missing from table " + unhooked(survey, definition));
    }
    return installed.declaration().equals(definition.declaration())
        ? dialect.capture().outgrown(session, definition).map(ParentHooks::outgrown)
        : Optional.empty();
  }

  /** Drops a trigger's hooks, wherever they are. */
  public void dropHooks(Session session, Declaration declaration) throws SQLException {
    List<Hook> listed = dialect.catalog().hooks(session);
    Table table = dialect.catalog().table(session, declaration.table()).orElse(null);
    List<Hook> hooks = table == null ? listed : confirmed(session, listed, table);
    for (String name : hookNames(declaration.firstName(), hooks)) {
      for (Hook hook : hooks.stream().filter(each -> each.name().equals(name)).toList()) {
        dialect.capture().alter(session, hook.table(), dialect.capture().drop(name), patience);
      }
    }
  }

  /** A gap, with the way to close it. */
  public static String describe(String trigger, TriggerStore.Gap gap) {
    return "changes from %s to %s may not have been captured, because %s; to catch up, run: afterword backfill %s"
        .formatted(
            Micros.instant(gap.beganAt()), Micros.instant(gap.endedAt()), gap.reason(), trigger);
  }

  /** What an administrator runs in place of {@link #install}. */
  List<String> statements(Survey survey, Definition definition) {
    List<String> statements = new ArrayList<>(gapNotes(survey, definition));
    statements.addAll(List.of(layoutRow(definition), unfinishedRow(survey, definition)));
    Map<String, List<String>> wanted = dialect.capture().create(definition);
    for (String name : hookNames(definition.firstName(), survey.hooks())) {
      boolean strayed =
          survey.hooks().stream()
              .anyMatch(hook -> hook.name().equals(name) && !hook.isInPlace(definition.table()));
      if (strayed || !wanted.containsKey(name)) {
        statements.add(dialect.capture().drop(name));
      }
    }
    wanted.values().forEach(statements::addAll);
    statements.addAll(gapNotes(survey, definition));
    statements.addAll(reordering(survey, definition));
    statements.add(captureRow(definition, checksum(definition)));
    statements.add(announcement(definition));
    return statements;
  }

  /** Makes the running engines look at what is installed. */
  private String announcement(Definition definition) {
    return "UPDATE afterword_trigger SET name = %s, revision = revision + 1 WHERE id = %s"
        .formatted(dialect.literal(definition.name()), definition.mailboxIds().trigger());
  }

  /**
   * Tells engines that pending changes may be in other lines. An unfinished installation may hide
   * that.
   */
  private static List<String> reordering(Survey survey, Definition definition) {
    int id = definition.mailboxIds().trigger();
    Installed installed = survey.installed().get(id);
    boolean same =
        installed == null
            || (!installed.checksum().isEmpty()
                && installed.declaration().orderBy().equals(definition.declaration().orderBy()));
    return same
        ? List.of()
        : List.of(
            NoteStore.reordering(id),
            "UPDATE afterword_trigger SET generation = generation + 1 WHERE id = " + id);
  }

  /** Under a changed definition, a hook that is new is not one that went missing. */
  private boolean isUncaptured(Survey survey, Definition definition) {
    Installed installed = survey.installed().get(definition.mailboxIds().trigger());
    Set<String> present = inPlace(survey, definition);
    boolean unchanged =
        installed != null && installed.declaration().equals(definition.declaration());
    Set<String> wanted = new HashSet<>(dialect.capture().create(definition).keySet());
    if (!definition.fires(Operation.INSERT)) {
      wanted.remove(Capture.hookName(definition.firstName(), "insert")); // It captures no change.
    }
    if (!definition.fires(Operation.UPDATE) && !definition.tracksRows()) {
      wanted.remove(Capture.hookName(definition.firstName(), "update"));
    }
    return present.stream().allMatch(ParentHooks::includes)
        || (unchanged && !present.containsAll(wanted));
  }

  /** The first table that lacks a hook, for a message. */
  private String unhooked(Survey survey, Definition definition) {
    Set<String> present = inPlace(survey, definition);
    return dialect.capture().create(definition).keySet().stream()
        .filter(name -> !present.contains(name))
        .min(Comparator.comparing(ParentHooks::includes))
        .map(name -> ParentHooks.home(definition.table(), name))
        .orElse(definition.table().name());
  }

  private static Set<String> inPlace(Survey survey, Definition definition) {
    return survey.hooksOf(definition.firstName()).stream()
        .filter(hook -> hook.isInPlace(definition.table()))
        .map(Hook::name)
        .collect(toSet());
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

  private String checksum(Definition definition) {
    String source =
        dialect.capture().create(definition)
            + definition.declaration().toJson()
            + definition.layout().toJson();
    return Hashes.sha256(source.getBytes(UTF_8));
  }

  private String layoutRow(Definition definition) {
    return "%s afterword_layout VALUES (%s, %s)"
        .formatted(
            dialect.upsert(),
            definition.layout().id(),
            dialect.literal(definition.layout().toJson()));
  }

  /** While a gap is open the old declaration stays, so that a second attempt finds the gap too. */
  private String unfinishedRow(Survey survey, Definition definition) {
    return gapNotes(survey, definition).isEmpty()
        ? captureRow(definition, "")
        : "UPDATE afterword_capture SET checksum = '' WHERE trigger_id = "
            + definition.mailboxIds().trigger();
  }

  private String captureRow(Definition definition, String checksum) {
    return "%s afterword_capture VALUES (%s, %s, '%s')"
        .formatted(
            dialect.upsert(),
            definition.mailboxIds().trigger(),
            dialect.literal(definition.declaration().toJson()),
            checksum);
  }
}
