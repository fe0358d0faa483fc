package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.jdbc.SqlText.allOf;
import static io.afterword.core.internal.mariadb.MariaDbDialect.quote;
import static java.util.Objects.requireNonNullElse;

import io.afterword.core.internal.dialect.StreamLayout;
import io.afterword.core.internal.dialect.StreamTables;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.util.Hashes;
import io.afterword.core.spi.shared.StreamDeclaration;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A stream is a table of changes, the hooks that fill it, a view of their net effect and a
 * procedure that consumes them.
 */
final class MariaDbStreams implements StreamTables {
  /** More might not fit InnoDB's page in the table of changes, which would fail a writer. */
  private static final int MAX_COLUMNS = 180;

  @Override
  public List<Column> key(Session session, Table table) throws SQLException {
    List<String> names = new MariaDbTables(session, table.name()).uniqueKey();
    return table.columns().stream().filter(column -> names.contains(column.name())).toList();
  }

  @Override
  public Optional<String> refusal(Table table) {
    if (!"InnoDB".equals(table.engine())) {
      return Optional.of(
          "expected an InnoDB table, which can roll back with its changes; %s is %s"
              .formatted(table.name(), requireNonNullElse(table.engine(), "a view")));
    } else if (table.columns().size() > MAX_COLUMNS) {
      return Optional.of(
          "expected at most %s columns in table %s, found %s"
              .formatted(MAX_COLUMNS, table.name(), table.columns().size()));
    }
    return table.columnNames().stream().anyMatch(column -> column.matches("(?i)metadata\\$.*"))
        ? Optional.of("a column of " + table.name() + " starts with metadata$; rename it")
        : Optional.empty();
  }

  @Override
  public Map<String, List<String>> hooks(StreamLayout layout) {
    return new StreamHooks(layout).statements();
  }

  @Override
  public void checkCascades(Session session, StreamLayout layout, Consumer<String> problems)
      throws SQLException {
    new StreamHooks(layout).cascades().check(session, problems);
  }

  @Override
  public void checkCanInstallOnParents(
      Session session, StreamLayout layout, Consumer<String> problems) throws SQLException {
    new StreamHooks(layout).cascades().checkCanInstall(session, problems);
  }

  @Override
  public Optional<String> outgrown(Session session, StreamLayout layout) throws SQLException {
    return new StreamHooks(layout).cascades().outgrown(session);
  }

  @Override
  public boolean hasMisses(Session session, String stream) throws SQLException {
    return CascadeStash.hasMisses(session, StreamLayout.owner(stream));
  }

  @Override
  public void prepare(Session session, StreamLayout layout, @Nullable List<String> captured)
      throws SQLException {
    Ddl.writeProcedure(session, "afterword_consume", ConsumeEntry.PARAMETERS, ConsumeEntry.BODY);
    // What is made from here on keeps this mode, in which an odd value fails no statement.
    session.execute("SET sql_mode = 'NO_ENGINE_SUBSTITUTION'");
    StoredChanges changes = new StoredChanges(session, layout);
    changes.makeRoom();
    if (captured != null) {
      changes.checkKeys(captured);
    }
  }

  @Override
  public void finish(
      Session session, StreamLayout layout, @Nullable List<String> captured, boolean existingRows)
      throws SQLException {
    StoredChanges changes = new StoredChanges(session, layout);
    if (captured != null) {
      changes.complete(captured);
    } else {
      changes.begin(existingRows);
    }
    Ddl.run(session, StreamLayout.view(layout.name()), view(layout));
    Ddl.writeProcedure(session, procedure(layout.name()), "", new ConsumeProcedure(layout).body());
    changes.dropUnusedColumns();
  }

  @Override
  public String checksum(StreamLayout layout) {
    String objects =
        hooks(layout) + view(layout) + new ConsumeProcedure(layout).body() + ConsumeEntry.BODY;
    return Hashes.sha256(objects);
  }

  @Override
  public void drop(Session session, String stream) throws SQLException {
    for (String object :
        List.of(
            "PROCEDURE IF EXISTS " + quote(procedure(stream)),
            "VIEW IF EXISTS " + quote(StreamLayout.view(stream)),
            "TABLE IF EXISTS " + StreamValues.table(stream))) {
      Ddl.run(session, StreamDeclaration.changes(stream), "DROP " + object);
    }
  }

  @Override
  public void consume(Session session, String stream) throws SQLException {
    session.execute("CALL afterword_consume(" + MariaDbDialect.textLiteral(stream) + ")");
  }

  @Override
  public void release(Session session, String stream) throws SQLException {
    session.execute("DROP TEMPORARY TABLE IF EXISTS " + quote(stream));
    session.execute(ConsumeEntry.FORGET);
  }

  @Override
  public List<Image> images(Session session, String stream, Table table, RowKey key)
      throws SQLException {
    String matches = allOf(table.key(), StreamValues::matches);
    return session.query(
        "SELECT metadata$id, metadata$sign > 0 OR NOT metadata$paired FROM %s c WHERE metadata$sign <> 0 AND %s"
            .formatted(StreamValues.table(stream), matches),
        row -> new Image(row.getLong(1), row.getBoolean(2)),
        key.parts().toArray());
  }

  private static String procedure(String stream) {
    return "afterword_consume_" + stream;
  }

  private static String view(StreamLayout layout) {
    return "CREATE OR REPLACE ALGORITHM = TEMPTABLE VIEW %s AS %s"
        .formatted(
            quote(StreamLayout.view(layout.name())),
            new NetChange(layout, StreamValues.table(layout.name())).select(StreamValues::typed));
  }
}
