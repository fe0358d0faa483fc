package io.afterword.core.internal.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog.Hook;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.SqlText;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.store.TriggerStore.Installed;
import io.afterword.core.internal.util.Hashes;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings one trigger's hooks in line with its definition. Each step can be repeated. */
public final class Installer {
  private static final Logger LOG = LoggerFactory.getLogger(Installer.class);

  private final Stores stores;
  private final TriggerStore triggers;
  private final Survey survey;
  private final Definition definition;
  private final int id;
  private final @Nullable Installed installed;

  public Installer(Stores stores, Survey survey, Definition definition) {
    this.stores = stores;
    this.triggers = stores.triggers();
    this.survey = survey;
    this.definition = definition;
    this.id = definition.mailboxIds().trigger();
    this.installed = survey.installed().get(id);
  }

  /** Why the hooks need DDL; empty if they are right, or capture is switched off. */
  public Optional<String> fault() {
    if (!survey.isCapturing(id)) {
      return Optional.empty();
    } else if (installed == null) {
      return Optional.of("its database triggers are not installed");
    }
    String outdated = "its database triggers were made for another definition or schema";
    return hooks().fault(uncaptured(), installed.checksum().equals(checksum()), outdated);
  }

  /** Makes the rows that an engine needs. The caller holds the schema lock. */
  public void register(Session session) throws SQLException {
    if (!survey.controls().containsKey(id)) {
      triggers.create(session, id, definition.name());
    }
    stores.mailboxes().create(session, definition.mailboxIds());
    if (!survey.isCapturing(id)) {
      session.execute(storingLayout(), installing(""), triggers.announcing(id, definition.name()));
    }
  }

  /** Makes or replaces the hooks, and records a gap if any was gone. The caller holds the lock. */
  public void install(Session session, Duration patience) throws SQLException {
    Survey confirmed = survey.confirmed(session, stores.dialect().catalog(), definition.table());
    new Installer(stores, confirmed, definition).replaceHooks(session, patience);
  }

  private void replaceHooks(Session session, Duration patience) throws SQLException {
    Control control = survey.controls().get(id);
    String reason = gapReason(session).orElse(null);
    if (reason != null && control != null) {
      triggers.recordGap(session, id, control.verifiedAt(), reason);
    }
    // The notes are made before the hooks, for write-backs in between, and again after.
    String[] gapNotes = gapNotes().toArray(String[]::new);
    session.execute(gapNotes);
    session.execute(storingLayout(), beginning());
    hooks().replace(session, survey.capture(), patience);
    session.execute(gapNotes);
    if (reason != null && control != null) {
      new CaptureGaps(stores).report(session, definition, control.verifiedAt(), reason);
    }
    for (String statement : reordering()) {
      session.execute(statement);
    }
    session.execute(installing(checksum()), triggers.announcing(id, definition.name()));
    triggers.verified(session, List.of((long) id), Duration.ZERO);
    LOG.info("Installed trigger {} on table {}", definition.name(), definition.table().name());
  }

  /** What an administrator runs in place of {@link #install}. */
  List<String> statements() {
    List<String> statements = new ArrayList<>(gapNotes());
    statements.addAll(List.of(storingLayout(), beginning()));
    HookSet hooks = hooks();
    Set<String> unwanted = hooks.unwanted().stream().map(Hook::name).collect(toSet());
    for (String name : survey.hookNames(definition.firstName())) {
      if (unwanted.contains(name) || !hooks.wanted().containsKey(name)) {
        statements.add(survey.capture().drop(name));
      }
    }
    hooks.wanted().values().forEach(statements::addAll);
    statements.addAll(gapNotes());
    statements.addAll(reordering());
    statements.addAll(List.of(installing(checksum()), triggers.announcing(id, definition.name())));
    return statements;
  }

  /** The first table whose changes are missed. A changed definition's new hook is not missing. */
  private Optional<String> uncaptured() {
    HookSet hooks = hooks();
    Set<String> present = hooks.inPlace();
    Set<String> wanted = new HashSet<>(hooks.wanted().keySet());
    if (!definition.fires(Operation.INSERT)) {
      wanted.remove(Capture.hookName(definition.firstName(), "insert")); // It captures no change.
    }
    if (!definition.fires(Operation.UPDATE) && !definition.tracksRows()) {
      wanted.remove(Capture.hookName(definition.firstName(), "update"));
    }
    return present.stream().allMatch(ParentHooks::includes)
            || (isUnchanged() && !present.containsAll(wanted))
        ? Optional.of(hooks.unhooked(hooks.wanted().keySet()).orElse(definition.table().name()))
        : Optional.empty();
  }

  private HookSet hooks() {
    List<Hook> present = survey.hooksOf(definition.firstName());
    return new HookSet(definition.table(), survey.capture().create(definition), present);
  }

  private boolean isUnchanged() {
    return installed != null && installed.declaration().equals(definition.declaration());
  }

  /** Why the installed hooks may have let changes pass. */
  private Optional<String> gapReason(Session session) throws SQLException {
    if (installed == null || installed.checksum().isEmpty()) {
      return Optional.empty();
    } else if (uncaptured().isEmpty() && isUnchanged()) {
      return survey.capture().outgrown(session, definition).map(ParentHooks::outgrown);
    }
    return uncaptured().map(table -> "the database triggers were missing from table " + table);
  }

  /** The statements that tell the rule for results which edits the installed hooks do not note. */
  private List<String> gapNotes() {
    if (isRehashed()) {
      // An earlier change finds neither its row's later notes nor its later changes by its hash.
      return List.of(stores.notes().gap(id, null), stores.notes().reordering(id, true));
    } else if (installed == null || definition.writes().isEmpty()) {
      return List.of();
    } else if (uncaptured().isPresent()) {
      return List.of(stores.notes().gap(id, null));
    }
    Declaration before = installed.declaration();
    return definition.writes().stream()
        .filter(column -> !before.sets(column.name()))
        .map(column -> stores.notes().gap(id, column.name()))
        .toList();
  }

  /** While a gap is open the old declaration stays, so that a second attempt finds the gap too. */
  private String beginning() {
    return gapNotes().isEmpty() ? installing("") : triggers.unfinishing(id);
  }

  private String installing(String checksum) {
    return triggers.installing(definition.declaration(), checksum);
  }

  private String storingLayout() {
    return stores.layouts().storing(definition.layout());
  }

  /** Tells engines that order groups may have changed, which an unfinished installation hides. */
  private List<String> reordering() {
    boolean same =
        installed == null
            || (!installed.checksum().isEmpty()
                && !isRehashed()
                && installed.declaration().orderBy().equals(definition.declaration().orderBy()));
    return same
        ? List.of()
        : List.of(stores.notes().reordering(id, false), triggers.restarting(id));
  }

  private String checksum() {
    String source =
        hooks().wanted() + definition.declaration().toJson() + definition.layout().toJson();
    return keyForm() + Hashes.sha256(source.getBytes(UTF_8)).substring(0, 48);
  }

  /** Begins the checksum. A key's hash depends on its columns' collations, or on their kinds. */
  private String keyForm() {
    return Hashes.small(SqlText.commas(definition.table().key(), Installer::keyForm)) + ":";
  }

  private static String keyForm(Column column) {
    return switch (column.kind()) {
      case TIME, DATETIME, TIMESTAMP -> column.type(); // It says how many digits a second has.
      default -> requireNonNullElse(column.collation(), column.kind() + " " + column.scale());
    };
  }

  private boolean isRehashed() {
    return installed != null
        && installed.checksum().contains(":")
        && !installed.checksum().startsWith(keyForm());
  }
}
