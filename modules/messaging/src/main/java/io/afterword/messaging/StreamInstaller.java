package io.afterword.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Operation;
import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mariadb.CascadeStash;
import io.afterword.core.internal.mariadb.Cascades;
import io.afterword.core.internal.mariadb.MariaDbTables;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.util.Hashes;
import io.afterword.messaging.StreamStore.Head;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a stream's objects in line with its table. The head's checksum is written last, and every
 * step before it can be repeated. The caller holds the schema lock to change anything.
 */
record StreamInstaller(Schema schema, StreamStore store, Session session) {
  /** More might not fit InnoDB's page in the table of changes, which would fail a writer. */
  static final int MAX_COLUMNS = 180;

  private static final Logger LOG = LoggerFactory.getLogger(StreamInstaller.class);

  void install(ChangeStream stream) throws SQLException {
    String name = stream.name();
    StreamLayout layout = layout(name, stream.table, stream.appendOnly, stream.acceptedGaps);
    Head head = store.find(session, name).orElse(null);
    checkCascades(layout);
    if (head == null) {
      check(layout);
      schema.install(session);
      head = store.create(session, layout);
    } else if (!head.table().equals(layout.table().name())
        || head.appendOnly() != stream.appendOnly) {
      throw refusal(
          name,
          "it was created on table %s with appendOnly %s; keep those, or drop it first"
              .formatted(head.table(), head.appendOnly()));
    }
    if (fault(head, layout).isPresent()) {
      fit(head, layout, stream.existingRows);
    }
    reportMisses(name);
  }

  /** Why the stream needs fitting, or cannot be fitted; empty if all is well. */
  Optional<String> fault(Head head) throws SQLException {
    try {
      StreamLayout layout =
          layout(head.name(), head.table(), head.appendOnly(), head.acceptedGaps());
      if (head.hasBegun()) {
        checkCascades(layout);
      }
      return fault(head, layout);
    } catch (AfterwordException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  /** Hooks go before the table they write to, and the head last, so that a repeat finds it. */
  void drop(String name, boolean discardPending) throws SQLException {
    for (Catalog.Hook hook : hooks(name)) {
      schema.alter(session, hook.table(), schema.dialect().capture().drop(hook.name()));
    }
    if (!discardPending
        && store.find(session, name).filter(Head::hasBegun).isPresent()
        && store.depth(session, name) > 0) {
      throw refusal(
          name,
          "changes arrived while it was being dropped. It captures no more; consume them, and drop it again");
    }
    store.end(session, name);
    CascadeStash.takeMisses(session, StreamLayout.owner(name), since -> {});
    for (String object :
        List.of(
            "PROCEDURE IF EXISTS " + schema.quote(StreamLayout.procedure(name)),
            "VIEW IF EXISTS " + schema.quote(StreamLayout.view(name)),
            "TABLE IF EXISTS " + schema.quote(StreamLayout.changes(name)))) {
      schema.alter(session, StreamLayout.changes(name), "DROP " + object);
    }
    store.delete(session, name);
  }

  private Optional<String> fault(Head head, StreamLayout layout) throws SQLException {
    if (!head.hasBegun()) {
      return Optional.of("creating or dropping it is unfinished");
    }
    List<Catalog.Hook> hooks = hooksNear(layout);
    Optional<String> unhooked = unhooked(head, layout, hooks);
    if (unhooked.isPresent()) {
      return Optional.of("its database triggers are missing from table " + unhooked.get());
    } else if (hooks.stream().anyMatch(Catalog.Hook::disturbed)) {
      return Optional.of("its database triggers on a parent table must be made again");
    } else if (Catalog.Definer.MISSING.ownsAny(hooks)) {
      return Optional.of(Catalog.Definer.GONE);
    }
    return head.checksum().equals(checksum(layout))
            && head.acceptedGaps().equals(layout.acceptedGaps())
            && hooks.size() == new StreamHooks(layout).statements().size()
        ? Optional.empty()
        : Optional.of("table " + head.table() + " was altered");
  }

  private void fit(Head head, StreamLayout layout, boolean existingRows) throws SQLException {
    String name = layout.name();
    List<String> problems = new ArrayList<>();
    new StreamHooks(layout).cascades().checkCanInstall(session, problems::add);
    refuseAny(name, problems);
    if (head.hasBegun()) {
      reportGapOfHooks(head, layout);
    }
    schema.procedure(session, "afterword_consume", ConsumeEntry.PARAMETERS, ConsumeEntry.BODY);
    // What is made from here on keeps this mode, in which an odd value fails no statement.
    session.execute("SET sql_mode = 'NO_ENGINE_SUBSTITUTION'");
    StoredChanges changes = new StoredChanges(schema, session, layout);
    changes.makeRoom();
    if (head.hasBegun()) {
      changes.checkKeys(head.captured());
    }
    Map<String, List<String>> wanted = new StreamHooks(layout).statements();
    for (Catalog.Hook strayed : hooks(name)) {
      if (!wanted.containsKey(strayed.name()) || !strayed.isInPlace(layout.table())) {
        schema.alter(session, strayed.table(), schema.dialect().capture().drop(strayed.name()));
      }
    }
    for (Map.Entry<String, List<String>> hook : wanted.entrySet()) {
      for (String statement : hook.getValue()) {
        schema.alter(session, ParentHooks.home(layout.table(), hook.getKey()), statement);
      }
    }
    // Copying a table, or completing a backlog, takes as long as it takes. The loan undoes this.
    session.connection().setNetworkTimeout(Runnable::run, 0);
    if (head.hasBegun()) {
      changes.complete(head.captured());
    } else {
      changes.begin(existingRows);
    }
    schema.alter(session, StreamLayout.view(name), view(layout));
    schema.procedure(session, StreamLayout.procedure(name), "", procedure(layout));
    changes.dropUnusedColumns();
    store.fitted(session, layout, checksum(layout));
    LOG.info("Installed stream {} on table {}", name, head.table());
  }

  private StreamLayout layout(
      String name, String source, boolean appendOnly, List<String> acceptedGaps)
      throws SQLException {
    Table table =
        schema
            .dialect()
            .catalog()
            .table(session, source)
            .orElseThrow(() -> refusal(name, "there is no table " + source + "; create it first"));
    if (!"InnoDB".equals(table.engine())) {
      throw refusal(
          name,
          "expected an InnoDB table, which can roll back with its changes; %s is %s"
              .formatted(source, requireNonNullElse(table.engine(), "a view")));
    } else if (table.columns().size() > MAX_COLUMNS) {
      throw refusal(
          name,
          "expected at most %s columns in table %s, found %s"
              .formatted(MAX_COLUMNS, source, table.columns().size()));
    } else if (table.columnNames().stream()
        .anyMatch(column -> column.matches("(?i)metadata\\$.*"))) {
      throw refusal(name, "a column of " + source + " starts with metadata$; rename it");
    }
    return new StreamLayout(
        name, appendOnly, table, MariaDbTables.uniqueKey(session, table), acceptedGaps);
  }

  private void check(StreamLayout layout) throws SQLException {
    Catalog catalog = schema.dialect().catalog();
    List<String> problems = new ArrayList<>();
    if (catalog.exists(session, layout.name())) {
      problems.add(
          "a consumer's table of that name would hide the existing one; rename the stream");
    }
    catalog.checkServer(session, problems::add);
    catalog.checkCanInstall(session, layout.table(), problems::add);
    new StreamHooks(layout).cascades().checkCanInstall(session, problems::add);
    refuseAny(layout.name(), problems);
  }

  private void checkCascades(StreamLayout layout) throws SQLException {
    List<String> problems = new ArrayList<>();
    new StreamHooks(layout).cascades().check(session, problems::add);
    refuseAny(layout.name(), problems);
  }

  /** Records a gap if the hooks on parent tables missed a cascade. */
  void reportMisses(String name) throws SQLException {
    CascadeStash.takeMisses(
        session, StreamLayout.owner(name), since -> reportGap(name, ParentHooks.MISSED));
  }

  /** The latest gap, even if it is not recorded yet. */
  Optional<String> gap(Head head) throws SQLException {
    return CascadeStash.hasMisses(session, StreamLayout.owner(head.name()))
        ? Optional.of(describeGap(ParentHooks.MISSED))
        : Optional.ofNullable(head.gap());
  }

  private void reportGapOfHooks(Head head, StreamLayout layout) throws SQLException {
    Optional<String> reason =
        unhooked(head, layout, hooksNear(layout))
            .map(table -> "its database triggers were missing from table " + table);
    if (reason.isEmpty()) {
      reason = promised(head, layout).outgrown(session).map(ParentHooks::outgrown);
    }
    if (reason.isPresent()) {
      reportGap(head.name(), reason.get());
    }
  }

  private void reportGap(String name, String reason) throws SQLException {
    String gap = describeGap(reason);
    store.noteGap(session, name, gap);
    LOG.warn("Stream {}: {}", name, gap);
  }

  private static String describeGap(String reason) {
    return "changes before %s may be missing, since %s; to start afresh, drop it and create it with the existing rows"
        .formatted(Instant.now(), reason);
  }

  /** The cascades whose loss is not accepted, and was not before. */
  private static Cascades promised(Head head, StreamLayout layout) {
    return new StreamHooks(
            new StreamLayout(
                layout.name(),
                layout.appendOnly(),
                layout.table(),
                layout.key(),
                Stream.concat(head.acceptedGaps().stream(), layout.acceptedGaps().stream())
                    .toList()))
        .cascades();
  }

  /** A table that lacks a hook without which changes are missed, unless that was accepted. */
  private static Optional<String> unhooked(
      Head head, StreamLayout layout, List<Catalog.Hook> hooks) {
    List<String> present =
        hooks.stream()
            .filter(hook -> hook.isInPlace(layout.table()))
            .map(Catalog.Hook::name)
            .toList();
    return Stream.concat(
            layout.operations().stream().map(each -> StreamLayout.hook(layout.name(), each)),
            promised(head, layout).hooks().keySet().stream())
        .filter(name -> !present.contains(name))
        .findFirst()
        .map(name -> ParentHooks.home(layout.table(), name));
  }

  private List<Catalog.Hook> hooks(String name) throws SQLException {
    return own(name, schema.dialect().catalog().hooks(session));
  }

  /** Those on its table and the parents, so that a check does not grow with the database. */
  private List<Catalog.Hook> hooksNear(StreamLayout layout) throws SQLException {
    List<String> tables = layout.table().andParents().distinct().toList();
    return own(layout.name(), schema.dialect().catalog().hooksOn(session, tables));
  }

  private static List<Catalog.Hook> own(String name, List<Catalog.Hook> hooks) {
    List<String> names =
        Stream.concat(
                Stream.of(Operation.values()).map(operation -> StreamLayout.hook(name, operation)),
                Stream.of(StreamLayout.countingHook(name)))
            .toList();
    return hooks.stream()
        .filter(
            hook ->
                names.contains(hook.name())
                    || ParentHooks.belongsTo(StreamLayout.owner(name), hook.name()))
        .toList();
  }

  private String view(StreamLayout layout) {
    return "CREATE OR REPLACE ALGORITHM = TEMPTABLE VIEW %s AS %s"
        .formatted(
            schema.quote(StreamLayout.view(layout.name())),
            new NetChange(layout, layout.changesSql()).select(StreamLayout::typed));
  }

  private String procedure(StreamLayout layout) {
    return new ConsumeProcedure(layout, schema.dialect()).body();
  }

  private String checksum(StreamLayout layout) {
    String objects =
        new StreamHooks(layout).statements() + view(layout) + procedure(layout) + ConsumeEntry.BODY;
    return Hashes.sha256(objects.getBytes(UTF_8));
  }

  private static void refuseAny(String name, List<String> problems) {
    if (!problems.isEmpty()) {
      throw refusal(name, String.join("; ", new LinkedHashSet<>(problems)));
    }
  }

  private static AfterwordException refusal(String name, String problem) {
    return new AfterwordException("Stream " + name + ": " + problem);
  }
}
