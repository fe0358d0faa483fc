package io.afterword.core.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.StreamLayout;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Json;
import io.afterword.core.spi.shared.StreamDeclaration;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The head row of each stream, which a consumer locks, and its table of changes. */
public record StreamStore(Dialect dialect) {
  /** Marks an accepted gap in the column {@code captured}. No signature begins like this. */
  private static final String GAP = "GAP ";

  /**
   * A head row.
   *
   * @param captured the signatures of the columns whose stored values are complete
   * @param checksum of the objects that were made; empty until the stream has begun
   * @param gap when and why changes may have been missed
   */
  public record Head(
      StreamDeclaration stream, List<String> captured, String checksum, @Nullable String gap) {
    public boolean hasBegun() {
      return !checksum.isEmpty();
    }
  }

  /** In alphabetical order. */
  public List<Head> all(Session session) throws SQLException {
    return dialect.catalog().exists(session, "afterword_streams")
        ? session.query(
            "SELECT name, source, append_only, captured, checksum, gap FROM afterword_streams ORDER BY name",
            StreamStore::head)
        : List.of();
  }

  public Optional<Head> find(Session session, String name) throws SQLException {
    return all(session).stream().filter(head -> head.stream.name().equals(name)).findFirst();
  }

  public Head create(Session session, StreamLayout layout) throws SQLException {
    String sql = "INSERT INTO afterword_streams VALUES (?, ?, ?, '[]', '', NULL)";
    session.update(sql, layout.name(), layout.table().name(), layout.appendOnly());
    return find(session, layout.name()).orElseThrow();
  }

  public void fitted(Session session, StreamLayout layout, String checksum) throws SQLException {
    String sql = "UPDATE afterword_streams SET captured = ?, checksum = ? WHERE name = ?";
    session.update(
        sql,
        Json.write(
            Stream.concat(
                    layout.columns().stream().map(StreamLayout::signature),
                    layout.acceptedGaps().stream().map(GAP::concat))
                .toList()),
        checksum,
        layout.name());
  }

  public void noteGap(Session session, String name, String gap) throws SQLException {
    session.update("UPDATE afterword_streams SET gap = ? WHERE name = ?", gap, name);
  }

  /** Waits for a consumer, and keeps others from starting. */
  public void end(Session session, String name) throws SQLException {
    session.update("UPDATE afterword_streams SET checksum = '' WHERE name = ?", name);
  }

  public void delete(Session session, String name) throws SQLException {
    session.update("DELETE FROM afterword_streams WHERE name = ?", name);
  }

  /** An update counts once. */
  public long depth(Session session, String name) throws SQLException {
    return session.number(
        "SELECT COUNT(*) FROM %s WHERE metadata$sign > 0 OR (metadata$sign < 0 AND NOT metadata$paired)"
            .formatted(changes(name)));
  }

  /** Inserts a row that carries nothing, to wake the task for changes that did not. */
  public void wakeTask(Session session, String name) throws SQLException {
    if (session.number("SELECT 1 FROM " + changes(name) + " WHERE metadata$sign <> 0 LIMIT 1")
        == 1) {
      session.execute("INSERT INTO " + changes(name) + " (metadata$sign) VALUES (0)");
    }
  }

  /** With the consumers' lock, none of them gets half of an update. */
  public int erase(Session session, String name, List<Long> images) throws SQLException {
    session.number("SELECT 1 FROM afterword_streams WHERE name = ? FOR UPDATE", name);
    session.updateEach(
        "DELETE FROM " + changes(name) + " WHERE metadata$id = ?",
        images.stream().map(List::of).toList());
    return images.size();
  }

  /** Consumes in the session's transaction, and returns the number of net changes. */
  public long consume(Session session, String name) throws SQLException {
    dialect.streams().consume(session, name);
    return session.number("SELECT COUNT(*) FROM " + dialect.identifier(name));
  }

  private String changes(String name) {
    return dialect.identifier(StreamDeclaration.changes(name));
  }

  private static Head head(ResultSet row) throws SQLException {
    List<String> captured =
        Json.read(row.getString(4).getBytes(UTF_8)).stream().map(String::valueOf).toList();
    List<String> gaps =
        captured.stream()
            .filter(item -> item.startsWith(GAP))
            .map(item -> item.substring(GAP.length()))
            .toList();
    return new Head(
        new StreamDeclaration(row.getString(1), row.getString(2), row.getBoolean(3), gaps),
        captured,
        row.getString(5),
        row.getString(6));
  }
}
