package io.afterword.core.internal.install;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Catalog.Hook;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.dialect.StreamLayout;
import io.afterword.core.internal.dialect.StreamTables;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.store.Migrations;
import io.afterword.core.internal.store.StreamStore;
import io.afterword.core.internal.store.StreamStore.Head;
import io.afterword.core.spi.shared.StreamDeclaration;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a stream's objects in line with its table. The head's checksum is written last, and every
 * step before it can be repeated. The caller holds the schema lock to change anything.
 */
public final class StreamInstaller {
  private static final Logger LOG = LoggerFactory.getLogger(StreamInstaller.class);

  private final Dialect dialect;
  private final Catalog catalog;
  private final Capture capture;
  private final StreamTables tables;
  private final StreamStore store;
  private final Session session;
  private final String name;
  private final Set<String> problems = new LinkedHashSet<>();

  public StreamInstaller(Dialect dialect, Session session, String name) {
    this.name = name;
    this.dialect = dialect;
    this.catalog = dialect.catalog();
    this.capture = dialect.capture();
    this.tables = dialect.streams();
    this.store = new StreamStore(dialect);
    this.session = session;
  }

  public void install(StreamDeclaration stream, boolean existingRows) throws SQLException {
    StreamLayout layout = layout(stream);
    Head head = store.find(session, name).orElse(null);
    checkCascades(layout);
    if (head == null) {
      check(layout);
      Migrations.ofMessaging(dialect).apply(session);
      head = store.create(session, layout);
    } else if (!head.stream().table().equals(layout.table().name())
        || head.stream().appendOnly() != stream.appendOnly()) {
      throw refusal(
          "it was created on table %s with appendOnly %s; keep those, or drop it first"
              .formatted(head.stream().table(), head.stream().appendOnly()));
    }
    if (fault(head, layout).isPresent()) {
      fit(head, layout, existingRows);
    }
    reportMisses();
  }

  /** The same, except that a stream that someone has dropped stays dropped. */
  public void refit(StreamDeclaration stream) throws SQLException {
    if (hasBegun()) {
      install(stream, false);
      store.wakeTask(session, name);
    }
  }

  /** Why the stream needs fitting, or cannot be fitted; empty if all is well. */
  public Optional<String> fault(Head head) throws SQLException {
    try {
      StreamLayout layout = layout(head.stream());
      if (head.hasBegun()) {
        checkCascades(layout);
      }
      return fault(head, layout);
    } catch (AfterwordException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  /** Its fault, or else its latest gap, even if that is not recorded yet. */
  public Optional<String> problem(Head head) throws SQLException {
    Optional<String> fault = fault(head);
    if (fault.isPresent()) {
      return fault;
    }
    return tables.hasMisses(session, name)
        ? Optional.of(describeGap(ParentHooks.MISSED))
        : Optional.ofNullable(head.gap());
  }

  /** Records a gap if the hooks on parent tables missed a cascade. */
  public void reportMisses() throws SQLException {
    capture.takeMisses(session, StreamLayout.owner(name), since -> reportGap(ParentHooks.MISSED));
  }

  /** Hooks go before the table they write to, and the head last, so that a repeat finds it. */
  public void drop(boolean discardPending) throws SQLException {
    HookSet.drop(session, capture, own(catalog.hooks(session)), Capture.PATIENCE);
    if (!discardPending && hasBegun() && store.depth(session, name) > 0) {
      throw refusal(
          "changes arrived while it was being dropped. It captures no more; consume them, and drop it again");
    }
    store.end(session, name);
    capture.takeMisses(session, StreamLayout.owner(name), since -> {});
    tables.drop(session, name);
    store.delete(session, name);
  }

  private boolean hasBegun() throws SQLException {
    return store.find(session, name).filter(Head::hasBegun).isPresent();
  }

  private Optional<String> fault(Head head, StreamLayout layout) throws SQLException {
    if (!head.hasBegun()) {
      return Optional.of("creating or dropping it is unfinished");
    }
    HookSet hooks = hooksNear(layout);
    boolean current =
        head.checksum().equals(tables.checksum(layout))
            && head.stream().acceptedGaps().equals(layout.acceptedGaps());
    String outdated = "table " + head.stream().table() + " was altered";
    return hooks.fault(unhooked(promised(head, layout), hooks), current, outdated);
  }

  private void fit(Head head, StreamLayout layout, boolean existingRows) throws SQLException {
    tables.checkCanInstallOnParents(session, layout, problems::add);
    refuseAny();
    if (head.hasBegun()) {
      reportGapOfHooks(promised(head, layout));
    }
    List<String> captured = head.hasBegun() ? head.captured() : null;
    tables.prepare(session, layout, captured);
    hookSet(layout, catalog.hooks(session)).replace(session, capture, Capture.PATIENCE);
    // Copying a table, or completing a backlog, takes as long as it takes. The loan undoes this.
    session.connection().setNetworkTimeout(Runnable::run, 0);
    tables.finish(session, layout, captured, existingRows);
    store.fitted(session, layout, tables.checksum(layout));
    LOG.info("Installed stream {} on table {}", name, layout.table().name());
  }

  private StreamLayout layout(StreamDeclaration stream) throws SQLException {
    String missing = "there is no table " + stream.table() + "; create it first";
    Table table = catalog.table(session, stream.table()).orElseThrow(() -> refusal(missing));
    tables.refusal(table).ifPresent(problems::add);
    refuseAny();
    Table keyed = table.withKey(tables.key(session, table));
    return new StreamLayout(name, stream.appendOnly(), keyed, stream.acceptedGaps());
  }

  private void check(StreamLayout layout) throws SQLException {
    if (catalog.exists(session, name)) {
      problems.add(
          "a consumer's table of that name would hide the existing one; rename the stream");
    }
    catalog.checkServer(session, problems::add);
    catalog.checkCanInstall(session, layout.table(), problems::add);
    tables.checkCanInstallOnParents(session, layout, problems::add);
    refuseAny();
  }

  private void checkCascades(StreamLayout layout) throws SQLException {
    tables.checkCascades(session, layout, problems::add);
    refuseAny();
  }

  private void reportGapOfHooks(StreamLayout promised) throws SQLException {
    Optional<String> reason =
        unhooked(promised, hooksNear(promised))
            .map(table -> "its database triggers were missing from table " + table);
    if (reason.isEmpty()) {
      reason = tables.outgrown(session, promised).map(ParentHooks::outgrown);
    }
    if (reason.isPresent()) {
      reportGap(reason.get());
    }
  }

  private void reportGap(String reason) throws SQLException {
    String gap = describeGap(reason);
    store.noteGap(session, name, gap);
    LOG.warn("Stream {}: {}", name, gap);
  }

  private static String describeGap(String reason) {
    return "changes before %s may be missing, since %s; to start afresh, drop it and create it with the existing rows"
        .formatted(Instant.now(), reason);
  }

  /** With only the cascades whose loss is not accepted, and was not before. */
  private StreamLayout promised(Head head, StreamLayout layout) {
    List<String> gaps = new ArrayList<>(head.stream().acceptedGaps());
    gaps.addAll(layout.acceptedGaps());
    return new StreamLayout(name, layout.appendOnly(), layout.table(), gaps);
  }

  /** A table that lacks a hook without which changes are missed. */
  private Optional<String> unhooked(StreamLayout promised, HookSet hooks) {
    List<String> capturing = new ArrayList<>(tables.hooks(promised).keySet());
    capturing.remove(StreamLayout.countingHook(name));
    return hooks.unhooked(capturing);
  }

  /** Looks only at its table and the parents, so that a check does not grow with the database. */
  private HookSet hooksNear(StreamLayout layout) throws SQLException {
    return hookSet(
        layout, catalog.hooksOn(session, layout.table().andParents().distinct().toList()));
  }

  private HookSet hookSet(StreamLayout layout, List<Hook> hooks) {
    return new HookSet(layout.table(), tables.hooks(layout), own(hooks));
  }

  private List<Hook> own(List<Hook> hooks) {
    return hooks.stream().filter(hook -> StreamLayout.owns(name, hook.name())).toList();
  }

  private void refuseAny() {
    if (!problems.isEmpty()) {
      throw refusal(String.join("; ", problems));
    }
  }

  private AfterwordException refusal(String problem) {
    return new AfterwordException("Stream " + name + ": " + problem);
  }
}
