package io.afterword.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Operation;
import io.afterword.core.AfterwordException;
import io.afterword.core.internal.mariadb.MariaDbTables;
import io.afterword.core.internal.model.Hashes;
import io.afterword.core.internal.model.Table;
import io.afterword.core.internal.sql.Catalog;
import io.afterword.core.internal.sql.Session;
import io.afterword.messaging.StreamStore.Head;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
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
    StreamLayout layout = layout(name, stream.table, stream.appendOnly);
    Head head = store.find(session, name).orElse(null);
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
  }

  /** Why the stream needs fitting, or cannot be fitted; empty if all is well. */
  Optional<String> fault(Head head) throws SQLException {
    try {
      return fault(head, layout(head.name(), head.table(), head.appendOnly()));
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
    } else if (isUncaptured(layout)) {
      return Optional.of("its database triggers are missing from table " + head.table());
    } else if (hooks(head.name()).stream()
        .anyMatch(hook -> hook.definer() == Catalog.Definer.MISSING)) {
      return Optional.of("the definer of its database triggers no longer exists, so writes fail");
    }
    return head.checksum().equals(checksum(layout))
            && hooks(head.name()).size() == new StreamHooks(layout).statements().size()
        ? Optional.empty()
        : Optional.of("table " + head.table() + " was altered");
  }

  private void fit(Head head, StreamLayout layout, boolean existingRows) throws SQLException {
    String name = layout.name();
    if (head.hasBegun() && isUncaptured(layout)) {
      String gap =
          "changes before %s may be missing, since its database triggers were gone from table %s; to start afresh, drop it and create it with the existing rows"
              .formatted(Instant.now(), head.table());
      store.noteGap(session, name, gap);
      LOG.warn("Stream {}: {}", name, gap);
    }
    schema.procedure(session, "afterword_consume", ConsumeEntry.PARAMETERS, ConsumeEntry.BODY);
    // What is made from here on keeps this mode, in which an odd value fails no statement.
    session.execute("SET sql_mode = 'NO_ENGINE_SUBSTITUTION'");
    StoredChanges changes = new StoredChanges(schema, session, layout);
    changes.makeRoom();
    if (head.hasBegun()) {
      changes.checkKeys(head.captured());
    }
    Map<String, String> wanted = new StreamHooks(layout).statements();
    for (Catalog.Hook strayed : hooks(name)) {
      if (!wanted.containsKey(strayed.name()) || !strayed.table().equals(head.table())) {
        schema.alter(session, strayed.table(), schema.dialect().capture().drop(strayed.name()));
      }
    }
    for (String statement : wanted.values()) {
      schema.alter(session, head.table(), statement);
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

  private StreamLayout layout(String name, String source, boolean appendOnly) throws SQLException {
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
    return new StreamLayout(name, appendOnly, table, MariaDbTables.uniqueKey(session, table));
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
    if (!problems.isEmpty()) {
      throw refusal(layout.name(), String.join("; ", problems));
    }
    for (String key : layout.table().cascades()) {
      LOG.warn(
          "Stream {}: foreign key {} changes rows of {} without firing triggers; those changes are not captured",
          layout.name(),
          key,
          layout.table().name());
    }
  }

  private boolean isUncaptured(StreamLayout layout) throws SQLException {
    return !hooks(layout.name()).stream()
        .filter(hook -> hook.table().equals(layout.table().name()))
        .map(Catalog.Hook::name)
        .toList()
        .containsAll(
            layout.operations().stream()
                .map(operation -> StreamLayout.hook(layout.name(), operation))
                .toList());
  }

  private List<Catalog.Hook> hooks(String name) throws SQLException {
    List<String> names =
        Stream.concat(
                Stream.of(Operation.values()).map(operation -> StreamLayout.hook(name, operation)),
                Stream.of(StreamLayout.countingHook(name)))
            .toList();
    return schema.dialect().catalog().hooks(session).stream()
        .filter(hook -> names.contains(hook.name()))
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

  private static AfterwordException refusal(String name, String problem) {
    return new AfterwordException("Stream " + name + ": " + problem);
  }
}
